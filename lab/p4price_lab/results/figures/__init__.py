"""The figures of a run, from its setup and its recording alone."""
