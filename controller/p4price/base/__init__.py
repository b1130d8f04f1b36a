"""What every package needs: units, messages, files, addresses and the build cache."""
