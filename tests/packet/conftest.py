import pytest

from lautomata import Network


@pytest.fixture
def far():
    """From S there are two paths to T, each with a first link of one second."""
    links = [("S", "A", 8e6, 1.0), ("A", "T", 8e6, 0.001), ("S", "B", 8e6, 1.0), ("B", "T", 8e6, 0.0011, 1.5)]
    return Network.build("SABT", links, [("S", "T", 5e6)])
