"""What other programs record beside the rows."""
