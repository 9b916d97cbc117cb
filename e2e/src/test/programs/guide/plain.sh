#!/bin/bash
#SBATCH --job-name=plain
#SBATCH --partition=all
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --time=00:05:00
#SBATCH --output=%x.out
#SBATCH --error=%x.err
#SBATCH --mail-type=NONE

cd "$SLURM_SUBMIT_DIR" || exit
echo "$SLURM_JOB_NAME has $SLURM_NTASKS tasks on $SLURM_JOB_NUM_NODES nodes: $SLURM_TASKS_PER_NODE"
echo "$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sort -u | wc -l) names, $SLURM_CPUS_ON_NODE CPUs here"
mpirun ./sum 1000
