"""The lab's commands, a module for each. Heavy imports wait until one is called."""
