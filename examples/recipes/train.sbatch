#!/bin/bash
#SBATCH --nodes=2 --ntasks-per-node=1
first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
port=$((20000 + SLURM_JOB_ID % 10000)) # so that two jobs can have the same first node
srun torchrun --nnodes "$SLURM_NNODES" --nproc-per-node 1 \
  --rdzv-backend c10d --rdzv-id "$SLURM_JOB_ID" --rdzv-endpoint "$first:$port" "$@"
