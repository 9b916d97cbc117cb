#!/bin/bash -l
#SBATCH -J hybrid
#SBATCH -N 3
#SBATCH -n 3
#SBATCH -c 2
#SBATCH -t 5
#SBATCH -o hybrid.out   # stderr goes there too

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
echo "$SLURM_NTASKS tasks of $SLURM_CPUS_PER_TASK threads: $SLURM_JOB_CPUS_PER_NODE"
mpirun -np "$SLURM_NTASKS" --map-by ppr:1:node --bind-to none -x OMP_NUM_THREADS ./sum 2000
