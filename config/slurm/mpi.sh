#!/usr/bin/env bash
# Indexes a scan on several nodes, and queues itself again if the time runs out.
#
#   sbatch mpi.sh CONFIG [OPTIONS OF kikudex index]
#
# Take one task a node, or one for each GPU. `srun --mpi=list` shows what your cluster calls pmix.
#SBATCH --job-name=kikudex
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --mem-per-cpu=1200M
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" kikudex index "$@" --resume &
run=$!
trap 'warned=1; kill -USR1 $run' USR1
wait $run
code=$?
if [[ ${warned:-} ]]; then
  wait $run # The signal ended the first wait.
  code=$?
  # The first rank to stop ends the others, so the code need not be 75.
  ((code != 0)) && scontrol requeue "$SLURM_JOB_ID"
fi
exit $code
