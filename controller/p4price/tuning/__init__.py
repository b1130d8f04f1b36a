"""Pure steps from an interval's readings to a mechanism's next values."""
