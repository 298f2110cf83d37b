#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# In a guest: 16 hosts, each a network namespace with sshd, and siw on a second interface.
# n1 to n8 are on one switch and the others on another, with the link "trunk" between.

# shellcheck source=tests/cluster/guest.sh
. "$(dirname "$0")/guest.sh"

HOSTS='n[1-16]'
# All hosts share the guest's CPUs, so a run is brief, and a planted fault is severe.
BRIEF=test=write_bw,size=16k,count=16,warmup=0,timeout=60s
CRAWL='root tbf rate 600kbit burst 4k limit 1m'

on() {
	ip netns exec "n$1" "${@:2}"
}

make_hosts() {
	local i

	hostname controller
	{
		echo '203.0.113.100 controller'
		for i in {1..16}; do echo "203.0.113.$i n$i"; done
	} | set_up_ssh
	{
		printf 'link add %s up type bridge\n' admin switch0 switch1
		echo 'address add 203.0.113.100/24 dev admin'
		echo 'link add trunk0 type veth peer name trunk1'
		printf 'link set trunk%s master switch%s up\n' 0 0 1 1
		for i in {1..16}; do
			echo "netns add n$i"
			echo "link add admin$i up master admin type veth peer name eth0 netns n$i"
			echo "link add port$i up master switch$((i > 8)) type veth peer name eth1 netns n$i"
		done
	} | ip -batch - || return
	for i in {1..16}; do
		on "$i" sh -ec "ip -batch -; rdma link add siw$i type siw netdev eth1
			exec $SERVERS/usr/sbin/sshd" <<-END || return
			address add 203.0.113.$i/24 dev eth0
			address add 198.18.0.$i/24 dev eth1
			link set lo up
			link set eth0 up
			link set eth1 up
		END
	done
}

start_slurm() {
	mkdir -p /run/munge /run/slurm/state
	head -c 128 /dev/urandom >/run/munge/key
	chmod 600 /run/munge/key
	export SLURM_CONF=/run/slurm/slurm.conf
	cat >"$SLURM_CONF" <<-END
		ClusterName=test
		SlurmctldHost=controller
		SlurmUser=root
		StateSaveLocation=/run/slurm/state
		SlurmctldPidFile=/run/slurm/slurmctld.pid
		SlurmctldLogFile=/run/slurm/slurmctld.log
		SlurmdSpoolDir=/run/slurm/%n
		SlurmdPidFile=/run/slurm/%n.pid
		SlurmdLogFile=/run/slurm/%n.log
		SlurmdParameters=config_overrides
		ProctrackType=proctrack/linuxproc
		MailProg=/bin/true
		MessageTimeout=100
		ReturnToService=2
		NodeName=$HOSTS CPUs=1
		PartitionName=all Nodes=ALL Default=YES
	END
	"$SERVERS/usr/sbin/munged" --force --key-file /run/munge/key --log-file /run/munge/log \
		--seed-file /run/munge/seed && "$SERVERS/usr/sbin/slurmctld" || fail 'Slurm does not start'
	for i in {1..16}; do
		on "$i" "$SERVERS/usr/sbin/slurmd" -N "n$i" || fail 'slurmd does not start'
	done
	within 300 slurm_is_idle
}

slurm_is_idle() {
	[[ $(sinfo -h -o '%t %D') == 'idle 16' ]]
}

after_case() {
	local i

	for i in trunk0 trunk1 port2; do
		tc qdisc del dev "$i" root
	done 2>/dev/null
	for i in 2 5 7 12; do
		tc -n "n$i" qdisc del dev eth1 root
	done 2>/dev/null
	ip -n n10 link set eth1 mtu 1500
	ip link set admin14 up
}

case_the_default_tests_pass_round_a_ring() {
	cluster 0 --hosts "$HOSTS" --pattern ring
	same "$(pairs ping | wc -l) $(pairs send_lat | wc -l) $(pairs write_bw | wc -l)" '32 32 32'
	same "$(jq -c 'select(.inventory and .host == "n3") | [.device, .driver, .mtu, .address]' out)" \
		'["siw3","siw",1500,"198.18.0.3"]'
	same "$(jq -r 'select(.peer_host and .device != "siw" + .host[1:]) | .host' out)" ''
	within 60 nothing_runs
}

