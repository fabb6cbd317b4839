"""Energy, from a stand-in for NVML whose counter rises at 300 W."""

import pytest
from harness import BACKEND, INPUTS, report, run, with_nvml

STOPPED = 75
ENDLESS = ("grid.cells=[300, 200]", "time.steps=1000000000000")


def run_for(seconds, *flags, **options):
    """Steps for at least so long, however slowly the job starts."""
    for more in (0.7, 3, 10, 30):
        limit = ("--max-time", seconds + more, "--verify", "sampled")
        result = run(*ENDLESS, flags=(*limit, *flags), code=STOPPED, **options)
        if result["seconds"]["stepping"] >= seconds:
            break
    return result


def test_a_device_that_workers_and_ranks_share_counts_once():
    result = run_for(2, "--workers", 2, ranks=2, env=with_nvml())
    energy, seconds = result["energy"], result["seconds"]["stepping"]
    assert energy["watts"] == pytest.approx(300, rel=0.25)
    assert energy["joules"] == pytest.approx(energy["watts"] * seconds)
    assert energy["updates_per_joule"] * energy["joules"] == pytest.approx(60_000 * result["steps"])
    assert "energy_reason" not in result


def test_a_short_run_does_not_look_at_the_counter():
    result = run(env=with_nvml(watts=-1))
    assert result["energy"] is None
    assert "too short" in result["energy_reason"]


def test_a_device_without_a_counter_is_named():
    result = run_for(0.15, env=with_nvml(watts=-1))
    assert result["energy"] is None
    assert f"no energy counter for cpu of {result['tiles'][0]['host']}" in result["energy_reason"]


@pytest.mark.any_backend
@pytest.mark.gpu_only
def test_a_real_card_gives_a_likely_power():
    line = ("run", INPUTS / "scaling.toml", "--set", ENDLESS[1], "--max-time", 4)
    result = report(*line, "--backend", BACKEND, code=STOPPED)
    if "no energy counter" in result.get("energy_reason", ""):
        pytest.skip(result["energy_reason"])
    assert 15 < result["energy"]["watts"] / result["workers"] < 2500


def test_nodes_are_counted_by_their_names():
    assert run(ranks=2)["nodes"] == 1
    assert report("reduce", INPUTS / "products.toml", "--no-output")["nodes"] == 1


def test_bench_reports_what_fusing_saves():
    line = ("bench", "--case", "oblique", "--cells", 256, "--repeats", 1, "--workers", 1)
    result = report(*line, "--backend", "cpu", env=with_nvml())
    (case,) = result["advection"]
    fused, plain = case["energy"], case["baseline_energy"]
    assert [fused["watts"], plain["watts"]] == pytest.approx([300, 300], rel=0.25)
    assert 1 - case["energy_saved"] == pytest.approx(
        plain["updates_per_joule"] / fused["updates_per_joule"]
    )
    assert result["energy"] == pytest.approx(fused)
