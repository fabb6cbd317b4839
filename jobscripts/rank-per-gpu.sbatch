#!/usr/bin/env bash
# Many nodes: a rank for each GPU.
# Usage: submit --nodes=N rank-per-gpu.sbatch DECK [OPTIONS...]
#SBATCH --job-name=windward-rank-per-gpu --exclusive --mem=0
#SBATCH --nodes=2 --time=0:30:00 --signal=B:USR1@120

# shellcheck source=jobscripts/common.sh
. "${WINDWARD_JOBSCRIPTS:?submit this with jobscripts/submit}/common.sh"

windward "$WINDWARD_GPUS_PER_NODE" run --backend cuda "$@"
