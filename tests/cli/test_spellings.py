"""One deck, as different people and editors write it."""

import pytest
from harness import SMALL, refusal, run, write_deck


@pytest.mark.parametrize(
    "text",
    [
        SMALL.replace("\n", "\r\n"),
        "\ufeff" + SMALL,
        SMALL.rstrip(),
        SMALL.replace(" = ", "\t=").replace("\n", "  # note\n\t"),
        SMALL.replace("37, 23", "3.7e1,23.0,").replace("20", "2E1").replace("0.61", "+61e-2"),
        SMALL.replace('"', "'").replace("-0.37", '"-.37"').replace("sin(", "sin ("),
        SMALL + '[scheme]\nname = "UPWIND"\n[boundary]\nx = "Periodic"\n',
    ],
)
def test_the_same_result(text):
    assert run(deck=write_deck(text))["digest"] == run()["digest"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SMALL.replace("\n", "\r"), "line ends"),
        (SMALL.replace('"', "\u201d"), "deck.toml:5"),
        (SMALL.replace("-0.37", "\u22120.37"), "deck.toml:9"),
        (SMALL.replace("[grid]", "[Grid]"), "did you mean grid.cells?"),
        (SMALL.replace("sin", "SIN"), "may use"),
        (SMALL.replace("20", '"20"'), "without quotes"),
    ],
)
def test_a_message_that_names_the_cause(text, cause):
    assert cause in refusal("run", write_deck(text))
