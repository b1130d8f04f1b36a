"""One switch and one port, with no clock."""
