from p4price_hosts.declaration import SenderLaw, Values
from p4price_hosts.keys import Choice


class Wtp(SenderLaw):
    name, number = "wtp", 6
    summary = "Willingness to pay, with a weighted window."
    keys = (
        Choice("form", "The step that the weight acts on.", "increase", ("increase", "decrease")),
    )
    gain = 0.5
    weight = "marks a round trip"
    aim = "the weight over the round trip"

    def variant(self, keys: Values) -> str:
        return f"{keys['form']} form"
