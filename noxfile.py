"""`nox` runs every check that needs no GPU; `nox -s gpu` runs those that do."""

import nox

nox.options.default_venv_backend = "venv"
nox.options.reuse_existing_virtualenvs = True
nox.options.sessions = ["tests", "simulated", "oldest"]

TORCH = "torch==2.13.0"
PYTEST = ["pytest", "-q", "--numprocesses=2", "--dist=worksteal"]
UNOPTIMIZED = dict.fromkeys(["CFLAGS", "CXXFLAGS"], "-O0 -g0")  # PyICU builds in half the time.


def install(session: nox.Session, *arguments: str) -> None:
    # Most of these packages' files are never imported, so compiling them is wasted time.
    session.install("--no-compile", *arguments, env=UNOPTIMIZED)
    # The rest are compiled once, on import, and not again in every process that a test starts.
    session.env["PYTHONDONTWRITEBYTECODE"] = ""


def install_cudf(session: nox.Session, release: str, *others: str) -> None:
    """cuDF's Python and its libraries, without the gigabytes of CUDA that nothing here loads."""
    bare = [f"{name}=={release}.*" for name in ("cudf-cu13", "dask-cudf-cu13", "dask-cuda")]
    install(session, "--no-deps", *bare, "cupy-cuda13x", "numba-cuda==0.30.*")
    needs = ["numba<0.65", "cuda-core", "cachetools", "nvidia-ml-py", "nvidia-nvjitlink==13.*"]
    tools = ["hypothesis", "pytest", "pytest-xdist"]
    pylibcudf = f"pylibcudf-cu13=={release}.*"
    install(session, TORCH, pylibcudf, *needs, *tools, *others, "--editable", ".[dask]")


@nox.session
def tests(session: nox.Session) -> None:
    """Lint, types, layers, the test suite, the kernels on the oldest Triton, and a built wheel."""
    install(session, TORCH, "triton==3.6.0", "--editable", ".[test]")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports")
    session.run(*PYTEST, "--ignore=tests/cudf", "-m", "not slow", *session.posargs)
    session.run(*PYTEST, "--simulate", "tests/simulation", "tests/triton/test_whole_sorts.py")

    folder = session.create_tmp()
    install(session, "--no-deps", "--upgrade", "--target", folder, ".")
    with session.chdir(folder):
        session.run("python", "-m", "strcol", "demo")


@nox.session
def simulated(session: nox.Session) -> None:
    """The `gpu` tests on a simulated device, with the newest Triton, cuDF and dask-cudf."""
    others = ["duckdb", "mypy", "polars", "pyicu"]
    install_cudf(session, "26.10", "pandas>=3,<3.1", "dask==2026.7.1", *others)
    install(session, "--upgrade", "triton")
    sources = ["strcol/_interop/cudf", "strcol/_adapters/cudf.py", "strcol/_engines/cudf.py"]
    session.run("mypy", "--cache-dir", session.create_tmp(), *sources)
    chosen = ["-m", "(gpu or simulated or cudf) and not slow", *session.posargs]
    session.run(*PYTEST, "--simulate", "--simulated-share=0.9", *chosen)


@nox.session
def oldest(session: nox.Session) -> None:
    """Tables, files and Dask on the floors in pyproject.toml, and cuDF 26.06 beside them."""
    project = nox.project.load_toml("pyproject.toml")["project"]
    needs = [*project["dependencies"], *project["optional-dependencies"]["dask"]]
    # PyPI's builds of torch for Linux bring gigabytes of CUDA libraries.
    floors = [need.replace(">=", "==") for need in needs if not need.startswith("torch")]
    install_cudf(session, "26.6", *floors)
    files = ["dask/test_verbs.py", "etl/test_commands.py", "etl/test_formats.py"]
    files += ["etl/test_row_counts.py", "etl/test_mixed_inputs.py", "etl/test_options.py"]
    files += ["etl/test_csv.py", "etl/test_cluster.py", "etl/test_mixed_types.py"]
    files += ["etl/test_folders.py", "etl/test_archive.py", "etl/test_dates.py"]
    tests = ["tests/tables", *(f"tests/{file}" for file in files)]
    # The other sessions run these properties in depth. Here only the libraries differ.
    session.env["STRCOL_EXAMPLES"] = "10"
    session.run(*PYTEST, "-m", "not slow and not gpu", *tests, *session.posargs)
    # With no Triton here, the simulated device runs the plain torch kernels.
    frames = [f"tests/cudf/test_{name}.py" for name in ("device", "frames", "sharing")]
    session.run(*PYTEST, "--simulate", *frames)
    session.run("strcol", "sort", "--help", silent=True)


@nox.session(python=False)
def gpu(session: nox.Session) -> None:
    """The tests that need a device, in the current environment."""
    session.run("python", "-m", "pytest", "-m", "gpu", *session.posargs)
