"""A process's limits and a file's name: each is met before the run, or makes no difference."""

import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import (
    INPUTS,
    command_line,
    peak_memory,
    refusal,
    report,
    settings,
    windward,
    write_deck,
)

RUN = ("run", "deck.toml", "--backend=cpu", "--workers=1")
REDUCE = ("reduce", INPUTS / "products.toml", "--backend=cpu", "--workers=1")


@pytest.fixture(autouse=True)
def deck(in_a_folder_of_its_own):
    write_deck()


def under(which, limit):
    return {"preexec_fn": lambda: resource.setrlimit(which, (int(limit), int(limit)))}


@pytest.mark.parametrize(
    ("which", "flag"), [(resource.RLIMIT_AS, "ulimit -v"), (resource.RLIMIT_DATA, "ulimit -d")]
)
def test_auto_samples_where_a_limit_leaves_no_room_for_the_reference(which, flag):
    line = (*RUN, "--no-output", *settings("time.steps=1", "initial.q=1"))
    huge = refusal(*line, *settings("grid.cells=[9000,9000]"), code=3, **under(which, 2**30))
    assert flag in huge
    used = 2**30 - 2**20 * float(re.search(r"leaves it ([\d.]+) MiB", huge)[1])
    # The solver takes 16 bytes a cell, and the reference 32.
    line += (*settings("grid.cells=[3000,3000]"),)
    limit = under(which, used + 32 * 3000**2)
    assert report(*line, "--dry-run")["verify"]["mode"] == "full"
    assert report(*line, **limit)["verify"]["mode"] == "sampled"
    assert "--verify sampled" in refusal(*line, "--verify=full", code=3, **limit)


def test_a_limit_on_a_files_size_is_met_before_the_run():
    limit = under(resource.RLIMIT_FSIZE, 1e6)
    for line, file in [
        ((*RUN, *settings("grid.cells=[300,300]")), "deck.h5"),
        ((*RUN, *settings("grid.cells=[2,2]", "time.steps=2000", "output.every=1")), "deck.xdmf"),
        ((*REDUCE, *settings("reduce.count=1e5")), "products.h5"),
    ]:
        assert re.match(f"{file} needs .* `ulimit -f`", refusal(*line, code=3, **limit))
    assert os.listdir() == ["deck.toml"]


def test_the_disk_must_hold_the_xdmf_file_too():
    # The snapshots alone would take a third of it.
    steps = shutil.disk_usage(".").free // 200
    deck = settings("grid.cells=[2,2]", f"time.steps={steps}", "output.every=1")
    assert "its disk has" in refusal(*RUN, *deck, "--dry-run", code=3)


@pytest.mark.parametrize("kind", ["float64", "int32"])
def test_the_list_that_json_prints_must_fit(kind):
    def line(count):
        b = "2e9-min(f,1e6)" if kind == "int32" else "f/7"
        deck = f"reduce={{shape=[1],count={count},type='{kind}',a=2e9,b='{b}'}}"
        return (*REDUCE, "--no-output", "--verify=off", *settings(deck))

    message = report(*line(1e12), "--dry-run", code=3)["message"]
    assert "--json cannot list" in message
    windward(*line(1e12), "--dry-run")
    estimate = float(re.search(r"needs ([\d.]+) TiB", message)[1]) * 2**40 / 1e12
    each = (peak_memory(*line(3e5), "--json") - peak_memory(*line(3e5))) / 3e5
    assert estimate / 4 < each < estimate


@pytest.mark.parametrize(("ranks", "spare"), [(1, 0), (2, 32)])
def test_the_longest_name_works_and_a_longer_one_is_refused(ranks, spare):
    longest = "a" * (os.pathconf(".", "PC_NAME_MAX") - len(".checkpoint.h5.partial") - spare)
    assert "3 bytes too long" in refusal(*RUN, "-o", f"{longest}abc.h5", ranks=ranks)
    assert "too long" in refusal(*REDUCE, "-o", "a" * 250)
    assert os.listdir() == ["deck.toml"]
    line = (*RUN, "-o", f"{longest}.h5")
    windward(*line, "--max-steps", 1, code=75, ranks=ranks, timeout=60)
    windward(*line, "--resume", ranks=ranks, timeout=60)


