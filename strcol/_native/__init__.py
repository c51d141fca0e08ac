"""The native algorithms, written once over a kernel interface. Nothing here imports torch."""