# lose_packets FROM TO: one in five, each of one segment.
lose_packets() {
	ip -n "n$1" link set eth1 gso_max_segs 1
	tc -n "n$1" -batch - <<-END || fail 'cannot plant the loss'
		qdisc add dev eth1 root handle 1: prio
		qdisc add dev eth1 parent 1:3 netem loss 20%
		filter add dev eth1 parent 1: protocol ip u32 match ip dst 198.18.0.$2 flowid 1:3
	END
}

# Kills the agent of host $1 when it has been a client for three tests.
kill_midway() {
	local pid

	within "$LIMIT" eval "((\$(grep -sc '\"host\":\"n$1\",\"peer_host\"' out) + 0 >= 3))"
	for pid in $(ip netns pids "n$1"); do
		[[ $(<"/proc/$pid/comm") != krping ]] || kill -KILL "$pid"
	done
}

case_six_faults_at_once_are_each_named() {
	# shellcheck disable=SC2086 # several words
	tc -n n2 qdisc add dev eth1 $CRAWL && tc qdisc add dev port2 $CRAWL &&
		tc -n n5 qdisc add dev eth1 $CRAWL || fail 'cannot plant the faults'
	lose_packets 7 12
	lose_packets 12 7
	ip -n n10 link set eth1 mtu 1400
	ip link set admin14 down
	: >out
	kill_midway 16 &
	cluster 1 --hosts "$HOSTS" "$BRIEF"
	wait
	# Whether the loss also breaks a connection is a matter of chance.
	sed -i 's/"finding":"failing_pair"/"finding":"slow_pair"/' out
	finds 'slow_host n2' 'slow_direction n5 sender' 'slow_pair n7,n12' 'mtu n10' \
		'unreachable n14' 'died n16'
}

case_a_slow_link_between_two_halves_is_named() {
	# shellcheck disable=SC2086
	tc qdisc add dev trunk0 ${CRAWL/600kbit/2mbit} && tc qdisc add dev trunk1 ${CRAWL/600kbit/2mbit} ||
		fail 'cannot plant the fault'
	cluster 1 --hosts "$HOSTS" "$BRIEF"
	finds 'slow_group n1,n2,n3,n4,n5,n6,n7,n8'
	same "$(finding slow_group '.other_hosts | join(",")')" n9,n10,n11,n12,n13,n14,n15,n16
}

case_incast_starts_its_clients_together() {
	cluster 0 --hosts 'n[1-4]' --pattern incast "$BRIEF"
	same "$(pairs | wc -l)" 12
}

is_running() {
	(($(grep -c siw /proc/krping) >= 2))
}

# interrupt SIGNAL STATUS [ARG...]
interrupt() {
	env --default-signal=INT "$KRPING" cluster --json --timeout 3m "${@:3}" \
		ping,count=1 send_lat,duration=1h >out 2>err &
	within 600 grep -q peer_host out
	within 600 is_running
	kill "-$1" $!
	wait $!
	same $? "$2"
	within 100 nothing_runs
	jq . out >/dev/null || fail 'the records are not whole'
}

case_ctrl_c_and_sigkill_leave_nothing_running() {
	interrupt INT 130 --hosts 'n[1-4]'
	finds stopped
	interrupt KILL 137 --hosts 'n[1-4]'
}

case_ten_runs_on_a_sound_cluster_blame_nobody() {
	local run

	for ((run = 0; run < ${KRPING_RUNS:-10}; run++)); do
		cluster 0 --hosts "$HOSTS" --seed $run "$BRIEF"
		same "$(pairs | sort -u | wc -l)" 240
	done
}

# It comes last, since it stops sshd to show that srun does the work.
case_slurm_gives_the_hosts_and_reaches_them() {
	local job

	# shellcheck disable=SC2046 # several words
	kill $(pgrep -x sshd)
	start_slurm >err 2>&1
	job=$(salloc --nodes 16 --no-shell 2>&1 | grep -oP 'Granted job allocation \K\d+') ||
		fail 'no allocation'
	export SLURM_JOB_ID=$job SLURM_JOB_NODELIST=$HOSTS
	# shellcheck disable=SC2086
	tc -n n5 qdisc add dev eth1 $CRAWL
	cluster 1 --pattern random:4 "$BRIEF"
	finds 'slow_direction n5 sender'
	interrupt KILL 137 --hosts 'n[1-2]'
}

make_hosts >&2 || exit
run_cases "$0"
