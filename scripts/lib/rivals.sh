# shellcheck shell=bash
# Sets up what a user would pick instead of potluck, on the benchmark's test hosts: sshd and Slurm.
# Host 1 is the controller, the submit host and a worker, and every host has one slot.

rivals=/run/rivals

put() { # HOST MODE PATH [OWNER], from stdin
  root "$1" install -D -m "$2" -o "${4:-root}" /dev/stdin "$3"
}

daemon() { # HOST COMMAND...
  root "$1" env SLURM_CONF=$rivals/slurm.conf setsid "${@:2}" </dev/null >/dev/null
}

# Both need every host to know every other by name. potluck uses no names.
give_names() { # HOSTS
  local i
  for i in $(seq "$1"); do
    { echo 127.0.0.1 localhost && seq "$1" | sed 's/.*/198.18.0.& b&/'; } | root "$i" tee /etc/hosts >/dev/null
  done
}

start_ssh() { # HOSTS
  local keys i
  keys=$(mktemp -d)
  for i in user $(seq "$1"); do ssh-keygen -q -t ed25519 -N '' -C '' -f "$keys/$i"; done
  for i in $(seq "$1"); do echo "b$i $(<"$keys/$i.pub")"; done >"$keys/known"
  for i in $(seq "$1"); do
    root "$i" install -d /run/sshd
    root "$i" install -d -o student /home/student/.ssh
    put "$i" 600 /home/student/.ssh/id_ed25519 student <"$keys/user"
    put "$i" 600 /home/student/.ssh/authorized_keys student <"$keys/user.pub"
    put "$i" 600 /home/student/.ssh/known_hosts student <"$keys/known"
    # The default key exchange is slower, which would flatter potluck.
    printf '%s\n' 'BatchMode yes' 'KexAlgorithms curve25519-sha256' | put "$i" 600 /home/student/.ssh/config student
    put "$i" 600 $rivals/host_key <"$keys/$i"
    daemon "$i" /usr/sbin/sshd -f /dev/null -h $rivals/host_key -o PasswordAuthentication=no
  done
  rm -r "$keys"
}

start_slurm() { # HOSTS
  local key i
  key=$(head -c 96 /dev/urandom | base64)
  for i in $(seq "$1"); do
    put "$i" 600 $rivals/munge.key <<<"$key"
    put "$i" 644 $rivals/slurm.conf <<END
ClusterName=b
SlurmctldHost=b1
StateSaveLocation=/var/tmp/slurmctld
SlurmdSpoolDir=/var/tmp/slurmd
SlurmctldLogFile=/var/tmp/slurmctld.log
SlurmdLogFile=/var/tmp/slurmd.log
ProctrackType=proctrack/linuxproc
ReturnToService=2
MailProg=/bin/true
NodeName=b[1-$1] CPUs=1
PartitionName=all Nodes=ALL Default=YES
PartitionName=eight Nodes=b[1-8]
END
    put "$i" 644 $rivals/cgroup.conf <<<CgroupPlugin=cgroup/v1 # test hosts have no cgroups for it to detect
    root "$i" install -d /run/munge /var/tmp/slurmd
    daemon "$i" /usr/sbin/munged --key-file $rivals/munge.key --log-file $rivals/munged.log --seed-file $rivals/munged.seed
    ((i > 1)) || daemon 1 /usr/sbin/slurmctld
    daemon "$i" /usr/sbin/slurmd
  done
  until_true user 1 "[[ \$(SLURM_CONF=$rivals/slurm.conf sinfo -h -p all -t idle -o %D) == $1 ]]"
}
