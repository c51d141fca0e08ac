"""Warnings that point at the caller's line, however deep in strcol they arise."""

import inspect
import warnings


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "strcol":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
