#!/usr/bin/env bash
# A long run. Two minutes before each time limit it checkpoints, and queues itself again.
# Usage: submit --nodes=N --time=LIMIT long.sbatch DECK [OPTIONS...]
#SBATCH --job-name=windward-long --exclusive --mem=0
#SBATCH --nodes=1 --time=4:00:00 --signal=B:USR1@120
#SBATCH --requeue --open-mode=append

# shellcheck source=jobscripts/common.sh
. "${WINDWARD_JOBSCRIPTS:?submit this with jobscripts/submit}/common.sh"

windward 1 run --backend cuda --resume "$@" && code=0 || code=$?

# After SIGTERM the job has been cancelled, or Slurm requeues it itself.
if ((code == 75)) && [[ $caught != TERM ]]; then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$code"
