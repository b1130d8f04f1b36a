"""A P4Runtime client that provides `p4price.switch.Switch`."""
