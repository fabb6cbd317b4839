#!/usr/bin/env bash
# One node: a thread for each GPU.
# Usage: submit node.sbatch DECK [OPTIONS...]
#SBATCH --job-name=windward-node --exclusive --mem=0
#SBATCH --nodes=1 --time=0:30:00 --signal=B:USR1@120

# shellcheck source=jobscripts/common.sh
. "${WINDWARD_JOBSCRIPTS:?submit this with jobscripts/submit}/common.sh"

windward 1 run --backend cuda "$@"
