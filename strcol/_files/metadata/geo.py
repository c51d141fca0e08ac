"""Geometry: Parquet's own types for it, and GeoParquet's metadata."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import pyarrow as pa

from strcol._files import json_tags
from strcol._files.json_tags import GEO
from strcol._files.model import FileJob, JobError, Loss, Source

TYPES = ("Geometry", "Geography")

_EXTENSION = "geoarrow.wkb"
_DEFAULT_CRS = "OGC:CRS84"
# What coordinates mean, and what GeoParquet takes for granted where a file does not say.
_MEANING = {"crs": _DEFAULT_CRS, "epoch": None, "edges": "planar", "encoding": None}


class _Wkb(pa.ExtensionType):  # type: ignore[misc]
    """pyarrow reads geometry as plain bytes, but writes it again from a type of this name."""

    def __init__(self, storage: pa.DataType, description: bytes) -> None:
        self._description = description
        super().__init__(storage, _EXTENSION)

    def __arrow_ext_serialize__(self) -> bytes:
        return self._description

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, description: bytes) -> Self:
        return cls(storage, description)


def geometries(job: FileJob) -> dict[str, bytes]:
    """GeoArrow's description of each column that every input stores in a geometry type."""
    found = {}
    for name in job.columns:
        holders = [source for source in job.inputs if source.schema.get_field_index(name) >= 0]
        descriptions = {_description(source, name) for source in holders} or {None}
        if len(descriptions - {None}) > 1:
            kinds = " and ".join(sorted(text.decode()[:100] for text in descriptions if text))
            raise JobError(
                f"the inputs differ in the CRS or the edges of column {name!r} ({kinds}); "
                "reproject them to one, or sort them apart"
            )
        if None not in descriptions:
            found[name] = descriptions.pop() or b""
    return found


def typed(table: pa.Table, descriptions: Mapping[str, bytes]) -> pa.Table:
    """Have the Parquet writer store these columns as geometry."""
    for name, description in descriptions.items():
        field = table.field(name)
        if not isinstance(field.type, pa.BaseExtensionType):
            kind = _Wkb(field.type, description)
            column = pa.chunked_array(map(kind.wrap_array, table[name].chunks), kind)
            table = table.set_column(table.column_names.index(name), field.with_type(kind), column)
    return table


def tagged(schema: pa.Schema, descriptions: Mapping[str, bytes]) -> pa.Schema:
    """Mark these columns as geometry for the readers of an Arrow file."""
    for name, description in descriptions.items():
        field = schema.field(name)
        tags = {b"ARROW:extension:name": _EXTENSION, b"ARROW:extension:metadata": description}
        field = field.with_metadata(tags | (field.metadata or {}))
        schema = schema.set(schema.get_field_index(name), field)
    return schema


def merged(inputs: Sequence[Source], schema: pa.Schema, columns: Sequence[str]) -> pa.Schema:
    """Make GeoParquet's metadata true of all the rows, and of the `columns` that are written."""
    tags = [json_tags.read(source.schema, GEO) for source in inputs]
    tag = next(filter(None, tags), None)
    if tag is None:
        return schema
    described = {}
    for name in columns:
        entries = [tag.get("columns", {}).get(name) for tag in tags]
        if any(entries):
            _check_one_meaning(inputs, name, entries)
            described[name] = _union([entry or {} for entry in entries], columns)
    if not described:
        return json_tags.replaced(schema, GEO, {})
    primary = tag.get("primary_column")
    primary = primary if primary in described else next(iter(described))
    return json_tags.replaced(schema, GEO, tag | {"primary_column": primary, "columns": described})


def losses(inputs: Sequence[Source], schema: pa.Schema) -> Iterator[Loss]:
    for name in json_tags.read(schema, GEO).get("columns", ()):
        bare = [s for s in inputs if name not in json_tags.read(s.schema, GEO).get("columns", ())]
        if bare:
            what = f"{bare[0].label} has no GeoParquet metadata for column {name!r}"
            yield Loss(f"{what}, so its rows are given the CRS of the other inputs")


def _description(source: Source, name: str) -> bytes | None:
    leaves = source.leaves.get(name, ())
    if not leaves or leaves[0].path != name or leaves[0].logical["Type"] not in TYPES:
        return None
    logical = leaves[0].logical
    description = {"crs": logical.get("crs", _DEFAULT_CRS)}
    if logical["Type"] == "Geography":
        description["edges"] = logical.get("algorithm", "spherical")
    return json.dumps(description).encode()


def _check_one_meaning(inputs: Sequence[Source], name: str, entries: Sequence[Any]) -> None:
    (first, model), *others = [pair for pair in zip(inputs, entries, strict=True) if pair[1]]
    for source, entry in others:
        for key, default in _MEANING.items():
            if _identity(entry.get(key, default)) != _identity(model.get(key, default)):
                raise JobError(
                    f"{first.label} and {source.label} differ in the "
                    f"{'CRS' if key == 'crs' else key} of column {name!r}; convert them to one, "
                    "or sort them apart"
                )


def _identity(value: Any) -> Any:
    """Programs spell out one CRS in different words, but under the same code."""
    if isinstance(value, dict) and isinstance(code := value.get("id"), dict):
        return f"{code.get('authority')}:{code.get('code')}"
    return value


def _union(entries: list[dict[str, Any]], columns: Sequence[str]) -> dict[str, Any]:
    """One column's description. It claims only what holds for the rows of every input."""
    first = next(filter(None, entries))
    union = {
        key: value
        for key, value in first.items()
        if key in _MEANING or all(entry.get(key) == value for entry in entries)
    }
    if "geometry_types" not in union:
        kinds = [entry.get("geometry_types") for entry in entries]
        # An empty list stands for any type.
        union["geometry_types"] = sorted(set().union(*filter(None, kinds))) if all(kinds) else []
    if box := _box_around([entry.get("bbox") or [] for entry in entries]):
        union["bbox"] = box
    if any(path[0] not in columns for path in union.get("covering", {}).get("bbox", {}).values()):
        del union["covering"]
    return union


def _box_around(boxes: list[list[float]]) -> list[float]:
    """A box lists its lower bounds, then its upper ones. One across the antimeridian does not."""
    axes = len(boxes[0]) // 2
    if not axes or any(len(box) != 2 * axes or box[0] > box[axes] for box in boxes):
        return []
    bounds = list(zip(*boxes, strict=True))
    return [*map(min, bounds[:axes]), *map(max, bounds[axes:])]
