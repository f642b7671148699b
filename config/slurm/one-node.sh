#!/usr/bin/env bash
# Indexes a scan on one node, and queues itself again if the time runs out.
#
#   sbatch one-node.sh CONFIG [OPTIONS OF kikudex index]
#
# With SHARDS=N, a task of a job array indexes its shard. For a GPU, add --gpus=1.
#SBATCH --job-name=kikudex
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=16
#SBATCH --mem-per-cpu=1200M
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

kikudex index "$@" --resume ${SHARDS:+"--shard=$SLURM_ARRAY_TASK_ID/$SHARDS"} &
run=$!
trap 'warned=1; kill -USR1 $run' USR1
wait $run
code=$?
if [[ ${warned:-} ]]; then
  wait $run # The signal ended the first wait.
  code=$?
  ((code == 75)) && scontrol requeue "$SLURM_JOB_ID"
fi
exit $code
