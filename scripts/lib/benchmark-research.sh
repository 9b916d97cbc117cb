# shellcheck shell=bash
# The benchmark's parts on training with PyTorch, and on handing a job over.

part_training() {
  local width steps round path="PATH=${tools:?}/learning/bin:\$PATH" by_hand
  # shellcheck disable=SC2016 # for awk
  local per_step='/^Time/ { print kind, $2 * 1000 / steps }'
  need_learning_tools
  fresh_hosts 2
  create_pool
  join_pool 2 2
  limit_links 2 1gbit
  for round in 1 2; do user "$round" 'cp /srv/lab/lib/potluck/examples/train.py .'; done
  by_hand="$path GLOO_SOCKET_IFNAME=eth0 WORLD_SIZE=2 MASTER_PORT=29500 MASTER_ADDR=$(user 1 'hostname -I' | cut -d' ' -f1)"
  for width in 64 512; do
    steps=$((width == 64 ? 1500 : 150))
    for round in $(seq "${rounds:?}"); do
      user 1 "$path potluck run -q -n 2 python train.py $steps $width" 2>/dev/null | awk -v kind=potluck -v steps=$steps "$per_step"
      user 2 "$by_hand RANK=1 python train.py $steps $width" 2>/dev/null &
      user 1 "$by_hand RANK=0 python train.py $steps $width" 2>/dev/null | awk -v kind=by-hand -v steps=$steps "$per_step"
      wait $!
    done | summarize "A step of training with gloo on 2 hosts at 1 Gbit/s, at width $width" ms
  done
}

part_handover() {
  local i before took sent='cat /sys/class/net/eth0/statistics/tx_bytes'
  local hand="cd work; PATH=~/learning/bin:\$PATH potluck run --hand-to b2 -n 1 python -c 'import torch'"
  need_learning_tools
  fresh_hosts 2
  # The hosts then have the same system, and only the first has the environment.
  for i in 1 2; do
    root "$i" sh -c "mkdir /run/learning; mount --bind $tools/learning /run/learning; mount -t tmpfs -o mode=755 tmpfs /opt"
  done
  create_pool
  user 2 "potluck join ${invite:?} --slots 1 --take-jobs" 2>/dev/null
  limit_links 2 1gbit
  # The first job has both nodes read their systems.
  echo "first-of-all $(limit=600 seconds 1 'mkdir work; cd work; potluck run --hand-to b2 -n 1 true')" | summarize "Handing over a job that has only the system" s
  root 1 sh -c 'mkdir /home/student/learning; mount --bind /run/learning /home/student/learning'
  before=$(user 1 "$sent")
  took=$(seconds 1 "$hand")
  {
    echo "first $took"
    echo "the-link $((($(user 1 "$sent") - before) / 1000))" | awk '{ print $1, $2 / 125000 }'
    for i in 1 2 3; do
      # shellcheck disable=SC2016 # expanded on the host
      until_true user 1 '[[ -z $(potluck jobs 2>/dev/null) ]]'
      echo "again $(seconds 1 "$hand")"
    done
  } | summarize "Handing over a job with a conda environment of $(du -sh "$tools/learning" | cut -f1), at 1 Gbit/s" s
}
