"""Keep a pandas index with its rows, and pandas' metadata true of the output.

pandas stores a RangeIndex as three numbers in the metadata. Those cannot follow rows that move,
so the index becomes a column, as pandas stores any other.
"""

import collections
import dataclasses
import itertools
import re
from collections.abc import Collection, Container, Iterator, Sequence
from typing import Any, TypeAlias

import pyarrow as pa

from strcol._files import json_tags, schemas
from strcol._files.json_tags import PANDAS
from strcol._files.metadata import pandas_labels
from strcol._files.model import Loss, Source

_UNNAMED, _UNNAMED_IN_DASK = "__index_level_", "__null_dask_index__"
# The dtypes that hold nulls. Under NumPy's, pandas reads integers beside a null as floats.
_SIMPLY_NULLABLE = re.compile(r"(U?Int|Float)\d+|boolean|\w+\[pyarrow\]")
_NULLABLE = re.compile(rf"{_SIMPLY_NULLABLE.pattern}|.*\[pyarrow\]")

# The inputs' schemas, each with its entries by column.
_Described: TypeAlias = Sequence[tuple[pa.Schema, dict[str, Any]]]


def as_columns(inputs: Sequence[Source], *, fill_missing: bool) -> tuple[Source, ...]:
    """Give the inputs a column for each range in their index, unless all only count their rows.

    A range that some input lacks is dropped, unless it has a name and the job has that column.
    """
    if not any(_telling(s.schema) or f"{_UNNAMED}0__" in levels(s.schema) for s in inputs):
        return tuple(inputs)
    inputs = list(_noting_shared_ranges(inputs))
    labelled = tuple(map(_labelled, inputs))
    made = {name for source in labelled for name in source.labels}
    shared = made.intersection(*(schemas.whole(source).names for source in labelled))
    if shared == made:
        return labelled
    named = {name for name in made if not name.startswith(_UNNAMED)}
    stored = {name for source in inputs for name in schemas.whole(source).names}
    dropped = made - shared - (named if fill_missing else named & stored)
    return tuple(_labelled(source, dropped) for source in inputs)


def merged(
    inputs: Sequence[Source], schema: pa.Schema, names: Sequence[str], columns: Sequence[str]
) -> pa.Schema:
    """Make the first input's metadata true of the `columns` that are written, in their types.

    `names` are all the columns of the inputs.
    """
    if not any(json_tags.read(source.schema, PANDAS) for source in inputs):
        return schema
    indexes = [
        index
        for index in levels(schema)
        if (index in columns if isinstance(index, str) else not _telling(schema))
    ]
    pairs = ((source.schema, _entries(source.schema)) for source in inputs)
    described = [pair for pair, _ in itertools.groupby(pairs)]
    gained = {  # Beside the nulls of --fill-missing, these matter most.
        name: entry
        for stored, each in described
        for name, entry in each.items()
        if name not in described[0][1] and _is_nullable(entry) and name not in levels(stored)
    }
    if not (tag := json_tags.read(schema, PANDAS)):
        # Without a tag pandas can read the file, which it cannot under a dtype such as list<int64>.
        gained = {name: it for name, it in gained.items() if _is_nullable(it, _SIMPLY_NULLABLE)}
        if PANDAS in (schema.metadata or {}) or gained.keys().isdisjoint(columns):
            return schema
        tag = {"columns": [], pandas_labels.LEVELS: []}
    if not _can_parse(described, [name for name in columns if name not in indexes]):
        tag = tag | {pandas_labels.LEVELS: []}
    # Dask refuses a file that lacks a column of categories which it describes.
    dropped = set(names).difference(columns)
    kept = (it for it in (*tag["columns"], *gained.values()) if it.get("field_name") not in dropped)
    entries = [_entry_for(described, schema, it) for it in kept]
    return json_tags.replaced(schema, PANDAS, tag | {"index_columns": indexes, "columns": entries})


def nameless(inputs: Sequence[Source]) -> set[str]:
    """The columns that no input stores, and that stand for a range with no name of its own."""
    made = (set(source.labels) for source in inputs)
    return {name for name in set.intersection(*made) if name.startswith(_UNNAMED)}


