"""cuDF columns, their buffers and their streams. Only `pool` imports without cuDF."""
