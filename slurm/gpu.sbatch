#!/bin/bash
# heat.sbatch on GPUs. From the checkout, after building:
#
#   sbatch slurm/gpu.sbatch --size 1024,1024,1024 --steps 1000000 --shelf run.shelf --async
#
#SBATCH --job-name=heat-gpu
#SBATCH --nodes=1-2
# A rank for each GPU, with its share of the cores. Every rank sees all the node's GPUs, and Stowage
# gives each the nearest; --gpus-per-task works too. Many sites also need a --partition.
#SBATCH --gpus-per-node=4
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=heat-gpu-%j.log

# Load the modules that you built with here. An installed Stowage needs only its bin/ on the PATH.
PATH=${STOWAGE_BIN:-$PWD/build/bin}:$PATH

# Since Slurm 22.05, srun does not take this from the job.
export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK

# Logs which rank gets which GPU, and flags a rank that is far from its own.
stowage-run stowage topo

exec stowage-run stowage-heat --devices "$@"
