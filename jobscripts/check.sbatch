#!/usr/bin/env bash
# Checks every GPU and link of the nodes that it gets; for a whole partition, ask for all its
# nodes. It exits 1 if any is wrong, slow, unusable, missing or hung.
# Usage: submit --nodes="$(sinfo -h -p PARTITION -t idle,alloc,mix -o %D)" check.sbatch [OPTIONS...]
#SBATCH --job-name=windward-check --exclusive --mem=0
#SBATCH --nodes=1 --time=0:20:00 --signal=B:USR1@120

# shellcheck source=jobscripts/common.sh
. "${WINDWARD_JOBSCRIPTS:?submit this with jobscripts/submit}/common.sh"

windward 1 check --expect-gpus "$WINDWARD_GPUS_PER_NODE" "$@"
