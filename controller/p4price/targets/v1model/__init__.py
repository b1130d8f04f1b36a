"""The tables of p4src/v1model."""
