# shellcheck shell=bash
# The benchmark's parts "workspace" and "far": jobs that run from a project's directory, on a LAN and on a long link.

new_project() {
  user 1 'mkdir case; cp /srv/lab/hello.openmpi case/hello
    printf "import numpy\nfrom mpi4py import MPI\nprint(MPI.COMM_WORLD.rank)\n" >case/imports.py'
}

hello_each_way() { # TITLE RANKS
  echo "first $(limit=60 seconds 1 "cd case; potluck run -n $2 ./hello" "$2")" | summarize "$1: the first job of new agents" s
  race 2 "$2" \
    "potluck=cd case; potluck run -n $2 ./hello" \
    "copy=cd case; potluck run --copy -n $2 ./hello" \
    "live=cd case; potluck run --live -n $2 ./hello" | summarize "$1" s
}

part_workspace() {
  fresh_hosts 4
  create_pool
  join_pool 2 4
  new_project
  hello_each_way "Hello on 4 hosts" 4
}

# Two hosts with 20 ms of round trip. The link is long before they meet, since TCP remembers its shortest round trip.
far_pool() {
  fresh_hosts 2
  lengthen_link 10 0
  create_pool
  join_pool 2 2
  new_project
}

imports_from_afar() { # TITLE PYTHON MPIEXEC
  echo "first $(seconds 1 "cd case; potluck run -n 2 $2 imports.py" 2)" | summarize "$1: the first time" s
  race 1 2 "potluck=cd case; potluck run -n 2 $2 imports.py" "home=cd case; $3 -n 2 $2 imports.py" | summarize "$1" s
}

part_far() {
  local task few=$(((${rounds:?} + 2) / 3))
  need_applications
  need_packages iputils-ping python3-numpy python3-mpi4py
  write_tasks
  compile_with openmpi "${checkout:?}/e2e/src/test/programs/link.c" "${kit:?}/link"
  far_pool
  root 2 mount -t tmpfs tmpfs "${tools:?}/python"
  root 1 ping -c 20 -i 0.05 198.18.0.2 | sed -n 's/.*time=\([0-9.]*\).*/ping \1/p' | summarize "The long link's round trip" ms
  hello_each_way "Hello on 2 hosts, on the long link" 2
  imports_from_afar "Importing numpy and mpi4py from the system, on the long link" /usr/bin/python3 mpiexec.openmpi
  imports_from_afar "The same from a conda environment that the worker lacks" "$tools/python/bin/python" "$tools/python/bin/mpiexec"
  for _ in $(seq $few); do
    user 1 'cd case; rm -rf small; potluck run -q --on b2 -n 1 /srv/lab/task small 100' | awk '{ print "workspace", $1 * 10 }'
  done | summarize "A small file written and read, on the long link" ms
  limit_links 2 1gbit
  for _ in $(seq $few); do
    echo "tcp $(user 1 'potluck run -q -n 2 /srv/lab/link.openmpi stream 8')"
    for task in write read; do task_seconds live $task | awk -v task=$task '{ print task, 954 * 1.048576 * 8 / $2 }'; done
  done | summarize "1 GB at 1 Gbit/s, on the long link" Mbit/s
  shorten_link
}
