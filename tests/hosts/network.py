"""Jobs on the hosts of `on-hosts`, and faults for their network."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

from harness import BIN

LOGIN = os.environ.get("WINDWARD_HOSTS")
HOSTS = ["n1", "n2", "n3", "n4"]


def start(hosts, *args, program="windward", env=None):
    """A rank for each time that a host is named."""
    hosts = hosts.split()
    places = ",".join(f"{host}:{hosts.count(host)}" for host in dict.fromkeys(hosts))
    settings = [f"{name}={value}" for name, value in (env or {}).items()]
    line = ["mpirun", "--host", places, "env", *settings, BIN / program, *args]
    return subprocess.Popen(
        [*map(str, line), "--backend=cpu", "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(job, code=0):
    output, errors = job.communicate(timeout=120)
    assert job.returncode == code, output + errors
    return json.loads(output)


def report(hosts, *args, code=0, **options):
    return finish(start(hosts, *args, **options), code)


def on(host, command, check=True):
    line = [LOGIN, "--login", host, command] if host else ["sh", "-c", command]
    subprocess.run(line, check=check, capture_output=True)


def slow(host, megabits):
    """Both ways."""
    for where, cable in ((None, host), (host, "eth0")):
        on(where, f"tc qdisc replace dev {cable} root tbf rate {megabits}mbit burst 32k limit 2m")


def cut(host):
    on(None, f"ip link set {host} down")


def block(host, protocol):
    """Drops one protocol between a host and the others, but not the login host."""
    on(host, f"ip rule add ipproto {protocol} to 10.41.0.0/29 blackhole")


def mend():
    on(None, "echo 15 >/proc/sys/net/ipv4/tcp_retries2")
    for process in Path("/proc").glob("[0-9]*"):  # of this private machine
        with contextlib.suppress(OSError):
            if (process / "comm").read_text().startswith(("windward", "orted", "prted", "mpirun")):
                os.kill(int(process.name), signal.SIGKILL)
    for host in HOSTS:
        on(None, f"ip link set {host} up; tc qdisc delete dev {host} root", check=False)
        on(host, "tc qdisc delete dev eth0 root; ip rule delete blackhole", check=False)
    for host in (None, *HOSTS):
        on(host, "ip neighbour flush all nud all")
