# shellcheck shell=bash source=ci/lib/common.sh
# A one-node Slurm of its own: the configuration, key, sockets and state are all in one folder, and it listens
# on loopback alone. It leaves any Slurm or munge that the machine runs untouched.
source "$(dirname -- "${BASH_SOURCE[0]}")/../lib/common.sh"

PATH=$PATH:/usr/sbin
daemons=()

# within SECONDS COMMAND...: whether the command succeeds before then.
within() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.2
  done
}

free_port() {
  local port=$((20000 + RANDOM % 10000))
  while [[ -n $(ss -Htan "sport = :$port") ]]; do port=$((port + 1)); done
  echo "$port"
}

# write_slurm_conf FOLDER CPUS: the node may claim more CPUs than the machine has.
write_slurm_conf() {
  local host=${HOSTNAME%%.*} user
  user=$(id -un)
  cat >"$1/slurm.conf" <<CONF
ClusterName=warpfuzz
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$user
SlurmdUser=$user
AuthType=auth/munge
AuthInfo=socket=$1/munge.socket,cred_expire=10
StateSaveLocation=$1/state
SlurmdSpoolDir=$1/spool
SlurmctldPidFile=$1/slurmctld.pid
SlurmdPidFile=$1/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=$2
PartitionName=trial Nodes=ALL Default=YES State=UP
CONF
}

start_daemon() {
  "${@:2}" >"$1/$2.log" 2>&1 </dev/null &
  daemons=($! "${daemons[@]}")
}

node_is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }

queue_is_empty() { [[ -z $(squeue --noheader 2>/dev/null) ]]; }

# Slurm listens on the address of the machine's name.
name_is_loopback() { [[ $(getent ahostsv4 "$HOSTNAME") == 127.0.0.1\ * ]]; }

# The addresses that the daemons listen on, one a line.
cluster_addresses() {
  local daemon
  for daemon in "${daemons[@]}"; do ss -Htlnp | awk -v owner="pid=$daemon," 'index($0, owner) { print $4 }'; done
}

# start_cluster FOLDER CPUS: afterwards Slurm's commands talk to this cluster. The path must have no blanks.
start_cluster() {
  name_is_loopback || stop "the name $HOSTNAME is not 127.0.0.1, so Slurm would listen on the network."
  unset "${!SLURM@}" "${!SBATCH_@}" "${!SQUEUE_@}" "${!SCANCEL_@}" "${!SINFO_@}"
  export SLURM_CONF=$1/slurm.conf
  mkdir -- "$1/state" "$1/spool"
  # munge wants everyone to be able to reach its socket.
  chmod 711 -- "$1"
  (umask 077 && head -c 1024 /dev/urandom >"$1/munge.key")
  write_slurm_conf "$@"
  start_daemon "$1" munged --foreground --key-file="$1/munge.key" --socket="$1/munge.socket" \
    --pid-file="$1/munged.pid" --seed-file="$1/munged.seed"
  within 20 test -S "$1/munge.socket" || stop "munged did not start:" "$(<"$1/munged.log")"
  start_daemon "$1" slurmctld -D
  start_daemon "$1" slurmd -D
  within 60 node_is_idle || stop "Slurm did not start:" "$(tail -n 15 -- "$1"/slurm*.log)"
}

stop_cluster() {
  local daemon
  if ((${#daemons[@]} == 3)) && ! queue_is_empty; then
    scancel --partition=trial || true
    within 60 queue_is_empty || true
  fi
  for daemon in "${daemons[@]}"; do
    kill "$daemon" 2>/dev/null || true
    wait "$daemon" || true
  done
  daemons=()
}
