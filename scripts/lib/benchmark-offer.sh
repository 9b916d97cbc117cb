# shellcheck shell=bash
# The benchmark's part on a class that has only what its teacher offers.

new_class() { # HOSTS: the first is the teacher's
  local i
  fresh_hosts "$1"
  create_pool
  for i in $(seq 2 "$1"); do
    root "$i" sh -c 'mkdir /run/upper /run/work; mount -t overlay overlay -o lowerdir=/usr,upperdir=/run/upper,workdir=/run/work /usr
      rm /usr/bin/mpi* /usr/bin/cc'
  done
  join_pool 2 "$1"
  limit_links "$1" 1gbit
  for i in $(seq "$1"); do user "$i" 'cp -r /srv/lab/lib/potluck/examples lab'; done
  echo "offer $(seconds 1 "potluck offer ${tools:?}/course")"
  for i in $(seq 2 "$1"); do until_true user "$i" 'potluck offer --list | grep course'; done
}

sent_by_teacher() { user 1 'cat /sys/class/net/eth0/statistics/tx_bytes'; }

part_offer() {
  local i students before pi='cd lab; potluck run -n 4 pi.c 1000'
  need_root course trixie "${course_packages:?}"
  for _ in 1 2 3; do
    new_class 4
    echo "first $(seconds 2 "$pi" 1)"
    for _ in 1 2 3; do
      echo "after-an-edit $(seconds 2 "echo >>lab/pi.c; $pi" 1)"
      echo "unchanged $(seconds 2 "$pi" 1)"
      echo "by-hand $(seconds 1 "cd lab; mpicc.openmpi -O2 -g pi.c -lm && ${yielding:?} mpiexec.openmpi --oversubscribe -n 4 ./a.out 1000" 1)"
    done
  done | summarize "A student's pi.c on 4 hosts at 1 Gbit/s, and mpicc with mpiexec on the teacher's" s
  for students in 1 8; do
    new_class $((students + 1)) >/dev/null
    before=$(sent_by_teacher)
    for i in $(seq 2 $((students + 1))); do seconds "$i" 'cd lab; potluck run -n 1 pi.c 1000' 1 >/dev/null & done
    wait
    echo "$students-at-once $((($(sent_by_teacher) - before) / 1000000))"
  done | summarize "What the teacher sends for the first job of new students" MB
}
