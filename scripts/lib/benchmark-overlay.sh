# shellcheck shell=bash
# The benchmark's part "overlay". Every run is a job of potluck; only the network under its ranks differs.

start_nebula() { # HOST
  root "$1" tee /run/nebula.yml >/dev/null <<END
pki: { ca: /srv/lab/nebula/ca.crt, cert: /srv/lab/nebula/b$1.crt, key: /srv/lab/nebula/b$1.key }
static_host_map: { "198.19.0.$((3 - $1))": ["198.18.0.$((3 - $1)):4242"] }
listen: { host: 198.18.0.$1, port: 4242 }
tun: { dev: nebula1 }
firewall: { outbound: [{ port: any, proto: any, host: any }], inbound: [{ port: any, proto: any, host: any }] }
END
  root "$1" setsid -f nebula -config /run/nebula.yml &>/dev/null
  until_true root "$1" ip link show nebula1
}

# Two hosts, each with two agents: one whose ranks use the bare link, and one whose ranks use Nebula.
two_pools() { # [MILLISECONDS-EACH-WAY PERCENT-LOST]
  local i nebula='POTLUCK_HOME=~/nebula potluck'
  fresh_hosts 2
  (($# == 0)) || lengthen_link "$@"
  for i in 1 2; do start_nebula $i; done
  user 1 "potluck create --slots 1 --listen eth0 --mpi-network eth0; $nebula create --slots 1 --listen eth0 --mpi-network nebula1" &>/dev/null
  user 2 "potluck join $(user 1 'potluck invite') --slots 1 --listen eth0 --mpi-network eth0
    $nebula join $(user 1 "$nebula invite") --slots 1 --listen eth0 --mpi-network nebula1" &>/dev/null
  for i in overlay direct nebula; do over $i bounce 1; done >/dev/null
}

over() { # NETWORK ARGUMENT...: prints the network and the figure
  local figure run="potluck run --network $1"
  [[ $1 != nebula ]] || run='POTLUCK_HOME=~/nebula potluck run --network direct'
  figure=$(user 1 "OMPI_MCA_mpi_yield_when_idle=1 $run -q -n 2 /srv/lab/link.openmpi ${*:2}")
  echo "$1 $figure"
}

compare() { # ROUNDS ARGUMENT...
  local network
  for _ in $(seq "$1"); do
    for network in overlay direct nebula; do over $network "${@:2}"; done
  done
}

lengthen_link() { # MILLISECONDS-EACH-WAY PERCENT-LOST
  lab move 2 br1
  for i in 0 1; do
    lab switch ip tuntap add "far$i" mode tap
    lab switch ip link set "far$i" master "br$i" txqueuelen 8000 up
  done
  cc -O1 -o "${kit:?}/far-link" "${checkout:?}/e2e/src/test/programs/far-link.c"
  ip netns exec b-sw timeout 1000 "$kit/far-link" far0 far1 "$1" "$2" &
  far_link=$!
}

shorten_link() { kill "$far_link"; }

part_overlay() {
  local i few=$(((${rounds:?} + 2) / 3))
  need_packages nebula
  compile_with openmpi "${checkout:?}/e2e/src/test/programs/link.c" "$kit/link"
  mkdir "$kit/nebula"
  (cd "$kit/nebula" && nebula-cert ca -name lab && for i in 1 2; do nebula-cert sign -name b$i -ip 198.19.0.$i/24; done)

  for _ in $(seq $few); do
    two_pools
    limit_links 2 1gbit
    compare 1 stream 5
  done | summarize "The first 5 s of new agents, at 1 Gbit/s" Mbit/s
  two_pools
  compare $few stream 5 | summarize "An unlimited link" Mbit/s
  compare "$rounds" bounce 3000 | summarize "The round trip of one byte" us
  two_pools 20 1
  limit_links 2 100mbit
  compare $few stream 10 | summarize "100 Mbit/s, with 40 ms of round trip and 1% loss" Mbit/s
  shorten_link

  fresh_hosts 4
  create_pool
  join_pool 2 4
  race 2 4 "overlay=potluck run -n 4 --network overlay /srv/lab/hello.openmpi" "direct=potluck run -n 4 /srv/lab/hello.openmpi" |
    summarize "Hello under Open MPI 4 on 4 hosts" s
}
