"""What a scenario says. Each part checks its own keys, and knows nothing of the others."""
