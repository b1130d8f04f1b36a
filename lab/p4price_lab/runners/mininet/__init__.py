"""Runs a plan in real time, as a Mininet network with real sockets at its hosts.

Each host's agent imports this package, so it imports nothing itself.
"""
