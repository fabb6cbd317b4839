#!/usr/bin/env bash
# One node: a thread for each GPU.
# Usage: submit node.sbatch DECK [OPTIONS...]
#SBATCH --job-name=windward-node --exclusive
#SBATCH --nodes=1 --time=0:30:00

# shellcheck source=jobscripts/common.sh
. "${WINDWARD_JOBSCRIPTS:?submit this with jobscripts/submit}/common.sh"

windward 1 run --backend cuda "$@"
