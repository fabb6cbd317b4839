#!/usr/bin/env bash
# Scaling from one node to all the job's, doubling. `strong` keeps the grid, and `weak` gives
# each node that much. The reports, a table and a plot go in the folder strong-JOB or weak-JOB.
# Each point is run once to warm up, and then WINDWARD_REPEATS times: by default, 3.
# Usage: submit --nodes=N scaling.sbatch strong|weak CELLS [OPTIONS...]
#SBATCH --job-name=windward-scaling --exclusive --mem=0
#SBATCH --nodes=4 --time=0:30:00 --signal=B:USR1@120

# shellcheck source=jobscripts/common.sh
. "${WINDWARD_JOBSCRIPTS:?submit this with jobscripts/submit}/common.sh"

kind=${1:-} side=${2:-}
if [[ ! $kind =~ ^(strong|weak)$ || ! $side =~ ^[0-9]+$ ]]; then
  echo "give strong or weak, and the cells along a side, such as: strong 32768" >&2
  exit 2
fi
folder=$kind-$SLURM_JOB_ID
mkdir -p "$folder"
code=0

for ((nodes = 1; ; nodes = 2 * nodes > SLURM_JOB_NUM_NODES ? SLURM_JOB_NUM_NODES : 2 * nodes)); do
  [[ $kind == weak ]] && height=$nodes || height=1
  for ((repeat = 0; repeat <= ${WINDWARD_REPEATS:-3}; ++repeat)); do
    case $repeat in
      0) report=/dev/null ;;
      1) report=$folder/$nodes.json ;;
      *) report=$folder/$nodes-$repeat.json ;;
    esac
    windward_on $nodes 1 run "$WINDWARD_JOBSCRIPTS/../inputs/scaling.toml" --backend cuda --json \
      --no-output --set "grid.cells=[$side,$((side * height))]" --set "grid.upper=[1,$height]" "${@:3}" \
      >"$report" || code=$?
    # When time runs out, the runs that were finished still make a table.
    if ((code == 75)); then
      ((repeat == 0)) || rm "$report"
      break 2
    fi
    ((code == 0)) || exit "$code"
  done
  ((nodes < SLURM_JOB_NUM_NODES)) || break
done
[[ -e $folder/1.json ]] || exit "$code"
"$WINDWARD_PYTHON" "$WINDWARD_JOBSCRIPTS/scaling.py" "$folder"/*.json --plot "$folder/scaling.png" | tee "$folder/scaling.txt"
exit "$code"
