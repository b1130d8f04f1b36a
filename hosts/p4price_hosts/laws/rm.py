from p4price_hosts.declaration import SenderLaw


class Rm(SenderLaw):
    name, number = "rm", 1
    summary = "TCP/RM, which needs only classic ECN."
    gain = 0.1
    aim = "the square root of the weight over the round trip"
    counts_marks = False
    stands_in = "classic-ecn"
