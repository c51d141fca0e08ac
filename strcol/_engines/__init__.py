"""The three engines. Each finds positions, and takes rows at them."""
