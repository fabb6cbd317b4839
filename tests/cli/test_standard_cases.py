"""The field's standard cases. Each deck states the errors that it should end with."""

import re

import pytest
from harness import INPUTS, run

pytestmark = pytest.mark.any_backend


@pytest.mark.parametrize("name", ["cone", "zalesak", "swirl", "deformation", "channel", "vortex"])
def test_the_errors_are_those_stated(name):
    deck = INPUTS / f"{name}.toml"
    stated = re.search(r"largest error is (\S+), and its mean error (\S+)\.\n", deck.read_text())
    result = run(deck=deck, ranks=2, flags=["--workers", 1])
    assert result["error"]["max"] == pytest.approx(float(stated[1]), rel=1e-4)
    assert result["error"]["l1"] == pytest.approx(float(stated[2]), rel=1e-4)
    assert result["verify"]["compared"] > 0
