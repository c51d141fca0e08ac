"""strcol's nodes in a Dask query plan, and what the optimizer may do with them.

Dask has no public way to add a node, so its private `_expr` is used, and only here.
"""

from collections.abc import Hashable
from typing import Any, ClassVar

from dask.dataframe.dask_expr import Repartition
from dask.dataframe.dask_expr._expr import (
    Blockwise,
    Expr,
    Projection,
    determine_column_projection,
)
from dask.task_spec import TaskRef

from strcol._dask import blocks, graph
from strcol._interop.libraries import is_from
from strcol._verbs import select


def stand_in(collection: Any, *, with_rows: bool = False) -> Any:
    """A pandas or cuDF object with the collection's dtypes: empty, or with two made-up rows."""
    return collection._meta_nonempty if with_rows else collection._meta


class _Global(Expr):  # type: ignore[misc]
    """A node that needs all its input partitions, so that no selection of them may pass it.

    `plan` adds its tasks to a graph, and returns the output partitions.
    """

    @property
    def _meta(self) -> Any:
        return self.frame._meta

    def _layer(self) -> dict[Hashable, Any]:
        tasks = graph.Graph(self._name)
        parts = [TaskRef(key) for key in self.frame.__dask_keys__()]
        if is_from("cudf", self.frame._meta):
            from strcol._dask import cudf_parts

            if places := cudf_parts.find_ordered(self.frame._meta):
                parts = [tasks.add(cudf_parts.declare_ordered, part, places) for part in parts]
        arguments = {name: self.operand(name) for name in self._parameters if name != "frame"}
        return tasks.finish(self.plan(tasks, parts, **arguments))


class _Keyed(_Global):
    """`count`, of output partitions, is stored because the optimizer may merge the input's."""

    def _divisions(self) -> tuple[None, ...]:
        return (None,) * (self.operand("count") + 1)

    def _simplify_up(self, parent: Any, dependents: Any) -> Any:
        """Leave behind the columns that are neither keys nor used later."""
        options = self.operand("options")
        if not isinstance(parent, Projection) or options.by is None:
            return None
        keys = blocks.named_keys(options)
        used = determine_column_projection(self, parent, dependents)
        needed = {*keys, *(used if isinstance(used, list) else [used])}
        columns = [column for column in self.frame.columns if column in needed]
        # A label that is no column selects a level of a MultiIndex, whose columns must all stay.
        if len(columns) == len(self.frame.columns) or not needed.issubset(columns):
            return None
        narrow = type(self)(self.frame[columns], *self.operands[1:])
        return type(parent)(narrow, *parent.operands[1:])


class StrcolSort(_Keyed):
    _parameters: ClassVar = ["frame", "options", "count"]
    _is_length_preserving = True
    plan = staticmethod(graph.sort)

    def _simplify_up(self, parent: Any, dependents: Any) -> Any:
        one = self.collected(parent, dependents)
        return super()._simplify_up(parent, dependents) if one is None else one

    def collected(self, parent: Any, dependents: Any) -> Any:
        """`compute()` ends a plan by joining the partitions, so they need no exchange first."""
        is_joined = type(parent) is Repartition and parent.operand("new_partitions") == 1
        if is_joined and not dependents[parent._name] and len(dependents[self._name]) == 1:
            return StrcolSort(self.frame, self.operand("options"), 1)
        return None


class StrcolDistinct(_Keyed):
    _parameters: ClassVar = ["frame", "options", "count", "keep"]
    plan = staticmethod(graph.distinct)


class StrcolTopK(_Keyed):
    _parameters: ClassVar = ["frame", "options", "count", "k"]
    plan = staticmethod(graph.top_k)


class StrcolTopKPer(_Keyed):
    _parameters: ClassVar = ["frame", "options", "count", "k"]
    plan = staticmethod(graph.top_k_per)


class StrcolRenumber(_Global):
    _parameters: ClassVar = ["frame"]
    plan = staticmethod(graph.renumber)
    _is_length_preserving = True

    @property
    def _meta(self) -> Any:
        return self.frame._meta.reset_index(drop=True)

    def _divisions(self) -> tuple[None, ...]:
        return (None,) * (self.frame.npartitions + 1)

    def _simplify_up(self, parent: Any, dependents: Any) -> Any:
        is_own_sort = isinstance(self.frame, StrcolSort) and len(dependents[self._name]) == 1
        one = self.frame.collected(parent, dependents) if is_own_sort else None
        return None if one is None else StrcolRenumber(one)


def predates_sort(mask: Expr, data: Expr) -> bool:
    """Whether `mask` is of the rows that `data` sorts, and not of the sorted ones."""
    used = {it._name for it in mask.walk()}
    while data._name not in used and data.ndim and (inputs := data.dependencies()):
        if isinstance(data, StrcolSort) and data.frame._name in used:
            return True
        data = inputs[0]
    return False


class StrcolFilter(Blockwise):  # type: ignore[misc]
    _parameters: ClassVar = ["frame", "flags", "options"]
    operation = staticmethod(select.filter)

    def _divisions(self) -> tuple[Any, ...]:
        return self.frame.divisions
