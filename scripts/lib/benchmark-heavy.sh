# shellcheck shell=bash
# The benchmark's parts on heavy use: a real solver, large projects, and a long queue.

part_solver() {
  local job='lmp -in melt.in -log none -screen none'
  need_packages lammps
  fresh_hosts 2
  "${checkout:?}/scripts/lab-daemons" b ssh 2
  create_pool
  join_pool 2 2
  cat >"${kit:?}/melt.in" <<'END'
lattice fcc 0.8442
region box block 0 20 0 20 0 20
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 1
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
neigh_modify every 20 delay 0 check no
fix 1 all nve
run 500
END
  user 1 'cp /srv/lab/melt.in .'
  limit_links 2 1gbit
  limit=60 race 1 0 \
    "potluck=potluck run -n 2 $job" \
    "overlay=potluck run -n 2 --network overlay $job" \
    "ssh-tuned=${yielding:?} ${tuned:?} ${tuned_mpirun:?} mpirun.openmpi -H b1,b2 -n 2 $job" |
    summarize "LAMMPS, 32,000 atoms for 500 steps, on 2 hosts at 1 Gbit/s" s
}

# One rank on b2, the same command on the submitter, and on b2 through sshfs with its caches off.
in_each_place() { # TITLE COMMAND
  for _ in $(seq $(((${rounds:?} + 2) / 3))); do
    echo "workspace $(seconds 1 "cd case; potluck run -q --live --input .git --input .gitignore --on b2 -n 1 sh -c '$2'")"
    echo "home $(seconds 1 "cd case; $2")"
    echo "sshfs $(seconds 2 "cd /run/uncached; $2")"
  done | summarize "$1" s
}

part_projects() {
  local task
  need_packages sshfs git make
  write_tasks
  fresh_hosts 2
  "$checkout/scripts/lab-daemons" b ssh 2
  create_pool
  join_pool 2 2
  limit_links 2 1gbit
  # shellcheck disable=SC2016 # expanded on the host
  user 1 'mkdir case; cd case; git init -q
    for d in {1..50}; do mkdir -p src/part$d; for f in {1..40}; do echo "int f${d}_$f(int);" >src/part$d/$f.h; done
      { echo "#include <stdio.h>"; printf "#include \"%d.h\"\n" {1..40}; echo "int g$d(void) { return puts(\"\"); }"; } >src/part$d/main.c; done
    printf "all: \$(patsubst %%.c,%%.o,\$(wildcard src/*/main.c))\n" >Makefile; echo "*.o" >.gitignore
    git add .; git -c user.name=a -c user.email=a@b commit -qm first; chmod -R a+rwX .; make -s
    potluck run -q --live --input .git --input .gitignore --on b2 -n 1 sh -c "make -sB; git status -s"' >/dev/null
  mount_sshfs uncached "allow_other,${sshfs_caches_off:?}"
  in_each_place "make of 50 files, each with 40 headers" 'make -sB'
  in_each_place "git status of 2,050 files" 'git -c safe.directory="*" -c core.checkStat=minimal --no-optional-locks status -s'
  for task in 'small 100000' 'write 9537' 'read 9537'; do
    [[ $task == read* ]] || user 1 'rm -rf case/*'
    echo "${task// /-} $(limit=400 seconds 1 "cd case; potluck run -q --on b2 --input . -n 1 /srv/lab/task $task")"
  done | summarize "100,000 small files written, listed and read; 10 GB written, and read" s
}

part_queue() {
  local job
  fresh_hosts 2
  create_pool
  join_pool 2 2
  {
    echo "submit-all $(seconds 1 'for i in {1..1000}; do potluck run --detach -n 9 true; done >ids')"
    for job in $(user 1 'tail -n +500 ids | head -5'); do
      echo "jobs $(seconds 1 'potluck jobs')"
      echo "logs $(seconds 1 "potluck logs $job")"
      echo "cancel $(seconds 1 "potluck cancel $job")"
    done
    echo "restart $(seconds 1 'potluck restart --force; potluck jobs' 996)"
    echo "a-job-that-fits $(seconds 1 'potluck run -n 2 true')"
  } | summarize "With a thousand jobs queued" s
}