def stored_positions(inputs: Sequence[Source], columns: Sequence[str]) -> list[str]:
    """The unnamed index of integers that Dask leaves, as does filtering or shuffling a frame."""
    unnamed = (name for name in columns if name.startswith((_UNNAMED, _UNNAMED_IN_DASK)))
    fields = (it.schema.field(name) for name in unnamed for it in inputs if name in it.schema.names)
    return sorted({field.name for field in fields if pa.types.is_integer(field.type)})


def left_out_of_text(inputs: Sequence[Source], columns: Sequence[str]) -> Iterator[Loss]:
    for name in sorted(nameless(inputs).difference(columns)):
        yield Loss(f"pandas' row labels are left out; to write them, add {name} to --columns")


def losses(inputs: Sequence[Source], schema: pa.Schema, columns: Sequence[str]) -> Iterator[Loss]:
    """What pandas finds in the inputs, and not in an output with the metadata of `schema`."""
    kept, entries = levels(schema), _entries(schema)
    made, written = nameless(inputs), set(columns)
    labels, attrs = pandas_labels.of(schema), _attrs(schema)
    for source in inputs:
        yield from pandas_labels.losses(pandas_labels.of(source.schema), labels)
        if (own := _attrs(source.schema)) and own != attrs:
            yield Loss("the inputs differ in their pandas attrs; only the first's are kept")
        for name, entry in _entries(source.schema).items():
            if name in written and _is_nullable(entry) and not _is_nullable(entries.get(name, {})):
                what = f"column {name!r} loses its pandas dtype {entry['numpy_type']}"
                is_folder = name in dict(source.partition)
                why = "a folder's name is text" if is_folder else "another input has none like it"
                yield Loss(f"{what}, since {why}", is_grave=True)
            if name in kept and name not in levels(source.schema):
                yield Loss(f"column {name!r} becomes a pandas index, as it is in the first input")
        for index in (each for each in levels(source.schema) if isinstance(each, str)):
            if index not in kept and index in schemas.whole(source).names:
                # Slicing a frame leaves such a range, which tells only where the rows once stood.
                is_position = index in made and _entries(source.schema)[index]["name"] is None
                fate = "becomes a plain column" if index in columns else "is not among --columns"
                yield Loss(f"the pandas index {index!r} {fate}", is_grave=not is_position)


def orders_in_folders(inputs: Sequence[Source]) -> Iterator[Loss]:
    """pandas records that the categories have an order, but not which."""
    for source in (each for each in inputs if each.partition):
        entries = _entries(source.schema)
        for name, _ in source.partition:
            details = entries.get(name, {}).get("metadata")
            if isinstance(details, dict) and details.get("ordered"):
                yield Loss(
                    f"column {name!r} had ordered categories in pandas, but folders' names keep no "
                    "order, so it is read as text",
                    column=name,
                )


def advice_on_missing(inputs: Sequence[Source], name: str) -> str | None:
    is_dropped = any(name in _labelled(it).labels for it in inputs if not it.labels)
    advice = "it is a pandas index that another input lacks, so give --fill-missing"
    return advice if is_dropped and not name.startswith(_UNNAMED) else None


def lacks_columns(source: Source) -> bool:
    """Whether the frame had columns that neither the file nor a folder called name=value gives."""
    return not _entries(source.schema).keys() <= set(schemas.whole(source).names)


def forgetting(schema: pa.Schema, name: str) -> pa.Schema:
    """Without the dtype that pandas would force on this column."""
    if name not in _entries(schema):
        return schema
    tag = json_tags.read(schema, PANDAS)
    others = [entry for entry in tag["columns"] if entry.get("field_name") != name]
    return json_tags.replaced(schema, PANDAS, tag | {"columns": others})


def levels(schema: pa.Schema) -> list[Any]:
    """Those of the index. Each is the name of a column, or a range."""
    return json_tags.read(schema, PANDAS).get("index_columns") or []


def _entries(schema: pa.Schema) -> dict[str, dict[str, Any]]:
    entries = json_tags.read(schema, PANDAS).get("columns", [])
    return {entry["field_name"]: entry for entry in entries if entry.get("field_name")}


def _attrs(schema: pa.Schema) -> Any:
    return json_tags.read(schema, PANDAS).get("attributes")


