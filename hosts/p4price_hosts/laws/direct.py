from p4price_hosts.declaration import SenderLaw


class Direct(SenderLaw):
    name, number = "direct", 3
    summary = "The direct source, which pays each packet's mark or explicit price."
    signals = ("ecn", "explicit")
    model = "direct"
