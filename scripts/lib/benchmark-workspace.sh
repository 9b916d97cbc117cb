# shellcheck shell=bash
# The benchmark's part "workspace". Hello runs from a project's directory, beside the release before the workspace,
# whose agents form a second pool on the same hosts.

part_workspace() {
  local before="POTLUCK_HOME=~/before ${tools:?}/release-09406cd/bin/potluck" old_invite i job='-n 4 ./hello'
  need_release 09406cd
  cc -O1 -o "${kit:?}/far-link" "${checkout:?}/e2e/src/test/programs/far-link.c"
  fresh_hosts 4
  create_pool
  join_pool 2 4
  old_invite=$(user 1 "$before create --slots 1 &>/dev/null; $before invite")
  for i in 2 3 4; do user "$i" "$before join --slots 1 $old_invite" 2>/dev/null; done
  user 1 'mkdir case; cp /srv/lab/hello.openmpi case/hello'

  hello_both_ways() { # TITLE RANKS
    echo "first $(limit=60 seconds 1 "cd case; potluck run $job" "$2")" | summarize "$1: the first job of new agents" s
    race 2 "$2" \
      "potluck=cd case; potluck run $job" \
      "0.2=cd case; $before run $job" \
      "copy=cd case; potluck run --copy $job" \
      "live=cd case; potluck run --live $job" \
      "0.2-live=cd case; $before run --live $job" | summarize "$1" s
  }
  hello_both_ways "Hello on 4 hosts" 4

  user 2 'potluck restart' 2>/dev/null
  lengthen_link 10 0
  job='-n 2 --on b1,b2 ./hello'
  hello_both_ways "Hello on 2 hosts, with 20 ms of round trip" 2
  kill %%
}
