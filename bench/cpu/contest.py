"""Both of strcol's CPU engines against the rivals of one case."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from bench import checks
from bench.harness import Contender, Trial
from bench.names import ENGINES


def contest(
    ours: Callable[..., Any],
    rivals: Mapping[str, Any],
    data: Any,
    *more: Any,
    normalize: Callable[[Any], Any] = lambda result: result,
) -> Trial:
    """Each is called with `data` and `more`. The first rival gives the expected answer.

    Answers are compared after `normalize`, which is not timed.
    """
    calls = {name: partial(ours, engine=engine) for name, engine in ENGINES.items()} | dict(rivals)
    equals = checks.equals(normalize(next(iter(rivals.values()))(data, *more)))
    contenders = [
        Contender(name, partial(call, data, *more), lambda result: equals(normalize(result)))
        for name, call in calls.items()
    ]
    return Trial(len(data), getattr(data, "nbytes", 0), contenders)
