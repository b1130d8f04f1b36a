"""The parts of recording.json, and the migrations of its earlier formats."""
