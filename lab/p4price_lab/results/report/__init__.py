"""Tables for the terminal, and report.html."""
