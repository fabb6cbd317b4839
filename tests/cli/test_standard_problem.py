import pytest
from harness import BACKEND, INPUTS, report, run

pytestmark = pytest.mark.any_backend

DECK = INPUTS / "gaussian.toml"
# Ranks, workers and split. CPUs take long over this deck, and test_run.py has it made small.
LAYOUTS = [(7, 3, "21,1")] + ([(2, 4, "2,4"), (3, 1, "1,3")] if BACKEND == "cuda" else [])


def check(result):
    assert result["status"] == "ok"
    assert (result["steps"], result["dt"], result["time"]) == (8192, 2**-12, 2.0)
    assert result["error"]["max"] == pytest.approx(0.0235549, abs=5e-8)
    assert result["verify"]["mode"] == "sampled"
    assert result["verify"]["compared"] > 10_000
    assert result["verify"]["unequal"] == 0


def test_every_layout_and_back_end_gives_one_answer():
    serial = report("run", DECK, "--no-output", "--backend", "cpu")
    check(serial)
    for ranks, workers, split in LAYOUTS:
        result = run(deck=DECK, ranks=ranks, flags=["--workers", workers, "--split", split])
        check(result)
        assert (result["ranks"], result["workers"]) == (ranks, ranks * workers)
        for key in ("digest", "mass", "error"):
            assert result[key] == serial[key]
