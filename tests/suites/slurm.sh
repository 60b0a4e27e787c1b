#!/usr/bin/env bash
# Checks an archive as a job array on a private Slurm of one node, which listens on loopback only and has its own munge
# key. The merged shards must equal one plain check. Usage: slurm.sh BUILD-FOLDER ARCHIVE
set -euo pipefail
build=$(realpath "$1")
archive=$(realpath "$2")
port=${SLURM_TEST_PORT:-16817}
work=$(mktemp -d)
daemons=()
export PATH=$work/prefix/bin:$PATH:/usr/sbin SLURM_CONF=$work/slurm.conf XDG_CACHE_HOME=$work/cache

finish() {
  local status=$?
  if ((${#daemons[@]})); then
    ((status == 0)) || tail -n 15 "$work"/*.log "$work"/slurm-*.out >&2 || true
    timeout 10 scancel --name clreplay 2>/dev/null || true
    kill "${daemons[@]}" 2>/dev/null || true
    wait
  fi
  rm -rf "$work"
}
trap finish EXIT

fail() {
  echo "failed: $1" >&2
  exit 1
}

# within SECONDS COMMAND...
within() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "waiting for: ${*:2}"
    sleep 0.2
  done
}

node_is_idle() { [[ $(timeout 10 sinfo --noheader --format %t 2>/dev/null) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }

[[ -z $(ss -Htln "sport = :$port or sport = :$((port + 1))") ]] ||
  fail "port $port or the next is in use; SLURM_TEST_PORT chooses another pair"
cd "$work"
chmod 755 .
cmake --install "$build" --prefix prefix >/dev/null
mkdir state spool
(umask 077 && head -c 128 /dev/urandom >munge.key)
# Slurm binds to the address of the name that the machine gives itself, which has to be a loopback one.
cat >slurm.conf <<CONF
ClusterName=clreplay
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=node Default=YES State=UP
CONF
[[ $(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }') == 127.* ]] ||
  fail "this machine's name does not lead to loopback, so Slurm would listen on the network"

munged --foreground --key-file "$work/munge.key" --socket "$work/munge.socket" --pid-file "$work/munged.pid" \
  --seed-file "$work/munge.seed" >munged.log 2>&1 &
daemons+=($!)
within 30 test -S munge.socket
slurmctld -D >slurmctld.log 2>&1 &
daemons+=($!)
slurmd -D -N node >slurmd.log 2>&1 &
daemons+=($!)
within 90 node_is_idle
listening=$(ss -Htln "sport = :$port or sport = :$((port + 1))" | awk '{ print $4 }' | sort | xargs)
[[ $listening == "127.0.0.1:$port 127.0.0.1:$((port + 1))" ]] || fail "Slurm listens on $listening"

script=prefix/share/clreplay/check.sbatch
check=("$archive" --device pocl --device oclgrind)
entries() { grep -E '^      "(trace|flags|driver|status|verdict)"'; }

timeout 900 sbatch --wait --array=1-4 "$script" results "${check[@]}"
clreplay merge results/*.json --junit results.xml --html results.html | sed -n 1p
clreplay merge results/*.json --json | entries >merged
clreplay check "${check[@]}" --json | entries >plain
if [[ ! -s plain ]] || ! cmp merged plain; then fail "the shards do not add up to the whole check"; fi

rm results/*-shard-3.json
status=0
clreplay merge results/*.json >report 2>&1 || status=$?
if ((status != 2)) || ! grep -q 'no report for shard 3 of 4' report; then fail "a lost shard went unnoticed"; fi
CLREPLAY_SHARDS=4 timeout 900 sbatch --wait --array=3 "$script" results "${check[@]}"
clreplay merge results/*.json --json | entries | cmp - plain || fail "a shard run again did not complete the check"

echo 'not a trace' >damaged.cltrace
sbatch --array=1-2 "$script" failing damaged.cltrace --device pocl
within 300 queue_is_empty
status=0
clreplay merge failing/*.json >report || status=$?
if ((status != 1)) || ! grep -q '^failed: 1 failed$' report; then fail "a failure did not reach the merged report"; fi
echo "slurm: passed, with $(slurmd -V) listening on $listening"
