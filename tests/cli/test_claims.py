"""One writer at a time, and what a writer leaves alone."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import h5py
import pytest
from harness import (
    INPUTS,
    LAUNCHER,
    command_line,
    planted,
    refusal,
    report,
    settings,
    windward,
    write_deck,
)

CLAIM, CHECKPOINT, XDMF = Path("out.claim"), Path("out.checkpoint.h5"), Path("out.xdmf")
RUN = ("run", "deck.toml", "-o", "out.h5", "--backend=cpu", "--workers=1")
ENDLESS = (*RUN, "--verify=off", *settings("time.steps=1e12"))
REDUCE = ("reduce", INPUTS / "products.toml", "-o", "out.h5", "--backend=cpu", "--workers=1")


@pytest.fixture(autouse=True)
def deck(in_a_folder_of_its_own):
    write_deck()


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


@contextlib.contextmanager
def job(*args, until, **options):
    line = command_line(*args)
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, **options) as process:
        try:
            wait_until(Path(until).exists)
            yield process
        finally:
            process.kill()


def contents():
    return {path.name: path.read_bytes() for path in Path().glob("out*")}


def move_claim_to_another_machine():
    CLAIM.write_text(re.sub("machine .*", "machine another", CLAIM.read_text()))


def test_a_second_writer_is_refused_and_readers_are_not():
    os.symlink("out.h5", "link.h5")
    elsewhere = {**os.environ, "SLURM_JOB_ID": "4711", "SLURMD_NODENAME": "n07"}
    with job(*ENDLESS, until=XDMF, env=elsewhere) as first:
        for second in (
            (*ENDLESS, "--resume"),
            (*RUN, "--overwrite"),
            (*RUN, "--overwrite", "-o", "link.h5"),
            (*REDUCE, "--overwrite"),
        ):
            assert f"process {first.pid} on n07, Slurm job 4711" in refusal(*second)
        first.send_signal(signal.SIGSTOP)
        assert "another job" in refusal(*ENDLESS, "--resume", ranks=2)
        first.send_signal(signal.SIGCONT)
        windward("verify", "out.h5")
        windward("plot", "out.h5")
        h5py.File("out.h5", locking=True).close()
        first.terminate()
        assert first.wait(timeout=30) == 75
    assert not CLAIM.exists()


def test_a_reduction_holds_its_claim_too():
    long = settings("reduce={shape=[1000,1000],count=1e6,a=1,b='i'}")
    with job(*REDUCE, *long, until="out.h5.partial") as first:
        assert f"process {first.pid}" in refusal(*REDUCE)
    windward(*REDUCE)
    assert list(contents()) == ["out.h5"]


def test_of_many_jobs_that_find_a_killed_ones_claim_one_goes_on():
    with job(*ENDLESS, *settings("checkpoint.every=1000"), until=CHECKPOINT):
        pass
    assert CLAIM.exists()
    with contextlib.ExitStack() as stack:
        line = command_line(*ENDLESS, "--resume")
        jobs = [stack.enter_context(subprocess.Popen(line)) for _ in range(5)]
        for each in jobs:
            stack.callback(each.terminate)
        wait_until(lambda: sum(each.poll() is None for each in jobs) <= 1)
    assert sorted(each.returncode for each in jobs) == [2, 2, 2, 2, 75]
    windward("verify", "out.h5")


def test_a_claim_from_another_machine_holds_while_it_beats():
    with job(*ENDLESS, until=XDMF):
        beats = CLAIM.read_text()
        wait_until(lambda: CLAIM.read_text() != beats)
    move_claim_to_another_machine()
    silence = threading.Event()

    def beat():
        while not silence.wait(0.2):
            with CLAIM.open("a") as file:
                file.write("1")

    heart = threading.Thread(target=beat)
    heart.start()
    try:
        assert "another job" in refusal(*ENDLESS, "--resume")
    finally:
        silence.set()
        heart.join()
    assert "taking over" in windward(*ENDLESS, "--resume", "--max-steps", 1, code=75).stderr


def test_a_job_whose_claim_was_taken_writes_no_more():
    with job(*ENDLESS, until=XDMF, stderr=subprocess.PIPE, text=True) as first:
        first.send_signal(signal.SIGSTOP)
        time.sleep(1.1)
        move_claim_to_another_machine()
        before = contents()
        first.terminate()
        first.send_signal(signal.SIGCONT)
        assert "taken over" in first.communicate(timeout=30)[1]
    assert (first.returncode, contents()) == (3, before)


def test_overwrite_keeps_the_earlier_result_through_a_crash_and_a_kill():
    windward(*RUN)
    before = contents()
    refusal(*RUN, "--overwrite", "--halo-depth=1", code=3, **planted("crash:0"))
    assert contents() == before
    with job(*ENDLESS, "--overwrite", until="out.h5.partial"):
        time.sleep(0.2)
    assert before.items() <= contents().items()
    windward(*RUN, "--overwrite", *settings("time.steps=3"), ranks=2)
    assert sorted(contents()) == ["out.h5", "out.xdmf"]
    assert "up to step 3" in windward("verify", "out.h5").stdout
    assert XDMF.read_bytes() != before["out.xdmf"]


@pytest.mark.parametrize("ranks", [1, 2])
def test_overwrite_goes_on_in_place_from_its_first_checkpoint(ranks):
    windward(*RUN, "--max-steps", 3, code=75)
    other = (*RUN, *settings("velocity.x=0.2", "output.every=2", "checkpoint.every=5"))
    windward(*other, "--overwrite", "--max-steps", 12, code=75, ranks=ranks)
    assert report(*other, "--resume")["first_step"] == 12
    assert "11 snapshots" in windward("verify", "out.h5").stdout


def test_a_kill_between_the_checkpoint_and_the_replacement_loses_nothing():
    windward(*RUN, "-o", "earlier.h5", *settings("velocity.x=0.2"))
    windward(*RUN, "--max-steps", 3, code=75)
    os.rename("out.h5", "out.h5.partial")
    os.rename("earlier.h5", "out.h5")
    assert report(*RUN, "--resume")["first_step"] == 3


@pytest.mark.parametrize("owner", ["user", "twin"])
def test_an_xdmf_file_of_anothers_stays(owner):
    if owner == "twin":
        windward(*RUN, "-o", "out")
    else:
        XDMF.write_text("precious")
    before = XDMF.read_bytes()
    assert "out.xdmf is not this output's own" in windward(*RUN, "--overwrite").stderr
    assert XDMF.read_bytes() == before


@pytest.mark.parametrize("owner", ["text", "array", "result", "twin", "another run"])
def test_a_file_in_the_checkpoints_place_stays(owner):
    if owner == "text":
        CHECKPOINT.write_text("precious")
    elif owner == "array":
        h5py.File(CHECKPOINT, "w").close()
    elif owner == "result":
        windward(*RUN, "-o", CHECKPOINT)
    elif owner == "twin":
        windward(*RUN, "-o", "out", "--max-steps", 3, code=75)
    else:
        windward(*RUN)
        windward(*RUN, "-o", "other.h5", "--max-steps", 3, code=75)
        shutil.move("other.checkpoint.h5", CHECKPOINT)
    before = contents()
    for flags in ([], ["--overwrite"], ["--resume", *settings("time.steps=30")]):
        assert re.search("move it|is moved", refusal(*RUN, *flags))
    assert contents() == before


def test_overwrite_discards_its_own_damaged_checkpoint():
    windward(*RUN, "--max-steps", 3, code=75)
    os.truncate(CHECKPOINT, 3000)
    windward(*RUN, "--overwrite")
    assert not CHECKPOINT.exists()


def test_a_file_in_the_claims_place_stays():
    CLAIM.write_text("precious")
    assert "in the way" in refusal(*RUN)
    assert CLAIM.read_text() == "precious"


def test_rank_0_decides_how_to_resume():
    """The second rank's folder shares the claim, but lags behind by a checkpoint."""
    windward(*RUN, "--max-steps", 3, code=75)
    os.mkdir("lagging")
    shutil.copy(CHECKPOINT, "lagging")
    for name in ("out.h5", CLAIM):
        os.symlink(Path(name).resolve(), Path("lagging", name))
    windward(*RUN, "--resume", "--max-steps", 3, code=75)
    before = contents()
    script = (
        '[ "${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-$SLURM_PROCID}}" = 0 ] || cd lagging; exec "$@"'
    )
    line = [*LAUNCHER, "2", "sh", "-c", script, "sh", *command_line(*RUN, "--resume")]
    done = subprocess.run(line, capture_output=True, text=True, timeout=60, check=False)
    assert re.search("rank 1 on .* does not see out.checkpoint.h5", done.stderr)
    assert (done.returncode, contents()) == (3, before)
