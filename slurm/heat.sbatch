#!/bin/bash
# A job that outlives failures and requeues itself until it is done. From the checkout, after
# building:
#
#   sbatch slurm/heat.sbatch --size 512,512,512 --steps 1000000 --shelf run.shelf --mtbf 24h
#
# Add --local DIR to commit more often, to each host's own disk. It is not the default: /dev/shm
# would take up to four more copies of the field from the job's memory, and /tmp may be small.
#
# Options before the script's name override those below: sbatch --nodes=8 --time=4:00:00 slurm/...
#
#SBATCH --job-name=heat
# With a range, each allocation takes as many nodes as are free.
#SBATCH --nodes=1-2
# Not --ntasks-per-node, with which Slurm holds a requeued job to its first number of nodes.
#SBATCH --mincpus=2
# The program reads the limit from Slurm and stops in time, so it needs no --signal.
#SBATCH --time=1:00:00
#SBATCH --requeue
# When a node dies the job keeps the others, and the wrapper launches again on those.
#SBATCH --no-kill
#SBATCH --open-mode=append
#SBATCH --output=heat-%j.log

# A signal that comes before the wrapper runs would otherwise end the job.
trap 'export STOW_SIGNALLED=1' USR1 USR2 TERM

# Load the modules that you built with here. An installed Stowage needs only its bin/ on the PATH.
PATH=${STOWAGE_BIN:-$PWD/build/bin}:$PATH

# A rank for each of the CPUs above.
export SLURM_NTASKS_PER_NODE=${SLURM_NTASKS_PER_NODE:-2}

# With exec, the signals that Slurm sends to this script reach the wrapper.
exec stowage-run stowage-heat "$@"
