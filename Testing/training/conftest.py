import pytest


@pytest.fixture(scope="session")
def smoke_cache(tmp_path_factory):
    return str(tmp_path_factory.mktemp("cache"))