def test_a_deep_path_works_or_is_refused_with_a_length_that_does():
    os.mkdir("d" * 200)
    line = command_line(*RUN, "--max-steps", 1, "-o", ranks=2)
    output = "d" * 200 + "/" + "a" * 100
    for _ in range(2):
        done = subprocess.run(
            [*line, output], capture_output=True, text=True, timeout=60, check=False
        )
        if not (excess := re.search(r"(\d+) bytes too long", done.stderr)):
            break
        output = output[: -int(excess[1])]
    assert done.returncode == 75, done.stderr


@pytest.mark.parametrize("layer", ["^ompio", "ompio"])
def test_a_colon_in_the_path_is_no_kind_of_file_system(layer):
    os.mkdir("ufs:12:00")
    line = (*RUN, "-o", "ufs:12:00/a:b.h5")
    options = {"ranks": 2, "env": {"OMPI_MCA_io": layer}}
    windward(*line, "--max-steps", 3, code=75, **options)
    assert report(*line, "--resume", **options)["first_step"] == 3
    windward("verify", "ufs:12:00/a:b.h5")


@pytest.mark.parametrize("name", [b"caf\xe9 %41", b"a\x01\nb"])
def test_inputs_are_found_again_whatever_their_names(name):
    name = os.fsdecode(name)
    os.mkdir(name)
    with h5py.File("in.h5", "w") as file:
        file["q"] = np.ones((23, 37))
    place = Path(name, f"{name}.h5")
    os.rename("in.h5", place)
    array = settings("initial.q={file='',dataset='q'}", f"initial.q.file={place.name}")
    line = ("run", write_deck(name=f"{name}/deck.toml"), *array)
    windward(*line, "--max-steps", 3, code=75)
    windward("verify", "deck.h5")
    windward(*line, "--resume")
    windward("verify", "deck.h5")
    with place.open("ab") as file:
        file.write(b"more")
    assert "has changed" in windward(*line, "--resume", code=2).stderr


@pytest.mark.parametrize("sink", ["full", "closed", "broken pipe"])
def test_a_report_that_cannot_be_written_is_exit_3(sink):
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "w") as full, open(writer, "w") as pipe:
        done = subprocess.run(
            command_line(*RUN),
            stdout=full if sink == "full" else pipe,
            stderr=subprocess.PIPE,
            preexec_fn=(lambda: os.close(1)) if sink == "closed" else None,
            check=False,
        )
    assert (done.returncode, b"cannot write the report" in done.stderr) == (3, True)
    windward("verify", "deck.h5")


@pytest.mark.parametrize("ranks", [1, 2])
def test_threads_that_cannot_be_made_are_exit_3(ranks):
    beyond_any_address = {"OMP_STACKSIZE": "1000000G"}
    result = report(*RUN, "--workers=2", code=3, ranks=ranks, env=beyond_any_address)
    assert "cannot start the job's threads" in result["message"]


def stop_at_first_line(*arguments):
    """Returns that line, once the run has ended without leaving a file."""
    before = os.listdir()
    with subprocess.Popen(command_line(*arguments), stderr=subprocess.PIPE, text=True) as process:
        try:
            first = process.stderr.readline()
            process.send_signal(signal.SIGTERM)
            assert "during set-up" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert (process.returncode, os.listdir()) == (75, before)
    return first


SLOW = "+".join(f"sin({i}*x*y+t)" for i in range(1, 30))


@pytest.mark.parametrize(
    "assignments",
    [
        ("grid.cells=[8000,8000]", "initial.q=1", f"verify.exact={SLOW}"),
        ("velocity.factor=cos(t)*sin(3*t)", "time={dt=0.001,steps=1e9}"),
        ("grid.cells=[8000,8000]", f"velocity.x={SLOW.replace('+t', '')}"),
        ("grid.cells=[8000,8000]", f"initial.q={SLOW.replace('+t', '')}"),
    ],
    ids=["exact", "factor", "flow", "initial"],
)
def test_a_long_set_up_shows_progress_and_can_be_stopped(assignments):
    assert "left" in stop_at_first_line(*RUN, *settings(*assignments), "--verify=off")


def test_so_does_the_checksum_of_one_huge_file():
    with h5py.File("in.h5", "w") as file:
        file["q"] = np.ones((23, 37))
    os.truncate("in.h5", 2**42)  # a hole, which takes no room
    line = stop_at_first_line(*RUN, *settings("initial.q={file='in.h5',dataset='q'}"))
    assert re.match(r"checksumming in.h5: GiB \d+ of 4,096", line)
