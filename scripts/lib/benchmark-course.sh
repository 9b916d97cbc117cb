# shellcheck shell=bash
# The benchmark's part on joining by code, on grading, and on what --check and --trace cost.

own_time() { user 1 "cd lab; potluck run -q -n 2 $1 2>&1 | sed -n 's/^Time: \\(.*\\) s\$/\\1/p'"; } # WORDS

part_course() {
  local program option code way command
  fresh_hosts 4
  create_pool
  join_pool 2 3
  code=$(user 1 'potluck invite --code 2>/dev/null')
  for _ in $(seq "${rounds:?}"); do
    for way in "by-code=$code" "by-invite=${invite:?}"; do
      user 4 'potluck leave 2>/dev/null'
      echo "${way%%=*} $(seconds 4 "potluck join ${way#*=} --slots 1")"
    done
  done | summarize "Joining" s
  # shellcheck disable=SC2016 # expanded on the host
  user 1 'cp -r /srv/lab/lib/potluck/examples lab; cd lab; make -s pi heat mandelbrot samplesort; mkdir handins
    for i in {1..100}; do { cat pi.c; echo "int student = $i;"; } >handins/$i.c; done
    sed "/^\[\[case/,\$d" pi.toml >five.toml
    for ranks in 1 1 2 2 4; do printf "[[case]]\nranks = $ranks\narguments = \"100000\"\nprints = \"pi is about 3.1415926536\"\n"; done >>five.toml'
  {
    echo "grade $(limit=900 seconds 1 'cd lab; potluck grade --anyone five.toml handins/* | grep "5/5 *right"' 100)"
    echo "by-hand $(limit=900 seconds 1 "cd lab; for file in handins/*; do mpicc -O2 -o mine \$file -lm
      for n in 1 1 2 2 4; do ${yielding:?} mpiexec --oversubscribe -n \$n ./mine 100000; done; done" 500)"
  } | summarize "100 submissions with 5 cases on 4 hosts, and their builds and runs one after another on one" s
  for _ in $(seq "$rounds"); do
    for command in history status; do echo "$command $(seconds 2 "potluck $command")"; done
  done | summarize "After those 600 jobs" s
  for program in 'pi 1000000000' heat mandelbrot samplesort; do
    for _ in $(seq "${rounds:?}"); do
      for option in --check '--trace t.json' --observe; do echo "${option%% *} $(own_time "$option bin/$program")"; done
    done | summarize "The own time of $program on 2 hosts" s
  done
}
