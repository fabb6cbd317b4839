#!/usr/bin/env bash
# Many nodes: a rank on each, with a thread for each GPU.
# Usage: submit --nodes=N nodes.sbatch DECK [OPTIONS...]
#SBATCH --job-name=windward-nodes --exclusive --mem=0
#SBATCH --nodes=2 --time=0:30:00 --signal=B:USR1@120

# shellcheck source=jobscripts/common.sh
. "${WINDWARD_JOBSCRIPTS:?submit this with jobscripts/submit}/common.sh"

windward 1 run --backend cuda "$@"
