"""Arrow IPC files and streams."""

from strcol._files.ipc.reading import describe, stream
from strcol._files.ipc.writing import write

__all__ = ["describe", "stream", "write"]
