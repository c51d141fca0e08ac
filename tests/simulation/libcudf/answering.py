"""Puts an answer in the place of a pylibcudf function, behind that function's own checks."""

import collections
import contextlib
import ctypes
import functools
import gc
import inspect

import pylibcudf as plc

from tests.simulation import tally

# How often each function has been called, by name.
calls = collections.Counter()

_replacements = []


class _ReachedDevice(Exception):
    pass


class _Tripwire:
    """pylibcudf resolves its stream once Cython has checked the arguments, before any kernel."""

    def __cuda_stream__(self):
        raise _ReachedDevice


def replaces(owner, name=None):
    """Register an attribute that `install` sets on a module or a class."""

    def register(value):
        _replacements.append((owner, name or value.__name__, value))
        return value

    return register


def answers(owner, *names, static=False):
    """Register the answer to a function, under whichever of `names` this release has."""

    def register(answer):
        for name in names or [answer.__name__]:
            if hasattr(owner, name):
                checked = _behind(getattr(owner, name), answer, name)
                replaces(owner, name)(staticmethod(checked) if static else checked)
        return answer

    return register


def _behind(real, answer, name):
    signature = inspect.signature(real)

    @functools.wraps(real)
    @tally.off_the_clock
    def checked(*args, **kwargs):
        calls[name] += 1
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        bound.arguments["stream"] = _Tripwire()
        with _stopping_at_the_device():
            real(*bound.args, **bound.kwargs)
        return answer(*(v for key, v in bound.arguments.items() if key not in ("stream", "mr")))

    return checked


@contextlib.contextmanager
def _stopping_at_the_device():
    try:
        yield
    except Exception as error:
        # From 26.10, pylibcudf asks for the driver before it looks at the stream.
        if type(error).__name__ not in ("_ReachedDevice", "DynamicLibNotFoundError"):
            raise


def install():
    for owner, name, value in _replacements:
        if isinstance(owner, type) and owner.__module__.startswith(plc.__name__):
            # Cython's classes refuse new attributes, so this writes to the dictionary behind one.
            gc.get_referents(vars(owner))[0][name] = value
            ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
        else:
            setattr(owner, name, value)
