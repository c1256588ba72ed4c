import pytest

from scube.training.streets import make_street


@pytest.fixture(scope="session")
def street():
    """A suburb by day, with houses, trees and cars."""
    return make_street(31)
