"""Plain types and helpers that every layer shares. None of them knows of a dataframe library."""
