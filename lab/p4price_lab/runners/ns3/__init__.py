"""The ns3 target: the same pipeline, controller and sender laws, in virtual time."""
