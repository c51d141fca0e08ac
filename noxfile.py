"""`nox` runs every check that needs no GPU; `nox -s gpu` runs those that do."""

import nox

nox.options.default_venv_backend = "venv"
nox.options.reuse_existing_virtualenvs = True
nox.options.sessions = ["tests", "cudf"]

TORCH = "torch==2.13.0"
CUDF = "26.10.2"


def install(session: nox.Session, *arguments: str) -> None:
    # Most of these packages' files are never imported, so compiling them is wasted time.
    session.install("--no-compile", *arguments)


@nox.session
def tests(session: nox.Session) -> None:
    """Lint, types, the test suite, the Triton kernels in the simulator, and a built wheel."""
    install(session, TORCH, "triton==3.6.0", "--editable", ".[test]")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    pytest = ["pytest", "-q", "--numprocesses=2", "--dist=worksteal"]
    session.run(*pytest, "--ignore=tests/cudf", "-m", "not slow", *session.posargs)
    session.run(*pytest, "--simulate", "tests/simulation", "tests/triton/test_whole_sorts.py")

    folder = session.create_tmp()
    install(session, "--no-deps", "--upgrade", "--target", folder, ".")
    with session.chdir(folder):
        session.run("python", "-m", "strcol", "demo")


@nox.session
def cudf(session: nox.Session) -> None:
    """The cuDF adapter on cuDF's real classes over host memory, and its types against the stubs."""
    # cuDF's CUDA toolkit is gigabytes that nothing here would load.
    install(session, "--no-deps", f"cudf-cu13=={CUDF}", "cupy-cuda13x", "numba-cuda==0.30.*")
    cudf_needs = ["pandas>=3,<3.1", "numba<0.65", "cuda-core", "cachetools", "fsspec", "packaging"]
    tools = ["hypothesis", "mypy", "pytest"]
    install(session, TORCH, f"pylibcudf-cu13=={CUDF}", *cudf_needs, *tools, "--editable", ".")
    sources = ["strcol/_cudf", "strcol/_adapters/cudf.py", "strcol/_engines/cudf.py"]
    session.run("mypy", "--cache-dir", session.create_tmp(), *sources)
    session.run("pytest", "-q", "tests/cudf", *session.posargs)


@nox.session(python=False)
def gpu(session: nox.Session) -> None:
    """The tests that need a device, in the current environment."""
    session.run("python", "-m", "pytest", "-m", "gpu", *session.posargs)
