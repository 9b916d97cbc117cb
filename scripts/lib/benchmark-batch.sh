# shellcheck shell=bash
# The benchmark's part "batch": arrays, and steps inside an allocation, on 8 hosts of one slot.

array_seconds() { # TASKS
  seconds 1 "potluck run --array 1-$1 true"
}

# The live objects of the submitter's agent, in MiB, after a full collection.
agent_heap() {
  # shellcheck disable=SC2016 # expanded on the host
  user 1 'jcmd $(cat /tmp/potluck-*/*/lock) GC.class_histogram' | awk '$1 == "Total" { print $3 / 1048576 }'
}

# Prints "NAME SECONDS" for each step but the first two, from inside one allocation. One in which srun hangs does not count.
time_steps() { # NAME ALLOCATE STEP
  user 1 "mkdir -p steps; cd steps; $2 bash -ec 'for i in {-1..${rounds:?}}; do
    a=\$EPOCHREALTIME; n=\$(timeout -k 1 10 $3 | wc -l); b=\$EPOCHREALTIME
    ((n == 8)) || { [[ $1 == slurm* ]] && continue; exit 1; }; ((i < 1)) || echo \$a \$b; done'" | awk -v name="$1" '{ print name, $2 - $1 }'
}

part_batch() {
  local tasks start few=$(((rounds + 2) / 3))
  fresh_hosts 8
  "${checkout:?}/scripts/lab-daemons" b slurm_by_core 8
  create_pool
  join_pool 2 8

  for _ in $(seq $few); do
    time_steps potluck 'potluck alloc -n 8' 'srun /srv/lab/hello.openmpi'
    time_steps slurm-tuned "${yielding:?} ${tuned:?} salloc -Q -N 8" 'srun -Q --chdir /tmp --mpi=pmix /srv/lab/hello.openmpi'
  done | summarize "A hello step under Open MPI 4, inside an allocation of 8 hosts" s
  for _ in $(seq $few); do
    time_steps potluck 'potluck alloc -n 8' 'srun /srv/lab/hello.mpich5'
    time_steps slurm-tuned "$yielding ${tuned_mpich:?} salloc -Q -N 8" 'srun -Q --chdir /tmp --mpi=pmi2 /srv/lab/hello.mpich5'
  done | summarize "The same under MPICH 5" s

  {
    for _ in $(seq $few); do echo "potluck $(array_seconds 1000)"; done
    # `sbatch --wait` looks only every 32 s, and Slurm takes longer than a script on a test host may.
    start=$EPOCHREALTIME
    user 1 "$yielding sbatch -Q --array 1-1000 --chdir /tmp -o /dev/null --wrap true"
    while [[ $(user 1 "$yielding squeue -h") ]]; do sleep 1; done
    awk "BEGIN { print \"slurm\", $EPOCHREALTIME - $start }"
  } | summarize "An array of 1,000 tasks of true, on 8 hosts" s

  for _ in $(seq $few); do
    seconds 1 'potluck run --on b2 --array 1-500 true' | awk '{ print "task", $1 * 2 }'
  done | summarize "A task of true, one after another on one worker" ms

  for tasks in 10000 1000; do echo "$tasks-tasks $(array_seconds $tasks) $(agent_heap)"; done >"${kit:?}/arrays"
  summarize "Ten times the tasks" s <"$kit/arrays"
  awk '{ print $1, $3 }' "$kit/arrays" | summarize "The submitter's live heap afterwards" MiB
}
