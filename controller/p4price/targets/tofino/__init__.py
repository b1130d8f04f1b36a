"""The controller on a Tofino chip. docs/tofino.md says how it differs from v1model."""
