import dask
import pytest

from tests.dask.clusters import two_workers


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    with two_workers(tmp_path_factory.mktemp("workers")) as client:
        yield client


@pytest.fixture
def client(cluster):
    """Compute on two worker processes."""
    with dask.config.set(scheduler=cluster):
        yield cluster


@pytest.fixture(autouse=True)
def _dtypes_as_given():
    with dask.config.set({"dataframe.convert-string": False, "scheduler": "sync"}):
        yield
