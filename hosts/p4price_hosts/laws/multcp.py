from p4price_hosts.declaration import SenderLaw


class MulTcp(SenderLaw):
    name, number = "multcp", 7
    summary = "MulTCP: one flow that rises and falls as several would."
    weight = "a number of Reno flows"
    least_weight = 1
    aim = "the weight over the round trip, roughly"
    counts_marks = False

    def weight_words(self, weight: float, marks_per_s: float) -> str:
        return f"as {weight:g} Reno flows"
