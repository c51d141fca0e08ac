"""The CPU kernels work on any install, after any interruption, and on any input."""

import functools
import os
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

import strcol

# `take` needs two small kernels, so each process compiles for only a moment.
PRELUDE = """
import os, signal, sys, threading, time, pyarrow as pa, strcol
def work():
    taken = strcol.take(pa.array(["a", "bc"]), [1, 0, 1], engine="native")
    assert taken.to_pylist() == ["bc", "a", "bc"]
def cache_hits():
    return len(sys.modules["strcol._kernels.numba.gather"].copy_rows.stats.cache_hits)
def on_import(module, action):
    def hook(event, arguments):
        if event == "import" and arguments[0] == module and not seen:
            seen.append(module)
            action()
    seen = []
    sys.addaudithook(hook)
    return seen
"""
# One is imported with numba, and the other by its first compilation.
MOMENTS = pytest.mark.parametrize("module", ["numba.core.dispatcher", "numba.cpython.listobj"])


def run(program, cache):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-c", PRELUDE + program]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_no_folder_can_be_written_to(tmp_path):
    # Permissions do not bind root, so the refusal comes from an audit hook.
    program = """
def refuse(event, arguments):
    if event in ("os.mkdir", "tempfile.mkstemp"):
        raise PermissionError("read-only file system")
sys.addaudithook(refuse)
work()
"""
    run(program, tmp_path / "cache")
    assert not (tmp_path / "cache").exists()


def test_a_full_disk(tmp_path):
    program = """
import resource
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
work()
"""
    run(program, tmp_path)
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_damaged_cache_is_mended(tmp_path):
    program = "work(); print(cache_hits())"
    assert run(program, tmp_path) == "0"
    (index,), (code,) = tmp_path.rglob("*copy_rows*.nbi"), tmp_path.rglob("*copy_rows*.nbc")
    index.write_bytes(b"")
    assert run(program, tmp_path) == "0"
    damaged = bytearray(code.read_bytes())
    start = damaged.index(b"\x7fELF") + 64  # Still a valid pickle, of broken machine code.
    damaged[start : start + 500] = bytes(500)
    code.write_bytes(damaged)
    assert [run(program, tmp_path) for _ in range(2)] == ["0", "1"]


def test_code_that_another_process_saved_under_the_same_name_is_not_run(tmp_path):
    program = """
import pyarrow as pa, strcol
for kind in (pa.string(), pa.large_string()):
    print(strcol.sort(pa.array(["b", "a"], kind), engine="native").to_pylist(), end="")
"""
    assert run(program, tmp_path) == "['a', 'b']" * 2
    narrow, wide = sorted(tmp_path.rglob("*measure*.nbc"))
    narrow.write_bytes(wide.read_bytes())
    assert run(program, tmp_path) == "['a', 'b']" * 2


@MOMENTS
def test_a_retry_after_ctrl_c(tmp_path, module):
    program = f"""
on_import("{module}", lambda: signal.raise_signal(signal.SIGINT))
try:
    work()
except KeyboardInterrupt:
    print("interrupted")
work()
"""
    assert run(program, tmp_path) == "interrupted"


@MOMENTS
def test_a_fork_while_another_thread_loads_or_compiles(tmp_path, module):
    program = f"""
seen = on_import("{module}", lambda: time.sleep(0.5))
thread = threading.Thread(target=work)
thread.start()
while thread.is_alive() and not seen:
    time.sleep(0.01)
assert seen
if os.fork() == 0:
    signal.alarm(60)
    work()
    os._exit(0)
print(os.wait()[1])
"""
    assert run(program, tmp_path) == "0"


