"""What each kind of switch needs in order to be reached and programmed."""
