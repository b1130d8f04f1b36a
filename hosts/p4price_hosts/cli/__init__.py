"""The hosts' commands, a module for each."""
