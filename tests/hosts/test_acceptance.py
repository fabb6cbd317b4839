"""`check` across hosts. They share a few cores, so speeds are given a wide tolerance."""

import json
import os
import signal
import time
from pathlib import Path

import network
import pytest
from harness import planted, rank_process
from network import finish, report, start

CHECK = ("check", "--workers=1", "--tolerance=90%")


def bad_nodes(result):
    return {node["host"]: node["verdict"] for node in result["nodes"] if node["verdict"] != "ok"}


def bad_links(result):
    return [link for link in result["links"] if link["verdict"] != "ok"]


def start_burn_in(*flags):
    job = start("n1 n2 n3", "check", "--workers=1", "--tolerance=99%", *flags)
    while "burn-in" not in (line := job.stderr.readline()):
        assert line
    return job


def test_sound_nodes_pass_and_two_slow_ones_are_both_suspect_against_them():
    result = report("n1 n1 n2 n3", *CHECK, "--all-pairs", "--expect-nodes=3")
    assert [node["host"] for node in result["nodes"]] == ["n1", "n2", "n3"]
    assert len({(link["from_host"], link["to_host"]) for link in result["links"]}) == 7
    Path("good.json").write_text(json.dumps(result))
    network.slow("n2", 250)
    result = report("n1 n2", *CHECK, "--baseline=good.json", code=1)
    assert bad_nodes(result) == {"n1": "suspect", "n2": "suspect"}


@pytest.mark.parametrize(("hosts", "slow"), [("n1 n2 n3", ["n2"]), ("n1 n2 n3 n4", ["n1", "n3"])])
def test_slow_links_are_traced_to_their_nodes_even_if_they_are_most(hosts, slow):
    for host in slow:
        network.slow(host, 250)
    result = report(hosts, *CHECK, code=1)
    assert bad_nodes(result) == dict.fromkeys(slow, "slow")
    assert len(bad_links(result)) > len(result["links"]) / 2
    assert {host for link in bad_links(result) for host in link["host"].split(",")} == set(slow)


def test_spoilt_messages_are_traced_to_their_node():
    result = report("n1 n2 n3", *CHECK, code=1, **planted("link:2"))
    assert bad_nodes(result) == {"n3": "wrong"}
    assert {link["host"] for link in bad_links(result)} == {"n3"}


def test_a_node_that_freezes_for_a_while_fails_the_burn_in():
    job = start_burn_in("--duration=5")
    os.kill(rank_process(1), signal.SIGSTOP)
    time.sleep(2)
    os.kill(rank_process(1), signal.SIGCONT)
    result = finish(job, 1)
    assert bad_nodes(result) == {"n2": "slow"}
    assert all(link["sustained_bytes_per_second"] > 0 for link in result["links"])


def test_a_node_that_stays_frozen_is_hung_and_the_others_are_reported():
    job = start_burn_in("--duration=1h", "--timeout=2")
    os.kill(rank_process(0), signal.SIGSTOP)
    result = finish(job, 1)
    assert bad_nodes(result) == {"n1": "hung"}
    assert [device["verdict"] for device in result["devices"]] == ["hung", "ok", "ok"]
