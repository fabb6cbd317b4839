"""Work that goes on beside the stepping: snapshots, and halos."""

import re
import resource

import h5py
import numpy as np
import pytest
from harness import BACKEND, datasets, planted, refusal, report, run, settings, windward, write_deck

ON, OFF = "--overlap-output", "--no-overlap-output"
# Two slabs, and a step that is over long before a snapshot is.
BUSY = ("grid.cells=[1201,907]", "initial.q=x + y*y", "time.steps=12", "output.every=2")


@pytest.mark.any_backend
@pytest.mark.parametrize(("ranks", "workers"), [(1, 1), (1, 3), (3, 2)])
def test_snapshots_in_the_background_are_the_same(ranks, workers):
    plain = run(*BUSY, flags=[OFF])
    expected = datasets()
    # With two passes between snapshots, the second overwrites the array that held the first.
    result = run(*BUSY, flags=[ON, "--workers", workers, "--steps-per-pass", 1], ranks=ranks)
    assert datasets() == expected
    assert (result["mass"], result["verify"]) == (plain["mass"], plain["verify"])
    assert result["overlap_output"]["on"]
    assert result["overlap_output"]["seconds"] > 0
    assert plain["overlap_output"] == {"on": False, "seconds": 0}


@pytest.mark.any_backend
def test_workers_without_cells_have_nothing_to_copy():
    run("grid.cells=[2,1]", "output.every=3", flags=[ON, "--workers", 3], ranks=2)
    windward("verify", "out.h5")


@pytest.mark.any_backend
@pytest.mark.parametrize("ranks", [1, 2])
def test_it_is_the_default_for_one_rank_on_gpus(ranks):
    assert run(ranks=ranks)["overlap_output"]["on"] == (BACKEND == "cuda" and ranks == 1)
    timed = report("run", write_deck(), "--no-output", "--backend", BACKEND, ranks=ranks)
    assert not timed["overlap_output"]["on"]


def test_the_plan_counts_the_copy():
    on, off = (run(*BUSY, flags=[flag, "--dry-run", "--workers", 1]) for flag in (ON, OFF))
    assert on["tiles"][0]["bytes"] - off["tiles"][0]["bytes"] == 8 * 1201 * 907


@pytest.mark.any_backend
def test_it_is_done_without_where_only_the_solver_fits():
    def line(side):
        flags = (
            ON,
            "--dry-run",
            "--no-output",
            "--verify=off",
            "--workers=1",
            f"--backend={BACKEND}",
        )
        return (
            "run",
            write_deck(),
            *flags,
            *settings(f"grid.cells=[{side},{side}]", "initial.q=1"),
        )

    free = re.search(r"has ([\d.]+) ([MGT])iB free", refusal(*line(3e6), code=3))
    cells = float(free[1]) * 1024 ** "BKMGT".index(free[2]) / 8
    assert not report(*line(int((cells / 2.6) ** 0.5)))["overlap_output"]["on"]


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_verifier_reads_winds_while_a_snapshot_is_written(ranks):
    with h5py.File("winds.h5", "w") as file:
        wind = np.random.default_rng(3).uniform(-1, 1, (907, 1201))
        file.create_dataset("u", data=wind, chunks=(64, 64), compression="gzip")
    winds = "velocity.x={file='winds.h5',dataset='u'}"
    result = run(*BUSY, winds, flags=[ON, "--verify=sampled", "--halo-depth", 2], ranks=ranks)
    assert result["verify"]["compared"] > 0
    windward("verify", "out.h5")


def test_what_a_snapshot_finds_in_the_background_fails_the_run():
    result = run("output.every=1", flags=[ON, "--verify=sampled"], code=1, **planted("leak:0"))
    assert "by step 1," in result["message"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_full_disk_ends_the_run_before_its_next_snapshot(ranks):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (21_000_000, 21_000_000))

    deck = settings("grid.cells=[2000,2000]", "initial.q=1", "time.steps=1e12")
    deck += settings("checkpoint.every=1e11")  # or the limit would refuse the run at its start
    assert "disk" in refusal("run", write_deck(), ON, *deck, ranks=ranks, code=3, preexec_fn=limit)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_crash_does_not_wait_for_the_background(ranks):
    line = ("run", write_deck(), ON, "--workers", 1, *settings(*BUSY, "output.every=1"))
    fault = planted(f"crash:{ranks - 1}")
    assert refusal(*line, code=3, ranks=ranks, **fault) == "the planted crash"


def test_the_two_flags_are_refused_together():
    assert "not both" in refusal("run", write_deck(), ON, OFF)


@pytest.mark.any_backend
@pytest.mark.gpu_only
@pytest.mark.parametrize("flow", ["{x=0.61,y=-0.37}", "{x='y-0.4',y='x-0.7'}"])
def test_large_tiles_of_one_rank_advance_while_their_halos_travel(flow):
    wide = ("grid.cells=[20011,509]", f"velocity={flow}", "time.steps=203")
    assert run(*wide, flags=["--workers", 3, "--split", "3,1"])["digest"] == run(*wide)["digest"]
