"""Runs a scenario, in real time in Mininet or in virtual time in ns-3."""
