"""Traffic-manager adapters: the only code that knows which target it drives."""
