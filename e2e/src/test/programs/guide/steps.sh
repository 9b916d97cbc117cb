#!/bin/bash
#SBATCH --job-name steps
#SBATCH --ntasks 6
#SBATCH --time 5:00
#SBATCH --output steps.out
set -e

mkdir -m 777 parts
cd parts
# shellcheck disable=SC2016 # each task has its own
srun sh -c 'echo $((SLURM_PROCID * SLURM_NTASKS)) >part.$SLURM_PROCID'
total=$(cat part.* | awk '{ total += $1 } END { print total }')
cd ..
srun --mpi=pmix -N 1 -n 2 --exact ./sum "$total" >first.txt &
srun --mpi=pmix -N 2 -n 4 --exact ./sum 500 >second.txt &
wait
srun --label -N 1 -n 2 echo finished
