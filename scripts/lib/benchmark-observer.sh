# shellcheck shell=bash
# The benchmark's part on what the observer costs.

part_observer() {
  local mpi
  need_packages mpich libmpich-dev
  fresh_hosts 4
  create_pool
  join_pool 2 4 2
  for mpi in openmpi mpich mpich5; do
    compile_with "$mpi" "${checkout:?}/e2e/src/test/programs/latency.c" "${kit:?}/latency"
    latency "between hosts under $mpi" "--ranks-per-node 1 /srv/lab/latency.$mpi 100"
    latency "on one host under $mpi" "--on b2 /srv/lab/latency.$mpi 2000"
    [[ $mpi != mpich ]] || continue
    rounds=$((3 * ${rounds:?})) race 3 4 \
      "observed=potluck run --each-node /srv/lab/hello.$mpi" \
      "unobserved=potluck run --each-node --no-observe /srv/lab/hello.$mpi" \
      "observed-again=potluck run --each-node /srv/lab/hello.$mpi" |
      summarize "Hello under $mpi on 4 hosts" s
  done
}

latency() { # TITLE WORDS
  for _ in $(seq "$rounds"); do
    user 1 "OMPI_MCA_mpi_yield_when_idle=0 MPIR_CVAR_CH4_PROGRESS_THROTTLE=0 potluck run -q -n 2 $2" |
      awk '/observed/ { print; time[$1] = $2 } END { print "difference", time["observed"] - time["unobserved"] }'
  done | summarize "The latency of one byte $1" us
}
