"""Files, in and out, with nothing lost in silence.

Each format's package offers `describe`, `stream` and `write`.
"""
