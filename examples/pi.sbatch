#!/bin/bash
#SBATCH --job-name=pi
#SBATCH --ntasks=4
#SBATCH --time=5:00
#SBATCH --output=pi-%j.out
set -e

intervals=${1:-2000000000}
echo "Job $SLURM_JOB_ID has $SLURM_NTASKS slots on $SLURM_JOB_NODELIST"
for ranks in 1 2 4; do
  mpirun -np $ranks bin/pi "$intervals"
done
