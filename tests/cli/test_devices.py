"""`devices`, the choice of GPUs, and the placing of threads."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    INPUTS,
    LAUNCHER,
    as_gpus,
    command_line,
    planted,
    refusal,
    report,
    run,
    settings,
    windward,
    write_deck,
)

HIDDEN = {"CUDA_VISIBLE_DEVICES": ""}
CORES = sorted(os.sched_getaffinity(0))
several_cores = pytest.mark.skipif(len(CORES) < 2, reason="needs two cores")


def on_gpus(test):
    return pytest.mark.any_backend(pytest.mark.gpu_only(test))


@pytest.mark.any_backend
@pytest.mark.parametrize("ranks", [1, 2])
def test_without_a_gpu_it_shows_the_cpu_and_why(ranks):
    result = report("devices", env=HIDDEN, ranks=ranks)
    assert (result["status"], result["gpus"], len(result["nodes"])) == ("ok", [], 1)
    text = windward("devices", env=HIDDEN).stdout
    node = result["nodes"][0]
    for part in (
        node["cpu"],
        node["reason"],
        result["versions"]["mpi"],
        result["versions"]["hdf5"],
    ):
        assert part and part in text


@pytest.mark.parametrize(
    "requirement",
    [
        "--devices 0",
        "--name H100",
        "--min-memory 16GiB",
        "--min-cc 8.0",
        "--best 1",
        "--expect-gpus 1",
    ],
)
def test_a_requirement_never_falls_back_on_the_cpu(requirement):
    for command in (
        ["devices"],
        ["run", write_deck()],
        ["reduce", INPUTS / "products.toml"],
        ["bench"],
    ):
        assert report(*command, *requirement.split(), env=HIDDEN, code=3)["status"] == "error"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--devices first", "ordinals or UUIDs"),
        ("--min-memory lots", "such as 16GiB"),
        ("--min-memory 16GiBs", "such as 16GiB"),
        ("--min-cc 80", "such as 8.0"),
        ("--best 0", "from 1"),
        ("--best 1 --backend cpu", "uses no GPU"),
    ],
)
def test_bad_requirements(options, expected):
    assert expected in refusal("devices", *options.split())


@several_cores
def test_a_rank_with_too_few_cores_is_warned_of():
    line = ("run", write_deck(), "--no-output", "--backend=cpu", "--workers", 2)
    bound = windward(*line, preexec_fn=lambda: os.sched_setaffinity(0, CORES[:1]))
    open_mpi = "Open MPI" in report("devices")["versions"]["mpi"]
    assert ("--map-by ppr:1:node --bind-to none" if open_mpi else "-ppn 1") in bound.stderr
    assert "bound" not in windward(*line).stderr


@several_cores
@pytest.mark.skipif(Path(LAUNCHER[0]).name not in ("mpirun", "mpiexec"), reason="needs mpirun")
def test_mpiruns_own_binding_is_warned_of():
    if "Open MPI" not in report("devices")["versions"]["mpi"]:
        pytest.skip("only Open MPI binds unasked")
    line = [
        *LAUNCHER,
        "1",
        "--bind-to",
        "core",
        *command_line("run", write_deck(), "--backend=cpu"),
    ]
    assert (
        "--bind-to none" in subprocess.run(line, capture_output=True, text=True, check=True).stderr
    )


@several_cores
def test_cpu_workers_get_a_core_each():
    line = command_line(
        "run",
        write_deck(),
        "--no-output",
        "--backend=cpu",
        "--timeout=0",
        *settings("time.steps=1e12"),
    )
    with subprocess.Popen(line) as process:
        for _ in range(200):
            time.sleep(0.05)
            places = [os.sched_getaffinity(int(t)) for t in os.listdir(f"/proc/{process.pid}/task")]
            if sorted(map(sorted, places)) == [[core] for core in CORES]:
                break
        process.kill()
    assert sorted(map(sorted, places)) == [[core] for core in CORES]


@several_cores
def test_cpu_ranks_divide_the_cores():
    assert report("run", write_deck(), "--backend=cpu", ranks=2)["workers"] == len(CORES)


def test_a_device_that_cannot_be_claimed_is_named():
    message = refusal("run", write_deck(), "--workers", 1, ranks=2, code=3, **planted("broken:1"))
    assert "rank 1, thread 0 is unusable: the planted breakage" in message


@on_gpus
def test_the_table_agrees_with_nvidia_smi():
    gpu = report("devices")["gpus"][0]
    fields = "name,pci.bus_id,compute_cap,memory.total,memory.free,clocks.max.sm,driver_version"
    line = [
        "nvidia-smi",
        "-i",
        gpu["uuid"],
        f"--query-gpu={fields}",
        "--format=csv,noheader,nounits",
    ]
    name, pci, capability, total, free, clock, driver = (
        subprocess.check_output(line, text=True).strip().split(", ")
    )
    assert (gpu["name"], gpu["compute_capability"]) == (name, capability)
    assert pci.lower().endswith(gpu["pci_address"])
    assert gpu["total_bytes"] / 2**20 == pytest.approx(float(total), rel=0.05)
    assert gpu["free_bytes"] / 2**20 == pytest.approx(float(free), rel=0.05)
    assert gpu["clock_hertz"] / 1e6 == pytest.approx(float(clock), rel=0.25)
    assert gpu["fp32_flops"] == 2 * gpu["cores"] * gpu["clock_hertz"]
    assert report("devices")["versions"]["driver"] == driver


@on_gpus
def test_a_card_may_be_named_by_uuid():
    uuid = report("devices")["gpus"][0]["uuid"]
    assert run(env={"CUDA_VISIBLE_DEVICES": uuid})["tiles"][0]["device"] == uuid
    assert run(flags=["--devices", uuid[:12]])["tiles"][0]["device"] == uuid


@on_gpus
def test_each_card_that_is_passed_over_has_its_reason():
    message = refusal(
        "run", write_deck(), "--devices", 1, "--min-memory", "9TiB", code=3, **as_gpus(2)
    )
    assert "not in --devices; GPU 1" in message
    assert "less than --min-memory" in message
    assert "names 5" in refusal("run", "deck.toml", "--devices", "0,5", code=3, **as_gpus(2))


@on_gpus
def test_ranks_divide_the_cards_as_the_table_says():
    table = report("devices", ranks=3, **as_gpus(8))["gpus"]
    claims = {(c["rank"], c["thread"]): gpu["uuid"] for gpu in table for c in gpu["claimed_by"]}
    tiles = run(ranks=3, **as_gpus(8))["tiles"]
    assert claims == {(tile["rank"], tile["thread"]): tile["device"] for tile in tiles}
    assert len(set(claims.values())) == len(claims) == 8
    assert {gpu["load_percent"] for gpu in table} == {None}, "NVML does not know these cards"
    assert "3 workers share 2 GPUs" in windward("run", "deck.toml", ranks=3, **as_gpus(2)).stderr


@on_gpus
def test_no_card_is_touched_that_was_not_chosen():
    report("devices", **as_gpus(4, chosen=9))
    for command in (["run", write_deck()], ["reduce", INPUTS / "products.toml"]):
        report(*command, "--devices", "1,3", "--workers", 3, **as_gpus(4, chosen=13))
    report("check", "--devices", "1,3", "--tolerance", 90, **as_gpus(4, chosen=13))
    wrong = windward("run", "deck.toml", "--no-output", code=99, **as_gpus(4, chosen=13))
    assert "was touched, but not chosen" in wrong.stderr


@on_gpus
@pytest.mark.parametrize("fault", ["forget", "stray"])
def test_a_missing_cuda_set_device_is_caught(fault):
    done = windward("run", write_deck(), code=99, **as_gpus(2, **{fault: 1}))
    assert "of GPU 1 was used while GPU 0 was current" in done.stderr


@on_gpus
@pytest.mark.parametrize("peers", [0, 1])
def test_check_tries_every_pair_of_cards(peers):
    result = report("check", "--tolerance", 90, **as_gpus(3, peers=peers))
    assert (len(result["devices"]), len(result["links"])) == (3, 6)
    assert all(("peer copy" in link["model"]) == peers for link in result["links"])


@on_gpus
@pytest.mark.parametrize(
    ("fault", "verdict"), [("cell", "wrong"), ("link", "wrong"), ("slow", "slow")]
)
def test_check_names_the_bad_card(fault, verdict):
    options = as_gpus(3)
    options["env"]["WINDWARD_FAULT"] = f"{fault}:1"
    result = report("check", "--expect-gpus", 4, "--tolerance", 30, code=1, **options)
    assert [device["verdict"] for device in result["devices"]] == ["ok", verdict, "ok", "missing"]
    bad = result["devices"][1]
    assert f"{bad['device']} on {bad['host']} is {verdict}" in result["message"]
