#!/bin/bash
# A scaling study: stowage-bench on 1, 2, 4, ... and all of the job's nodes. From the checkout:
#
#   sbatch --nodes=8 slurm/scaling.sbatch ghost-large redistribute commit
#
# The arguments are stowage-bench's. Each line of scaling-JOB.jsonl is a case, a rival and a number
# of ranks. The cases keep their sizes, so this is strong scaling.
#
#SBATCH --job-name=scaling
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
# Other jobs on the nodes would spoil the times.
#SBATCH --exclusive
#SBATCH --time=1:00:00
#SBATCH --output=scaling-%j.log
set -eu

# Load the modules that you built with here. An installed Stowage needs only its bin/ on the PATH.
PATH=${STOWAGE_BIN:-$PWD/build/bin}:$PATH

all=$SLURM_JOB_NUM_NODES
for ((nodes = 1; ; nodes = 2 * nodes < all ? 2 * nodes : all)); do
    stowage-run --launcher srun --max-restarts 0 --max-relaunches 0 --with --nodes=$nodes \
        --with --ntasks=$((nodes * SLURM_NTASKS_PER_NODE)) \
        stowage-bench --json "$@" >>"scaling-$SLURM_JOB_ID.jsonl"
    ((nodes < all)) || break
done
