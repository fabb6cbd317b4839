#!/usr/bin/env bash
# A long run. Two minutes before each time limit it checkpoints, and queues itself again.
# Usage: submit --nodes=N --time=LIMIT long.sbatch DECK [OPTIONS...]
#SBATCH --job-name=windward-long --exclusive
#SBATCH --nodes=1 --time=4:00:00
#SBATCH --signal=B:USR1@120 --requeue --open-mode=append

# shellcheck source=jobscripts/common.sh
. "${WINDWARD_JOBSCRIPTS:?submit this with jobscripts/submit}/common.sh"

set_launch "$SLURM_JOB_NUM_NODES" 1
"${launch[@]}" run --backend cuda --resume "$@" &
launcher=$!

# The signal reaches only this shell, and cuts its wait short.
trap 'signalled=true; kill -USR1 $launcher' USR1
signalled=true
while $signalled; do
  signalled=false
  wait $launcher && code=0 || code=$?
done

if ((code == 75)); then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$code"
