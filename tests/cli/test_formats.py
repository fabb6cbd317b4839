"""Files that a release wrote open in every later one. Those in formats/ are never rewritten."""

import shutil
from pathlib import Path

import h5py
import pytest
from harness import refusal, report, windward

STOPPED = 75


@pytest.fixture(autouse=True, params=["1", "2"])
def splitting(request, in_a_folder_of_its_own):
    """Brings the files of one version, and gives what their deck meant then."""
    shutil.copytree(Path(__file__).with_name("formats") / request.param, ".", dirs_exist_ok=True)
    return "fixed" if request.param == "1" else "alternating"


def test_every_result_verifies():
    results = [path for path in Path().glob("*.h5") if "checkpoint" not in path.name]
    assert len(results) >= 3
    for path in results:
        assert report("verify", path)["verify"]["compared"] > 0


@pytest.mark.parametrize("torn", [False, True])
def test_a_checkpoint_resumes(torn):
    if torn:
        with open("stopped.h5", "r+b") as file:
            file.seek(28)
            file.write(b"\xff" * 8)
    resumed = report("run", "deck.toml", "-o", "stopped.h5", "--resume")
    finished = report("run", "deck.toml", "-o", "finished.h5", "--resume")
    assert (resumed["first_step"], resumed["digest"]) == (7, finished["digest"])
    windward("verify", "stopped.h5")


def test_a_run_keeps_its_splitting_through_many_launches(splitting):
    finished = report("run", "deck.toml", "-o", "finished.h5", "--resume")
    resume = ("run", "deck.toml", "-o", "stopped.h5", "--resume")
    windward(*resume, "--max-steps", 2, code=STOPPED)
    resumed = report(*resume)
    assert (resumed["first_step"], resumed["digest"]) == (9, finished["digest"])
    assert resumed["splitting"] == splitting
    with h5py.File("stopped.h5") as file:
        assert file.attrs["format_version"] == 2
    windward("verify", "stopped.h5")


def test_a_finished_run_is_extended_with_its_splitting(splitting):
    longer = ("run", "deck.toml", "--set", "time.steps=15")
    extended = report(*longer, "-o", "finished.h5", "--resume")
    fresh = report(*longer, "--no-output", "--set", f"scheme.splitting={splitting}")
    assert (extended["first_step"], extended["digest"]) == (12, fresh["digest"])
    windward("verify", "finished.h5")


def test_the_splitting_may_be_named_but_not_changed(splitting):
    other = "fixed" if splitting == "alternating" else "alternating"
    resume = ("run", "deck.toml", "-o", "stopped.h5", "--resume", "--set")
    assert f'scheme.splitting = "{splitting}"' in refusal(*resume, f"scheme.splitting={other}")
    assert report(*resume, f"scheme.splitting={splitting}")["first_step"] == 7