def _can_parse(described: _Described, labels: Collection[str]) -> bool:
    """pandas refuses the whole file if one label is not of the first input's kind."""
    if (first := pandas_labels.of(described[0][0])).are_text:
        return True
    alike = (pair for pair in described if first.can_parse(pandas_labels.of(pair[0])))
    own = ({*stored.names, *each} - {*map(str, levels(stored))} for stored, each in alike)
    return set().union(*own).issuperset(labels)


def _telling(schema: pa.Schema) -> list[dict[str, Any]]:
    """The ranges that say more than where each row stands, as any level of a MultiIndex does."""
    stored = levels(schema)
    return [
        index
        for index in stored
        if isinstance(index, dict)
        and (len(stored) > 1 or (index["start"], index["step"], index["name"]) != (0, 1, None))
    ]


def _values(index: dict[str, Any]) -> range:
    return range(index["start"], index["stop"], index["step"])


def _noting_shared_ranges(inputs: Sequence[Source]) -> Iterator[Source]:
    """Each part of a partitioned frame has the range of the whole, and no record of its share.

    Any other range of the wrong length is left over from an earlier table. pandas ignores it too.
    """
    rows: collections.Counter[range] = collections.Counter()
    for source in inputs:
        rows.update({_values(index): source.rows or 0 for index in _telling(source.schema)})
    for source in inputs:
        lost = [
            Loss(
                f"the pandas index {values} is not kept, since it spans more than one file's rows "
                "and does not say which are whose (pandas stores the labels under index=True)",
                is_grave=True,
            )
            for index in _telling(source.schema)
            if source.rows and len(values := _values(index)) > source.rows
            if index["name"] is not None or rows[values] == len(values)
        ]
        yield dataclasses.replace(source, losses=(*source.losses, *lost))


def _labelled(source: Source, dropped: Container[str] = ()) -> Source:
    tag, stored = json_tags.read(source.schema, PANDAS), [*levels(source.schema)]
    taken, labels, entries = set(schemas.whole(source).names), {}, []
    for number, index in enumerate(stored):
        if isinstance(index, dict) and len(_values(index)) == source.rows:
            name = index["name"]
            column = f"{_UNNAMED}{number}__" if name is None or str(name) in taken else str(name)
            if column in dropped:
                source = _noting_dropped(source, index)
                continue
            types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
            entries.append({"name": name, "field_name": column} | types)
            stored[number] = column
            taken.add(column)
            labels[column] = _values(index)
    if not labels:
        return source
    tag = tag | {"index_columns": stored, "columns": tag["columns"] + entries}
    schema = json_tags.replaced(source.schema, PANDAS, tag)
    return dataclasses.replace(source, schema=schema, labels=labels)


def _noting_dropped(source: Source, index: dict[str, Any]) -> Source:
    if index not in _telling(source.schema):
        return source
    what = f"the pandas index of {source.label} is not kept, since another input has none like it"
    return dataclasses.replace(source, losses=(*source.losses, Loss(what, is_grave=True)))


def _is_nullable(entry: dict[str, Any], dtypes: re.Pattern[str] = _NULLABLE) -> bool:
    return bool(dtypes.fullmatch(str(entry.get("numpy_type"))))


def _entry_for(described: _Described, schema: pa.Schema, entry: dict[str, Any]) -> dict[str, Any]:
    """pandas would force the values of every input into the dtype of the first."""
    name = entry.get("field_name") or ""
    if schema.get_field_index(name) < 0:
        return entry
    others = [
        (s, each[name]) for s, each in described if name in each and s.get_field_index(name) >= 0
    ]
    kind = schema.field(name).type
    if entry.get("pandas_type") == "categorical" and not pa.types.is_dictionary(kind):
        entry = entry | {"pandas_type": "object"}  # Dask would insist on categories.
    # A dtype that no input stores is of a Hive folder's name, which is read as text.
    if not others and (not _is_nullable(entry) or "string" in entry["numpy_type"]):
        return entry
    nullable = [(s, other) for s, other in others if _is_nullable(other)]
    for stored, other in nullable or others:
        if stored.field(name).type == kind:
            return other | {"name": entry["name"]}
    if nullable and pa.types.is_integer(kind):
        sign = "U" if pa.types.is_unsigned_integer(kind) else ""
        return entry | {"pandas_type": str(kind), "numpy_type": f"{sign}Int{kind.bit_width}"}
    return entry | {"numpy_type": "object", "metadata": None}  # pandas then goes by the Arrow type.
