import pytest

from odga.detectors.catalogue import METHODS


@pytest.fixture(params=list(METHODS))
def detector(request):
    """Each detector's class in turn."""
    return METHODS[request.param]


@pytest.fixture
def all_detectors():
    return list(METHODS.values())
