#!/usr/bin/env bash
# No GPUs: a rank on each node, with a thread for each core.
# Usage: submit --nodes=N cpu.sbatch DECK [OPTIONS...]
#SBATCH --job-name=windward-cpu --exclusive --mem=0
#SBATCH --nodes=1 --time=1:00:00 --signal=B:USR1@120

# shellcheck source=jobscripts/common.sh
. "${WINDWARD_JOBSCRIPTS:?submit this with jobscripts/submit}/common.sh"

windward 1 run --backend cpu "$@"
