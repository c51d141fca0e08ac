"""Fit the differing dictionaries of a category column into one output file."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping
from typing import TypeVar

import numpy as np
import pyarrow as pa

from strcol._files import casting, cells, lookahead, schemas
from strcol._files.model import FileJob, JobError, Loss
from strcol._interop.arrow import buffers, dictionaries
from strcol._interop.arrow.take import take

_FEW_BYTES = 1 << 19

Job = TypeVar("Job", bound=FileJob)


def settled(job: Job, compared: set[str], *, writes: bool, regroups: bool) -> Job:
    """Read the dictionaries ahead where the first row written depends on all of them.

    A file fixes the width of its codes, and readers take the order of categories from its first
    dictionary. An Arrow file has only that one: it could be extended, but Polars cannot read that.
    The order matters too in the columns that are `compared`, as keys or with a bound. Any other
    column drops it, since a guess from the first files could contradict a later one.
    A job that `regroups` its rows in runs would list those that were read in another order.
    """
    written = set(job.columns) if writes and job.output.format != "csv" else set()
    first = job.inputs[0]
    has_groups = first.format == "parquet" and len(first.groups) > 1
    may_differ = len(job.inputs) > 1 or first.is_stream or has_groups
    fields, ordered = {field.name: field for field in job.schema}, written | compared
    keeps_order, whole = {}, set()  # The first lists the columns to read.
    for field in job.schema:
        kinds = list(schemas.dictionary_types(field.type))
        is_flat = pa.types.is_dictionary(field.type)
        is_ordered = any(k.ordered for k in kinds) and field.name in ordered
        if kinds and may_differ and not is_ordered:
            fields[field.name] = schemas.with_dictionaries(field, _unordered)
        may_overflow = writes and job.output.format != "csv"
        may_overflow &= any(kind.index_type.bit_width < 32 for kind in kinds)
        needs_one = is_flat and job.output.is_arrow_file and field.name in written
        if needs_one or (may_differ and (is_ordered or may_overflow)):
            keeps_order[field.name] = is_ordered
            whole |= {field.name} if is_flat and (needs_one or is_ordered) else set()
    categories, losses = {}, []
    few_bytes = _FEW_BYTES // max(1, len(keeps_order))
    for together in lookahead.together(job.inputs, keeps_order):
        for name, found in _unions(job, {name: keeps_order[name] for name in together}):
            fields[name] = _widened(fields[name], found)
            is_flat = pa.types.is_dictionary(fields[name].type)
            is_few = is_flat and cells.stored_bytes(found[0].values) <= few_bytes
            if name in whole or (regroups and is_few and found[0].differ):
                categories[name] = found[0].values
            elif any(each.is_ordered and each.differ for each in found):
                what = f"the ordered categories inside column {name!r} differ between batches"
                losses.append(Loss(f"{what}, so their order is not kept", is_grave=True))
    schema = pa.schema(fields.values(), job.schema.metadata)
    return dataclasses.replace(job, schema=schema, categories=categories, losses=tuple(losses))


class _Union:
    """The values of all the dictionaries at one place in a column's type."""

    def __init__(self, kind: pa.DataType, *, is_ordered: bool) -> None:
        self.is_ordered = is_ordered
        self.values = pa.nulls(0, kind)
        self.differ = False
        self.largest = 0
        self._held: list[pa.Array] = []

    def add(self, dictionary: pa.Array) -> None:
        if not len(dictionary) or any(
            dictionaries.are_same(dictionary, it) for it in self._held[-1:]
        ):
            return
        self.differ |= self.largest > 0
        self.largest = max(self.largest, len(dictionary))
        self._held.append(dictionary)
        # Merging each time that the values double keeps the work linear and the memory bounded.
        # Orders are merged all at once, since an early choice could contradict a later input.
        most = 4 * self.largest + 2 * len(self.values)
        if not self.is_ordered and sum(map(len, self._held)) > most:
            self.merge()
            self._held = [self.values, dictionary]

    def merge(self) -> None:
        if not self._held:
            return
        codes = pa.nulls(0, pa.int64())
        kind = pa.dictionary(codes.type, self.values.type, self.is_ordered)
        column = pa.chunked_array([dictionaries.encoded(kind, codes, each) for each in self._held])
        values = buffers.chunked(dictionaries.unify(column, take)[1])
        self.values = dictionaries.deduplicate(values, take)[1].cast(kind.value_type)


def _unions(job: FileJob, keeps_order: Mapping[str, bool]) -> Iterator[tuple[str, list[_Union]]]:
    """Of these columns, in one pass over the files."""
    kinds = {name: schemas.dictionary_types(job.schema.field(name).type) for name in keeps_order}
    unions = {
        name: [_Union(it.value_type, is_ordered=keeps_order[name] and it.ordered) for it in each]
        for name, each in kinds.items()
    }
    for name, chunk in _chunks(job, unions):
        coded = (a for a in schemas.values_in(chunk) if pa.types.is_dictionary(a.type))
        for union, array in zip(unions[name], coded, strict=True):
            union.add(array.dictionary)
    for name, found in unions.items():
        try:
            for union in found:
                union.merge()
        except pa.ArrowException:
            raise
        except ValueError as error:
            raise JobError(f"column {name!r}: {error}") from None
        yield name, found


def _unordered(kind: pa.DictionaryType) -> pa.DictionaryType:
    return pa.dictionary(kind.index_type, kind.value_type)


def _widened(field: pa.Field, unions: list[_Union]) -> pa.Field:
    # Codes already fit if one chunk has all the values.
    counts = (len(each.values) if len(each.values) > each.largest else 0 for each in unions)
    return schemas.with_dictionaries(field, lambda kind: _holding(kind, next(counts)))


def _chunks(job: FileJob, names: Collection[str]) -> Iterator[tuple[str, pa.Array]]:
    for source in job.inputs:
        for table in lookahead.read(source, names, coded=True):
            for name, column in zip(table.schema.names, table.columns, strict=True):
                chunks = casting.cast(column, job.schema.field(name), source.label).chunks
                yield from ((name, chunk) for chunk in chunks)


def _holding(kind: pa.DictionaryType, count: int) -> pa.DictionaryType:
    # Arrow joins dictionaries only if the number of values is itself a valid code.
    choices = (kind.index_type, pa.int16(), pa.int32(), pa.int64())
    codes = next(each for each in choices if count <= np.iinfo(buffers.numpy_dtype(each)).max)
    return pa.dictionary(codes, kind.value_type, kind.ordered)
