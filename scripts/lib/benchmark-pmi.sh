# shellcheck shell=bash
# The benchmark's part on what potluck would gain by serving PMI itself, in place of mpiexec and its daemons.

# To potluck, the trial is a job without MPI. Each of its ranks connects to the least server that starts a hello, and
# becomes that hello. A real server would pass through the agents, and check that the MPI is on each host.
part_pmi() {
  local n names mpi settings programs=${checkout:?}/e2e/src/test/programs
  local pmi="PMI_FD=9 OMPI_MCA_pmix=flux FLUX_JOB_ID=1 FLUX_PMI_LIBRARY_PATH=./pmi-client.so"
  cc -O2 -o "${kit:?}/pmi-server" "$programs/pmi-server.c"
  cc -O2 -shared -fPIC -o "$kit/pmi-client.so" "$programs/pmi-client.c"
  cc -O2 -o "$kit/pmi-rank" "$programs/pmi-rank.c"
  sixteen_hosts
  user 1 'cp /srv/lab/{pmi-rank,pmi-client.so,hello.openmpi,hello.mpich5} . && chmod -x pmi-client.so'
  for n in 4 8 16; do
    names=$(seq -s, -f b%g "$n")
    user 1 "setsid -f /srv/lab/pmi-server $((7000 + n)) $n &>/dev/null"
    for mpi in openmpi mpich5; do
      if [[ $mpi == openmpi ]]; then settings="${yielding:?} ${tuned:?}"; else settings="$yielding ${tuned_mpich:?}"; fi
      race 2 "$n" \
        "trial=potluck run -n $n --on $names --input pmi-client.so --input hello.$mpi ./pmi-rank $mpi ${settings#SLURM_CONF=* } $pmi" \
        "potluck=potluck run -n $n --on $names /srv/lab/hello.$mpi" \
        "slurm=$yielding srun -Q -N $n -w $names --chdir /tmp --mpi=$(pmi_of $mpi) /srv/lab/hello.$mpi" \
        "slurm-tuned=$settings srun -Q -N $n -w $names --chdir /tmp --mpi=$(pmi_of $mpi) /srv/lab/hello.$mpi" |
        summarize "Hello under $mpi on $n hosts" s
    done
  done
}

pmi_of() { if [[ $1 == openmpi ]]; then echo pmix; else echo pmi2; fi; }