@pytest.mark.parametrize("offsets", [[0, 8, 4, 12], [0, 2**30, 4, 12], [0, -5, 4, 12]])
def test_malformed_offsets_are_an_error(offsets):
    parts = [None, pa.py_buffer(np.array(offsets, np.int32)), pa.py_buffer(b"abcdefghijkl")]
    column = pa.Array.from_buffers(pa.string(), 3, parts)
    encoded = pa.DictionaryArray.from_arrays([2, 1, 0], column)
    nested = [
        encoded,
        pa.StructArray.from_arrays([column], ["text"]),
        pa.ListArray.from_arrays([0, 1, 3], column),
        pa.ListArray.from_arrays([0, 0, 1, 3], column)[1:],
        pa.FixedSizeListArray.from_arrays(column, 1),
        pa.Array.from_buffers(pa.list_(pa.int64()), 3, parts[:2], children=[pa.array(range(12))]),
        pa.ExtensionArray.from_storage(pa.json_(), column),
    ]
    as_payload = pa.table({"key": [2, 1, 0], "text": column})
    for call in (
        lambda: strcol.sort(column, engine="native"),
        lambda: strcol.take(pa.chunked_array([encoded] * 200), [0], engine="native"),
        lambda: strcol.sort(pa.chunked_array([["a"], column]), engine="native"),
        lambda: strcol.sort(column, collation="natural_casefold", engine="native"),
        lambda: strcol.sort(as_payload, "key", engine="native"),
        lambda: strcol.take(column, [1], engine="native"),
        lambda: strcol.sort(encoded, engine="native"),
        *(functools.partial(strcol.take, each, [1, 0], engine="native") for each in nested),
    ):
        with pytest.raises(ValueError, match="offsets decrease"):
            call()


@pytest.mark.parametrize("chunks", [1, 3])
@pytest.mark.parametrize("wrong", [2**30, -5])
def test_a_short_take_checks_only_its_own_rows(chunks, wrong):
    offsets = np.arange(10_001, dtype=np.int32)
    parts = [None, *map(pa.py_buffer, (offsets, b"ab" * 5000))]
    column = pa.chunked_array([pa.Array.from_buffers(pa.string(), 10_000, parts)] * chunks)
    offsets[500] = wrong
    assert strcol.take(column, [9999, 498], engine="native").to_pylist() == ["b", "a"]
    for row in (499, 500):
        with pytest.raises(ValueError, match="offsets decrease"):
            strcol.take(column, [0, row], engine="native")


def test_a_slice_of_lists_reads_no_element_outside_it():
    offsets = np.arange(0, 30 * 800_001, 30, dtype=np.int32)
    parts = [None, pa.py_buffer(offsets), pa.py_buffer(bytes(offsets[-1]))]
    lists = pa.ListArray.from_arrays(
        offsets // 30, pa.Array.from_buffers(pa.binary(), 800_000, parts)
    )
    offsets[-3] = -(2**30)
    rows = np.random.default_rng(0).permutation(len(lists) - 9)
    assert strcol.take(lists[:-9], rows, engine="native") == lists[:-9]


def test_one_malformed_dictionary_is_found_among_chunks_that_share_another():
    sound = pa.array(map(str, range(20_000))).dictionary_encode()
    offsets = np.frombuffer(sound.dictionary.buffers()[1], np.int32).copy()
    offsets[5] = 0
    parts = [None, pa.py_buffer(offsets), sound.dictionary.buffers()[2]]
    damaged = pa.DictionaryArray.from_arrays(
        sound.indices[:1], pa.Array.from_buffers(pa.string(), len(sound), parts)
    )
    shared = [sound.slice(start, 100) for start in range(0, len(sound), 100)]
    with pytest.raises(ValueError, match="offsets decrease"):
        strcol.sort(pa.chunked_array([*shared, damaged, *shared]))


def test_a_fork_while_another_thread_loads_the_functions(tmp_path):
    program = """
started = threading.Event()
on_import("strcol._routing", lambda: (started.set(), time.sleep(0.5)))
threading.Thread(target=lambda: strcol.sort).start()
started.wait()
if not (child := os.fork()):
    signal.alarm(20)
    os._exit(strcol.argsort(pa.array(["b", "a"])).to_pylist() != [1, 0])
print(os.waitpid(child, 0)[1])
"""
    assert run(program, tmp_path) == "0"
