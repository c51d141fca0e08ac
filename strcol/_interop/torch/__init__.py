"""Strings and masks as torch tensors. Each module here imports torch."""
