"""The parts of `p4price.service`, which runs the controller in real time."""
