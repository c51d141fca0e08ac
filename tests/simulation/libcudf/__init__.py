"""libcudf's kernels, answered by pyarrow over host memory. cuDF's Python runs unchanged above them.

This holds our reading of libcudf's documentation and source, and so cannot show it to be right.
"""

from tests.simulation.libcudf import arrays, classes, copying, elementwise, ordering
from tests.simulation.libcudf.answering import calls, install

__all__ = ["arrays", "calls", "classes", "copying", "elementwise", "install", "ordering"]
