#!/usr/bin/env bash
# The regression tests of the build in WINDWARD_BUILD, on one node.
# Usage: submit regression.sbatch [CTEST OPTIONS...]
#SBATCH --job-name=windward-regression --exclusive --mem=0
#SBATCH --nodes=1 --time=0:30:00

# shellcheck source=jobscripts/common.sh
. "${WINDWARD_JOBSCRIPTS:?submit this with jobscripts/submit}/common.sh"

trap - USR1 TERM # tests have nothing to save
if [[ $WINDWARD_LAUNCHER == srun ]]; then
  export WINDWARD_TEST_LAUNCHER="srun --mpi=$WINDWARD_SRUN_MPI --overcommit -n"
fi
ctest --test-dir "$WINDWARD_BUILD" --output-on-failure --no-tests=error --label-regex regression "$@"
