"""strcol's nodes in a Dask query plan, and what the optimizer may do with them.

Dask has no public way to add a node, so its private `_expr` is used, and only here.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, ClassVar

from dask.dataframe.dask_expr import Repartition
from dask.dataframe.dask_expr._expr import (
    AssignIndex,
    Blockwise,
    Elemwise,
    Expr,
    Projection,
    ResetIndex,
    determine_column_projection,
)
from dask.dataframe.dask_expr._reductions import ApplyConcatApply
from dask.dataframe.dask_expr._shuffle import BaseSetIndexSortValues
from dask.task_spec import TaskRef

from strcol._adapters import wrap
from strcol._dask import blocks, graph, masks
from strcol._interop.libraries import is_from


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
        parts, *arguments = map(_in_graph, self.operands)
        if is_from("cudf", self.frame._meta):
            from strcol._dask import cudf_parts

            if places := cudf_parts.find_ordered(self.frame._meta):
                parts = [tasks.add(cudf_parts.declare_ordered, part, places) for part in parts]
        return tasks.finish(self.plan(tasks, parts, *arguments))


def _in_graph(operand: Any) -> Any:
    return list(map(TaskRef, operand.__dask_keys__())) if isinstance(operand, Expr) else operand


class _Keyed(_Global):
    """`count`, of output partitions, is stored because the optimizer may merge the input's."""

    def _divisions(self) -> tuple[None, ...]:
        return (None,) * (self.operand("count") + 1)

    def _simplify_up(self, parent: Any, dependents: Any) -> Any:
        if (options := self.operand("options")).by is None:
            return None
        return _narrowed(self, parent, dependents, blocks.named_keys(options))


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
        return _narrowed(self, parent, dependents) if one is None else StrcolRenumber(one)


class StrcolFilter(Blockwise):  # type: ignore[misc]
    """No projection passes it: Dask would merge the partitions of the narrower read."""

    _parameters: ClassVar = ["frame", "flags", "options", "proof"]
    operation = staticmethod(masks.filter)

    def _divisions(self) -> tuple[Any, ...]:
        return self.frame.divisions

    def _lower(self) -> Any:
        """The optimizer merges the partitions of a narrow read, and may do so on one side alone."""
        if self.flags.npartitions == self.frame.npartitions:
            return None
        flags = StrcolRecut(self.flags, self.frame)
        return StrcolFilter(self.frame, flags, *self.operands[2:])


class StrcolRecut(_Global):
    _parameters: ClassVar = ["frame", "like"]
    plan = staticmethod(graph.recut)

    def _divisions(self) -> tuple[None, ...]:
        return (None,) * (self.operand("like").npartitions + 1)


_SORTS = StrcolSort, StrcolTopK, StrcolTopKPer


def fork_of(mask: Expr, data: Expr) -> masks.Fork | None:
    """None unless the two hold rows of one source."""
    ours, theirs = list(_lineage(mask)), list(_lineage(data))
    names = {it._name for it in ours}
    sources = [it for it in theirs if it._name in names and not isinstance(it, _SORTS)]
    if not sources:
        return None
    earlier = {it._name for it in _lineage(sources[0])}
    keeps_labels = all(_keeps_labels(it) for it in ours + theirs if it._name not in earlier)
    sorts = _own_sorts(ours, data), _own_sorts(theirs, mask)
    return masks.Fork(*sorts, keeps_labels, sources[0].known_divisions)


def _keeps_labels(step: Expr) -> bool:
    return isinstance(step, (*_SORTS, Elemwise)) and not isinstance(step, ResetIndex | AssignIndex)


def _own_sorts(lineage: list[Expr], other: Expr) -> list[Any]:
    """The keys of each sort in `lineage` that `other` has not been through, the last first."""
    shared, sorts = {it._name for it in other.walk()}, []
    for step in lineage:
        if isinstance(step, _SORTS) and step._name not in shared:
            frame, options = wrap(step.frame._meta), step.operand("options")
            sorts.append([(frame.label(n), *way) for n, *way in frame.orders(options)])
    return sorts


def _lineage(node: Expr) -> Iterator[Expr]:
    """The nodes that its rows have come through, back to a total or to a sort of Dask's own."""
    inputs = [node]
    while inputs:
        yield (step := inputs[0])
        is_start = isinstance(step, ApplyConcatApply | BaseSetIndexSortValues)
        inputs = [] if is_start else [it for it in step.dependencies() if it.ndim]


def _narrowed(node: Expr, parent: Any, dependents: Any, keys: Sequence[Any] = ()) -> Any:
    """`parent`, without the columns of `node` that are neither keys nor used later."""
    if not isinstance(parent, Projection):
        return None
    frame, used = node.frame, determine_column_projection(node, parent, dependents)
    levels = {name for name in frame._meta.index.names if name not in frame._meta}
    needed = {*keys, *(used if isinstance(used, list) else [used])} - levels
    columns = [column for column in frame.columns if column in needed]
    # A label that is no column selects a level of a MultiIndex, whose columns must all stay.
    # So must repeated labels, which each projection would repeat again.
    if len(columns) == len(frame.columns) or Counter(columns) != Counter(needed):
        return None
    narrow = type(node)(frame[columns], *node.operands[1:])
    return type(parent)(narrow, *parent.operands[1:])
