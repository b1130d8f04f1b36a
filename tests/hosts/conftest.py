import pytest

from p4price_hosts import load_priced_tcp
from support.exec_host import new_host
from support.sender_laws import build_laws


@pytest.fixture(scope="session")
def law(tmp_path_factory):
    return build_laws(tmp_path_factory.mktemp("laws"))


@pytest.fixture(scope="module")
def tcp():
    with load_priced_tcp() as loaded:
        yield loaded


@pytest.fixture
def host(tmp_path):
    with new_host(tmp_path) as made:
        yield made
