"""`check`. Speeds are given a wide tolerance, or a baseline that nothing can meet."""

import json
from pathlib import Path

import pytest
from harness import BACKEND, planted, refusal, report, windward


def check(*flags, backend="cpu", **options):
    return report("check", "--backend", backend, "--tolerance", "99%", *flags, **options)


def verdicts(result, key="devices"):
    return [entry["verdict"] for entry in result[key]]


@pytest.mark.any_backend
def test_good_devices_and_links_pass():
    result = check("--workers", 2, backend=BACKEND, ranks=3)
    assert set(verdicts(result)) == {"ok"}
    assert BACKEND == "cuda" or len(result["devices"]) == 6
    assert verdicts(result, "links").count("ok") >= 6
    for device in result["devices"]:
        assert device["host"] and device["memory_bytes_per_second"] > 0 < device["fma_per_second"]


def test_a_node_without_a_gpu_never_passes_on_its_cpus():
    for flags in ([], ["--backend", "auto"]):
        result = report("check", *flags, env={"CUDA_VISIBLE_DEVICES": ""}, code=1, ranks=2)
        assert verdicts(result) == ["missing"]
        assert result["devices"][0]["host"] in result["message"]
    result = report("check", "--expect-gpus", 3, env={"CUDA_VISIBLE_DEVICES": ""}, code=1)
    assert verdicts(result) == ["missing"] * 3


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [("cell", "wrong"), ("sum", "wrong"), ("crash", "unusable"), ("broken", "unusable")],
)
def test_one_bad_device_does_not_stop_the_others(fault, verdict):
    result = check("--workers", 2, ranks=2, code=1, **planted(f"{fault}:2"))
    assert verdicts(result) == ["ok", "ok", verdict, "ok"]
    assert "(rank 1, thread 0)" in result["message"]


def test_a_link_that_spoils_data_is_named():
    result = check("--workers", 1, ranks=2, code=1, **planted("link:0"))
    assert verdicts(result, "links") == ["ok", "wrong"]
    assert result["links"][1]["device"].startswith("rank 0 of")


def test_a_slow_device_is_named():
    result = check("--workers", 3, "--tolerance", 0.75, code=1, **planted("slow:1"))
    assert verdicts(result) == ["ok", "slow", "ok"]


def test_a_baseline_is_held_against_the_same_model():
    earlier = check("--workers", 1)
    Path("same.json").write_text(json.dumps(earlier))
    check("--workers", 1, "--baseline", "same.json")
    earlier["devices"][0]["fma_per_second"] *= 1e4
    Path("faster.json").write_text(json.dumps(earlier))
    assert "below the baseline" in check("--baseline", "faster.json", code=1)["message"]
    earlier["devices"][0]["model"] = "another"
    Path("other.json").write_text(json.dumps(earlier))
    line = ("check", "--backend=cpu", "--workers=1", "--baseline")
    assert "the baseline has no" in windward(*line, "other.json").stderr
    Path("bad.json").write_text("{}")
    assert "check --json" in refusal(*line, "bad.json")


@pytest.mark.any_backend
def test_the_burn_in_finds_a_fault_that_comes_late():
    flags = ("--workers", 1, "--duration", "2s")
    result = check(*flags, backend=BACKEND)
    burn_in = result["devices"][0]["burn_in"]
    assert burn_in["passes"] > 0 < burn_in["bytes"]
    assert result["seconds"]["total"] >= 2
    assert (burn_in["celsius"] is None) == (BACKEND == "cpu")
    assert "of burn-in" in check(*flags, backend=BACKEND, code=1, **planted("late:0"))["message"]
