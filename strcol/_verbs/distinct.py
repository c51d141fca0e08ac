"""One row for each key, or the rows whose key is theirs alone."""

from typing import Any, get_args

from strcol._core.options import Keep, Options, check_choice
from strcol._core.order import Need
from strcol._core.warnings import warn
from strcol._engines.base import Engine, Keys
from strcol._interop import vectors
from strcol._interop.vectors import NO_ROWS, Vector
from strcol._verbs import prepare


def distinct(data: Any, keep: Keep, options: Options) -> Any:
    frame, keys, route = prepare(data, options, need=Need.TIES)
    check_choice("keep", keep, get_args(Keep))
    if options.by is None and (ignored := frame.list_non_string_columns()):
        warn(
            "distinct without by= compares only the string columns, so rows that differ only in "
            f"the others count as repeats (ignored {ignored}); name the keys with by="
        )

    def work(engine: Engine[Any]) -> Any:
        if frame.rows == 0:
            return frame.take(NO_ROWS, engine)
        values = frame.map_lone_key(keys[0], engine.unique_values) if keep == "first" else None
        if values is not None:
            return values
        return frame.take(_kept_rows(engine, engine.load(keys), keep), engine)

    return route.run(work)


def _kept_rows(engine: Engine[Any], keys: Keys[Any], keep: Keep) -> Vector:
    if keep != "none":
        return engine.unique_rows(keys, keep)
    codes, firsts = engine.factorize(keys)
    return firsts[vectors.library_of(codes).bincount(codes) == 1]
