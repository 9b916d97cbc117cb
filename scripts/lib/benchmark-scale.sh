# shellcheck shell=bash
# The benchmark's parts on joining, and on large pools.

# What each agent costs while nothing happens. The first host has JGroups' coordinator.
idle() { # HOSTS SECONDS-TO-SETTLE
  local i window=40 look
  # shellcheck disable=SC2016 # expanded on the host
  look='p=$(cat /tmp/potluck-*/*/lock)
    awk "{ printf \"%d \", \$14 + \$15 }" /proc/$p/stat; awk "/VmRSS|Threads/ { printf \"%d \", \$2 }" /proc/$p/status
    ss -Htn state established | wc -l | tr "\n" " "; cat /sys/class/net/eth0/statistics/tx_packets'
  sleep "$2"
  for i in $(seq "$1"); do echo "$i $EPOCHREALTIME $(user "$i" "$look")"; done >"${kit:?}/before"
  sleep $window
  for i in $(seq "$1"); do echo "$i $EPOCHREALTIME $(user "$i" "$look")"; done | paste -d' ' "$kit/before" - >"$kit/idle"
  awk '{ print "resident", $11 / 1024 }' "$kit/idle" | summarize "An idle agent in a pool of $1" MiB
  awk '{ print "processor", ($10 - $3) / ($9 - $2) }' "$kit/idle" | summarize "" "% of a core" | tail -1
  awk '{ print "threads", $12 }' "$kit/idle" | summarize "" "" | tail -1
  awk '{ print "connections", $13 }' "$kit/idle" | summarize "" "" | tail -1
  awk '{ print "packets", ($14 - $7) / ($9 - $2) }' "$kit/idle" | summarize "" "a second" | tail -1
}

part_joining() {
  local i command job
  fresh_hosts 16
  create_pool
  for i in $(seq 2 16); do
    echo "join $(seconds "$i" "potluck join ${invite:?} --slots 1; potluck nodes" $((i + 1)))"
    sleep 3 # A new agent goes on to warm itself up, which would slow the next.
  done | summarize "Joining, until the node lists the pool" s
  job=$(user 2 'potluck run --detach -n 99 true')
  idle 16 120
  for i in $(seq 3 16); do
    for command in nodes jobs "why $job"; do echo "${command%% *} $(seconds "$i" "potluck $command")"; done
  done | summarize "The first command of each idle node in a pool of 16" s
}

# Real agents, of which every third is behind a router.
part_scale() {
  local i n=${AGENTS:-32} start command page time
  need_packages curl nftables
  fresh_hosts "$n"
  for i in $(seq 3 3 "$n"); do lab nat "$i" home; done
  create_pool
  start=$SECONDS
  join_pool 2 "$n"
  printf '\n%d agents have started in %d s.\n' "$n" $((SECONDS - start))
  start=$SECONDS
  for i in $(seq "$n"); do until_true root "$i" sh -c "grep -q 'has $n members' /home/*/.local/state/potluck/agent.log"; done
  for i in 2 $((n / 2)) "$n"; do until_true user "$i" "((\$(potluck nodes | grep -vc 'not answering') == $n + 1))"; done
  printf 'They are one pool and one view %d s after the last has started.\n' $((SECONDS - start))
  # The submitter has a tenth of the work. With a hundredth of these cores it would be too late to renew its leases.
  # shellcheck disable=SC2016 # expanded on the host
  root 2 sh -c 'echo -20 >/proc/$(cat /tmp/potluck-*/*/lock)/autogroup'
  for command in first second third; do
    time=$(limit=120 seconds 2 "potluck run --verbose -n $n hostname" "$n") || exit 1
    echo "$command $time"
    user 2 "sed -n 's/potluck: time:/  phases of the $command:/p' /tmp/stderr" >&2
  done | summarize "A job of a program with no MPI on all of them" s
  page=$(user 5 'potluck dashboard')
  {
    for command in nodes jobs; do echo "$command $(seconds 5 "potluck $command")"; done
    echo "dashboard $(seconds 5 "curl -fsS ${page}metrics")"
    echo "doctor $(seconds 5 'potluck doctor >/tmp/doctor || (($? == 1))')"
  } | summarize "The first commands of another node" s
  echo "  doctor prints $(user 5 'wc -l </tmp/doctor') lines."
}

# Real agents in one JVM, on a made-up network.
part_crowd() {
  local path
  path=$(cd "${checkout:?}" && mvn -B -q -Dquick -pl agent -am test-compile >&2 && echo "$PWD/agent/target/test-classes")
  path+=$(find ~/.m2/repository/org/{assertj,awaitility,hamcrest} -name '*.jar' -printf ':%p')
  echo
  cc -shared -fPIC -o "$kit/many-threads.so" "$checkout/e2e/src/test/programs/many-threads.c"
  LD_PRELOAD=$kit/many-threads.so timeout -s KILL 420 java -XX:+UseParallelGC -Xms3g -Xmx6g -Xmn600m -Xss256k \
    -Djdk.lang.Process.launchMechanism=VFORK "-Dpotluck.installation=$kit/lib/potluck" \
    -cp "$kit/lib/potluck/lib/potluck.jar:$path" potluck.agent.pool.LargePool "${CROWD:-250}" "$(mktemp -d -p "$kit")"
}
