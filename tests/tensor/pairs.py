"""Two columns whose rows are often equal, or nearly so."""

from hypothesis import strategies as st

from tests import strings

_BOUNDS = (0, 3, 8, 9, 16, 56, 57, 200)


@st.composite
def related_arrays(draw, same_length=False):
    """Either may be the longer in bytes, so each of short and long meets each."""
    first = draw(strings.arrays(bounds=_BOUNDS, max_rows=12))
    bound, known = draw(st.sampled_from(_BOUNDS)), first.to_pylist()
    rows = []
    for row in known if same_length else draw(st.lists(st.sampled_from([None, *known]))):
        near = [] if row is None else [row, row[:-1], row + b"\0", row + b"\xff" * bound]
        value = draw(st.sampled_from([None, *near]) | strings.values(bound))
        rows.append(value and value[:bound])
    second = strings.build(rows, large=draw(st.booleans()), skip=draw(st.sampled_from([0, 5])))
    return draw(st.permutations([first, second]))
