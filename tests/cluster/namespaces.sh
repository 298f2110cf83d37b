#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# In a guest: 16 hosts, each a network namespace with sshd, and siw on a second interface.
# n1 to n8 are on one switch and the others on another, with the link "trunk" between.

# shellcheck source=tests/cluster/guest.sh
. "$(dirname "$0")/guest.sh"

HOSTS='n[1-16]'
# All hosts share the guest's CPU. At this rate the links set the figures, and a test takes 0.5 s.
BRIEF=test=write_bw,size=16k,count=4,warmup=0,timeout=60s
SOUND='root tbf rate 1mbit burst 2k limit 1m'
SLOW='root tbf rate 400kbit burst 2k limit 1m'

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
	mkdir -p /run/munge /run/slurm/{state,n{1..16}}
	# slurmd insists on a plugin, and this one needs nothing mounted.
	echo CgroupPlugin=cgroup/v1 >/run/slurm/cgroup.conf
	head -c 128 /dev/urandom >/run/munge/key
	chmod 600 /run/munge/key
	export SLURM_CONF=/run/slurm/slurm.conf PATH=$SERVERS/usr/bin:$PATH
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
		--seed-file /run/munge/seed || fail 'munged does not start'
	"$SERVERS/usr/sbin/slurmctld-wlm" || fail 'slurmctld does not start'
	for i in {1..16}; do
		on "$i" "$SERVERS/usr/sbin/slurmd-wlm" -N "n$i" -d "$SERVERS/usr/sbin/slurmstepd-wlm" ||
			fail 'slurmd does not start'
	done
	within 300 slurm_is_idle
}

slurm_is_idle() {
	[[ $(sinfo -h -o '%t %D') == 'idle 16' ]]
}

# shape QDISC HOST...: what they send.
shape() {
	local i

	for i in "${@:2}"; do
		tc -n "n$i" -batch - <<<"qdisc replace dev eth1 $1" || fail "cannot shape n$i"
	done
}

# plant COMMAND...: each is one of tc's, for the switches.
plant() {
	printf '%s\n' "$@" | tc -batch - || fail 'cannot plant the fault'
}

after_case() {
	printf 'qdisc del dev %s\n' {trunk0,trunk1,port2}' root' {port7,port12}' ingress' |
		tc -force -batch - 2>/dev/null
	shape "$SOUND" {1..5}
	ip -n n10 link set eth1 mtu 1500
	printf 'link set %s up\n' admin3 port3 admin14 | ip -batch -
}

case_the_default_tests_pass_and_the_other_subcommands_read_them() {
	shape 'root netem rate 16mbit delay 10ms' {1..3}
	cluster 0 --hosts 'n[1-3]'
	same "$(pairs ping | wc -l) $(pairs send_lat | wc -l) $(pairs write_bw | wc -l)" '6 6 6'
	same "$(jq -c 'select(.inventory and .host == "n3") | [.device, .driver, .mtu, .address]' out)" \
		'["siw3","siw",1500,"198.18.0.3"]'
	same "$(jq -r 'select(.peer_host and .device != "siw" + .host[1:]) | .host' out)" ''
	within 60 nothing_runs
	mv out fabric.json
	exits 0 show fabric.json
	exits 0 compare fabric.json fabric.json
	exits 0 plot fabric.json
}

# lose_packets FROM TO: the switch drops every second full frame, and so leaves nothing to chance.
lose_packets() {
	local full="match ip dst 198.18.0.$2 match u16 0x400 0x400 at 2"

	plant "qdisc add dev port$1 ingress" \
		"filter add dev port$1 ingress protocol ip u32 $full action pass random determ drop 2"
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
	shape "$SLOW" 2 5
	plant "qdisc add dev port2 $SLOW"
	lose_packets 7 12
	lose_packets 12 7
	ip -n n10 link set eth1 mtu 1400
	ip link set admin14 down
	: >out
	kill_midway 16 &
	cluster 1 --hosts "$HOSTS" "$BRIEF"
	wait
	finds 'slow_host n2' 'slow_direction n5 sender' 'slow_pair n7,n12' 'mtu n10' \
		'unreachable n14' 'died n16'
}

case_a_slow_link_between_two_halves_is_named() {
	plant "qdisc add dev "{trunk0,trunk1}" ${SLOW/400/600}"
	cluster 1 --hosts "$HOSTS" "$BRIEF"
	finds 'slow_group n1,n2,n3,n4,n5,n6,n7,n8'
	same "$(finding slow_group '.other_hosts | join(",")')" n9,n10,n11,n12,n13,n14,n15,n16
}

# As when its power fails, no connection is closed.
case_a_host_that_vanishes_is_named_and_stops_by_itself() {
	: >out
	(within "$LIMIT" grep -q peer_host out && ip link set port3 down && ip link set admin3 down) &
	exits 1 cluster --json --timeout 20s --hosts 'n[1-4]' "$BRIEF"
	note
	wait
	finds 'hung n3'
	same "$(pairs | grep -cvw n3)" 6
	within 200 nothing_runs
}

case_incast_tests_every_pair() {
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
		cluster 0 --hosts "$HOSTS" --seed "$run" "$BRIEF"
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
	shape "$SLOW" 5
	cluster 1 --pattern random:4 "$BRIEF"
	finds 'slow_direction n5 sender'
	interrupt KILL 137 --hosts 'n[1-2]'
}

make_hosts >&2 || exit
shape "$SOUND" {1..16}
run_cases "$0"
