# shellcheck shell=bash
# What every job script starts with.

# shellcheck source=jobscripts/site.sh
. "$WINDWARD_JOBSCRIPTS/site.sh"
read -ra modules <<<"$WINDWARD_MODULES"
((${#modules[@]} == 0)) || module load "${modules[@]}" || exit 3
set -euo pipefail

for program in "$WINDWARD_BUILD/bin/windward" "$WINDWARD_JOBSCRIPTS/../../../bin/windward"; do
  [[ -n $WINDWARD || ! -x $program ]] || WINDWARD=$program
done
: "${WINDWARD:=windward}"

# set_launch NODES RANKS_PER_NODE: fills the array `launch` with the command that starts the program.
# Each rank gets its share of a node's cores, and sees all its GPUs, which the ranks divide.
# shellcheck disable=SC2034  # the scripts use it
set_launch() {
  local nodes=$1 each=$2
  if [[ $WINDWARD_LAUNCHER == mpirun ]]; then
    # If mpirun looks for OpenCL devices and finds PoCL, it no longer passes SIGUSR1 on.
    export HWLOC_COMPONENTS=${HWLOC_COMPONENTS--opencl}
    launch=(mpirun -n $((nodes * each)) --map-by "ppr:$each:node" --bind-to none "$WINDWARD")
  else
    # srun inherits no --cpus-per-task from sbatch.
    launch=(srun --mpi="$WINDWARD_SRUN_MPI" --nodes="$nodes" --ntasks=$((nodes * each))
      --ntasks-per-node="$each" --cpus-per-task=$((SLURM_CPUS_ON_NODE / each)) "$WINDWARD")
  fi
}

# windward RANKS_PER_NODE ARGUMENTS...: runs the program on all the job's nodes.
windward() {
  set_launch "$SLURM_JOB_NUM_NODES" "$1"
  "${launch[@]}" "${@:2}"
}
