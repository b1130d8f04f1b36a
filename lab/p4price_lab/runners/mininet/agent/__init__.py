"""The one process in each host that sends and receives its traffic. Its imports stay light."""
