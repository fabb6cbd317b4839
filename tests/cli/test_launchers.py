"""A world that is not the launcher's. tests/cluster has the cases that need a real Slurm."""

import os
import shutil
import subprocess

import pytest
from harness import LAUNCHER, command_line, refusal, report, windward, write_deck

OPEN_MPI = "Open MPI" in windward("devices", "--backend=cpu").stdout
RUN = ("run", "deck.toml", "--no-output", "--backend=cpu", "--workers=1")
HYDRA = {"PMI_RANK": "0", "PMI_SIZE": "4", "MPI_LOCALNRANKS": "2"}
SRUN = {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "8"}
# What `srun --mpi=pmix -n1` leaves behind.
ONE_TASK = {
    **SRUN,
    "SLURM_STEP_NUM_TASKS": "1",
    "PMIX_RANK": "0",
    "PMIX_NAMESPACE": "slurm.pmix.7.0",
}

pytestmark = pytest.mark.skipif(
    "SLURM_JOB_ID" in os.environ, reason="a real job's variables would mix with these"
)
open_mpi = pytest.mark.skipif(not OPEN_MPI, reason="needs Open MPI")


@pytest.fixture(autouse=True)
def deck(in_a_folder_of_its_own):
    write_deck()


@open_mpi
@pytest.mark.parametrize(
    ("env", "cause", "cure"),
    [
        (HYDRA, "mpiexec started 4 processes", "the mpirun or mpiexec of that MPI"),
        ({**ONE_TASK, **HYDRA}, "mpiexec started 4 processes", "the mpirun or mpiexec of that MPI"),
        (SRUN, "srun started 8 processes", "--mpi=pmix"),
        ({"MV2_COMM_WORLD_SIZE": "3"}, "MVAPICH's launcher started 3", "the mpirun or mpiexec"),
    ],
)
def test_a_lone_rank_of_many_processes_is_refused(env, cause, cure):
    message = refusal(*RUN, env=env)
    for part in (cause, "a world of 1 rank:", "Open MPI v", cure, "WINDWARD_MPI=0"):
        assert part in message
    assert report(*RUN, env={**env, "WINDWARD_MPI": "0"})["ranks"] == 1


def test_the_other_mpis_real_launcher_is_refused():
    other = shutil.which("mpiexec.hydra" if OPEN_MPI else "mpirun.openmpi")
    if not other:
        pytest.skip("needs the launcher of a second MPI")
    for command in (RUN, ("check", "--backend=cpu")):
        line = [other, "-n", "2", *command_line(*command)]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
        if "unsupported PMI version" in done.stderr:  # MPICH 5 refuses by itself
            assert done.returncode != 0 and not done.stdout
            continue
        assert (done.returncode, done.stdout) == (2, "")
        assert "started 2 processes, but this one is in a world of 1 rank" in done.stderr


@open_mpi
def test_a_world_of_the_wrong_size_is_refused_once():
    line = [*LAUNCHER, "2", "env", "OMPI_COMM_WORLD_SIZE=4", *command_line(*RUN)]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr.count("started 4 processes, but this one is in a world of 2 ranks") == 1


@open_mpi
def test_help_and_the_version_need_no_world():
    assert "reduce" in windward("--help", env=HYDRA).stdout
    assert windward("--version", env=SRUN).stdout == windward("--version").stdout


@pytest.mark.parametrize(
    "env", [ONE_TASK, {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "8", "SLURM_PROCID": "0"}]
)
def test_a_lone_task_and_an_allocation_are_no_launch(env):
    assert report(*RUN, env=env)["ranks"] == 1


def test_the_innermost_launcher_counts():
    line = [*LAUNCHER, "2", "env", *map("=".join, SRUN.items()), *command_line(*RUN)]
    assert "2 ranks" in subprocess.check_output(line, text=True)
