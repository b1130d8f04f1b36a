"""What link laws and services are declared with."""
