# shellcheck shell=bash
# The benchmark's part "files". The submitter is b1. Each task runs on b2: in a live directory, and in the same
# directory mounted by sshfs. A rank times itself, so the launch is not counted.

sshfs_caches_off=dir_cache=no,attr_timeout=0,entry_timeout=0,negative_timeout=0,direct_io

write_tasks() {
  cat >"${kit:?}/task" <<'END'
#!/usr/bin/perl
use Time::HiRes 'time';
my ($task, $count, $start, $block) = (@ARGV[0, 1], time, 'x' x (1 << 20));
if ($task eq 'write') { open F, '>big' or die; syswrite F, $block or die for 1 .. $count // 954; close F or die }
if ($task eq 'read') { open F, '<big' or die; my $n; $n += $_ while $_ = sysread F, $block, 1 << 20; $n == ($count // 954) << 20 or die }
if ($task eq 'log') { open F, '>>log' or die; syswrite F, "step $_ is done\n" or die for 1 .. 100000; close F or die }
if ($task eq 'small') {
    mkdir 'small' or die;
    for (1 .. $count // 5000) { open F, ">small/$_" or die; print F 'x' x 1000; close F or die }
    opendir D, 'small' or die;
    for (grep !/^\./, readdir D) { open F, "<small/$_" or die; -s F == length <F> or die; close F }
}
print time - $start, "\n";
END
  chmod 755 "$kit/task"
}

task_seconds() { # WAY TASK
  local time
  [[ $2 == read ]] || user 1 'rm -rf case/*'
  if [[ $1 == live ]]; then
    time=$(user 1 "cd case; potluck run -q --live --on b2 -n 1 /srv/lab/task $2")
  else
    time=$(root 2 timeout 240 sh -c "cd /run/$1 && /srv/lab/task $2")
  fi
  echo "$1 $time"
}

mount_sshfs() { # NAME OPTIONS
  local ssh=/home/student/.ssh
  root 2 sh -c "mkdir /run/$1; sshfs -o IdentityFile=$ssh/id_ed25519,UserKnownHostsFile=$ssh/known_hosts,$2 student@b1:case /run/$1" &>/dev/null
}

sent_bytes() { user 1 'cat /sys/class/net/eth0/statistics/tx_bytes'; }

# Each prints the name, the seconds, and the percentage of the environment that the submitter sent.
import_on_pool() { # NAME
  local before time
  before=$(sent_bytes)
  time=$(seconds 1 "potluck run -n 3 --exclude b1 ${tools:?}/python/bin/python imports.py" 3)
  echo "$1 $time $(($(sent_bytes) - before))" | awk -v whole="$(du -sb "$tools/python" | cut -f1)" '{ print $1, $2, 100 * $3 / whole }'
}

import_here() {
  echo "local $(seconds 1 "$tools/python/bin/mpiexec -n 3 $tools/python/bin/python imports.py" 3) 0"
}

part_files() {
  local i task way few=$(((${rounds:?} + 2) / 3))
  need_applications
  need_packages sshfs
  write_tasks
  fresh_hosts 4
  "${checkout:?}/scripts/lab-daemons" b ssh 2
  for i in 2 3 4; do root "$i" mount -t tmpfs tmpfs "$tools/python"; done
  create_pool
  join_pool 2 4
  limit_links 4 1gbit

  user 1 'mkdir case; printf "import numpy\nfrom mpi4py import MPI\nprint(MPI.COMM_WORLD.rank)\n" >imports.py'
  import_here >/dev/null
  {
    import_on_pool first
    for _ in $(seq "$rounds"); do
      import_on_pool later
      import_here
    done
  } >"$kit/imports"
  summarize "Importing numpy and mpi4py from a conda environment, on 3 workers" s <"$kit/imports"
  awk '$1 != "local" { print $1, $3 }' "$kit/imports" | summarize "What the submitter sent, of the environment" %

  mount_sshfs sshfs reconnect
  mount_sshfs uncached "$sshfs_caches_off"
  for _ in $(seq $few); do
    for way in live sshfs; do
      for task in write read; do echo "$task $(task_seconds $way $task)"; done
    done
  done >"$kit/streams"
  for task in write read; do
    awk -v task=$task '$1 == task { print $2, 954 * 1.048576 * 8 / $3 }' "$kit/streams" | summarize "To $task 1 GB, at 1 Gbit/s" Mbit/s
  done
  for task in small log; do
    for _ in $(seq $few); do
      for way in live uncached; do task_seconds $way $task; done
    done | summarize "$([[ $task == log ]] && echo '100,000 short writes to one log' || echo '5,000 small files written, listed and read')" s
  done
}
