from p4price_hosts.declaration import SenderLaw


class Price(SenderLaw):
    name, number = "price", 0
    summary = "The per-mark source."
    model = "price"
    gain_carries_over = True
