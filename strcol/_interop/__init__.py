"""The buffers, types and memory of other libraries, and the moves between them."""
