# shellcheck shell=bash
# The benchmark of Slurm's commands.

part_slurm() {
  local disk=/srv/lab/slurm-disk flow='rm -rf out .snakemake; snakemake -j 16 --cluster sbatch >&2; ls out/*.txt'
  need_workflow_tools
  fresh_hosts 4
  "${checkout:?}/scripts/lab-daemons" b slurm_by_core 4
  create_pool
  join_pool 2 4
  root 1 install -d -m 777 $disk
  user 1 "mkdir flow; tee flow/Snakefile >$disk/Snakefile <<END
rule all:
    input: expand('out/{n}.txt', n=range(50))
rule one:
    output: 'out/{n}.txt'
    shell: 'hostname >{output}'
END"
  # Each host knows the user by another number, so Slurm needs a home that all of them share.
  limit=300 rounds=$(((${rounds:?} + 2) / 3)) race 0 50 \
    "potluck=cd flow; PATH=\$(potluck slurm --path):\$PATH; $flow" "slurm=. /run/peers/env; cd $disk; export HOME=$disk; $flow" |
    summarize "Snakemake with 50 short rules on 4 hosts" s
  user 1 'cd flow; for i in {1..1000}; do potluck slurm sbatch -Q --hold --wrap true; done'
  for _ in $(seq "$rounds"); do
    echo "squeue $(seconds 1 'potluck slurm squeue -h' 1000)"
    echo "sacct $(seconds 1 'potluck slurm sacct -n -s PENDING' 1000)"
  done | summarize "With a thousand jobs queued" s
}
