# shellcheck shell=bash
# The benchmark's part on what potluck would gain by serving PMI to MPICH, as it does to Open MPI 4.

# To potluck, the trial is a job without MPI. Each of its ranks connects to the least server that starts a hello, and
# becomes that hello. A real server would pass through the agents, and so cost more.
part_pmi() {
  local n names programs=${checkout:?}/e2e/src/test/programs
  cc -O2 -o "${kit:?}/pmi-server" "$programs/pmi-server.c"
  cc -O2 -o "$kit/pmi-rank" "$programs/pmi-rank.c"
  sixteen_hosts
  user 1 'cp /srv/lab/{pmi-rank,hello.mpich5} .'
  for n in 4 8 16; do
    names=$(seq -s, -f b%g "$n")
    user 1 "setsid -f /srv/lab/pmi-server $((7000 + n)) $n &>/dev/null"
    race 2 "$n" \
      "trial=potluck run -n $n --on $names --input hello.mpich5 ./pmi-rank PMI_FD=9 ${tuned_mpich:?}" \
      "potluck=potluck run -n $n --on $names /srv/lab/hello.mpich5" \
      "slurm-tuned=${yielding:?} $tuned_mpich srun -Q -N $n -w $names --chdir /tmp --mpi=pmi2 /srv/lab/hello.mpich5" |
      summarize "Hello under MPICH 5 on $n hosts" s
  done
}
