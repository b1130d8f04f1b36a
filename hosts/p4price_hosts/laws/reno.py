from p4price_hosts.declaration import SenderLaw


class Reno(SenderLaw):
    name, number = "reno", 2
    summary = "Reno, for our UDP transport and for a TCP path without ECN."
    weight = None
    least_window = None
    model = "reno"
    counts_marks = False
    stands_in = "no-ecn"
