"""Files that a release wrote open in every later one. Those in formats/ are never rewritten."""

import shutil
from pathlib import Path

import pytest
from harness import report, windward


@pytest.fixture(autouse=True, params=["1"])
def files_of_each_version(request, in_a_folder_of_its_own):
    shutil.copytree(Path(__file__).with_name("formats") / request.param, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("name", ["finished.h5", "stopped.h5", "products.h5"])
def test_a_result_verifies(name):
    assert report("verify", name)["verify"]["compared"] > 0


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
