#!/bin/bash
# heat.sbatch on GPUs. From the checkout, after building:
#
#   sbatch slurm/gpu.sbatch --size 1024,1024,1024 --steps 1000000 --shelf run.shelf --async
#
#SBATCH --job-name=heat-gpu
#SBATCH --nodes=1-2
# Many sites also need a --partition.
#SBATCH --gpus-per-node=4
#SBATCH --mincpus=32
#SBATCH --time=1:00:00
#SBATCH --requeue
# When a node dies the job keeps the others, and the wrapper launches again on those.
#SBATCH --no-kill
#SBATCH --open-mode=append
#SBATCH --output=heat-gpu-%j.log

# A signal that comes before the wrapper runs would otherwise end the job.
trap 'export STOW_SIGNALLED=1' USR1 USR2 TERM

# Load the modules that you built with here. An installed Stowage needs only its bin/ on the PATH.
PATH=${STOWAGE_BIN:-$PWD/build/bin}:$PATH

# A rank for each GPU, with its share of the CPUs. Every rank sees all the node's GPUs, and Stowage
# gives each the nearest.
export SLURM_NTASKS_PER_NODE=${SLURM_NTASKS_PER_NODE:-4}
cpus=--cpus-per-task=${SLURM_CPUS_PER_TASK:-8}

# Logs which rank gets which GPU, and flags a rank that is far from its own.
stowage-run --with "$cpus" --max-restarts 0 --max-relaunches 0 stowage topo

exec stowage-run --with "$cpus" stowage-heat --devices "$@"
