"""A run's folder: its files, their formats, and the migrations of earlier ones."""
