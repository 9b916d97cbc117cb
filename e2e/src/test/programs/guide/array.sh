#!/bin/bash
#SBATCH --job-name=sweep
#SBATCH --array=1-9:2%3
#SBATCH --ntasks=1
#SBATCH --time=0-00:05
#SBATCH --output=sweep-%03a.out
#SBATCH --export=ALL,SCALE=7

size=$(sed -n "${SLURM_ARRAY_TASK_ID}p" sizes.txt)
echo "task $SLURM_ARRAY_TASK_ID of $SLURM_ARRAY_TASK_COUNT, from $SLURM_ARRAY_TASK_MIN to $SLURM_ARRAY_TASK_MAX by $SLURM_ARRAY_TASK_STEP"
echo $((size * SCALE)) >"scaled-$SLURM_ARRAY_TASK_ID.txt"
