#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# A run as one of the host's many users: its memory, CPUs, namespaces, neighbours and sleep.

# shellcheck source=far.sh
. "$(dirname "$0")/far.sh"

PARAMETERS=/sys/module/rdma_krping/parameters

# The RDMA core would answer only after timeout=, and the client would have given up by then.
cold_neighbours() {
	far_host
	from_far OK "server,port=$PORT,clients=0,background,name=s"
	for _ in {1..6}; do
		ip neigh flush all
		expect OK "client,addr=$FAR,port=$PORT,count=1,timeout=10m"
	done
	expect OK stop=s
}
once 'a client connects with a cold ARP cache' cold_neighbours

namespace_is_let_go() {
	far_host
	from_far OK "server,port=$PORT,clients=0,background,name=s"
	nap 0.6
	expect OK "client,addr=$FAR,port=$PORT,count=1"
	ip netns delete far
	within 15 far_is_gone || fail 'the namespace lives on'
	expect ENODEV await=s
}
once 'a deleted namespace ends its runs' namespace_is_let_go

namespace_of_a_process() {
	far_host
	start_peer nsenter --net=/run/netns/far sleep 1000
	from_far OK "server,port=$PORT,clients=0,background,name=s"
	within 15 test "/proc/$PEER/ns/net" -ef /run/netns/far || fail 'sleep has not started'
	ip netns delete far
	nap 0.6
	expect OK "client,addr=$FAR,port=$PORT,count=1"
	kill "$PEER"
	within 15 far_is_gone || fail 'the namespace lives on'
}
once 'a namespace with a process in it keeps its runs' namespace_of_a_process

suspend_goes_through() {
	local delay=/sys/module/suspend/parameters/pm_test_delay

	needs_guest
	[[ -e /sys/power/pm_test ]] || skip 'needs CONFIG_PM_DEBUG'
	echo 0 >"$delay"
	echo freezer >/sys/power/pm_test
	defer eval 'echo none >/sys/power/pm_test'
	start_writer "server,addr=$ADDR,port=$PORT"
	await_live '* listen'
	echo freeze >/sys/power/state || fail 'the tasks could not be frozen'
	client OK count=1
	writer_gets OK
}
once 'a blocked write does not keep the host from suspending' suspend_goes_through

leave_cpuset() {
	echo 0 >"$TMP/cgroup/cgroup.procs"
	rmdir "$TMP/cgroup/krping"
	echo -cpuset >"$TMP/cgroup/cgroup.subtree_control"
	umount "$TMP/cgroup"
}

# threads_run_on LIST
threads_run_on() {
	local task name seen=0

	for task in /proc/[0-9]*; do
		read -r name 2>/dev/null <"$task/comm" || continue
		[[ $name == krping_* ]] || continue
		matches "$name" "$(<"$task/status")" "*Cpus_allowed_list:?$1"$'\n*'
		seen=$((seen + 1))
	done
	holds "$seen >= 5"
}

cpuset_holds() {
	local group=$TMP/cgroup/krping

	needs_guest
	(($(nproc) > 1)) || skip 'needs two CPUs'
	mkdir -p "$TMP/cgroup"
	mount -t cgroup2 none "$TMP/cgroup" || fail 'cannot mount cgroup2'
	defer leave_cpuset
	if ! { echo +cpuset >"$TMP/cgroup/cgroup.subtree_control" && mkdir "$group" &&
		echo 1 >"$group/cpuset.cpus" && echo 0 >"$group/cgroup.procs"; }; then
		fail 'cannot make a cpuset'
	fi
	loopback EINVAL count=1,cpu=0
	failed role=client EINVAL 'reason=*cpu=0*cpuset*'
	loopback OK count=1,cpu=1
	loopback OK test=read_bw,size=64,txdepth=2,count=0,background,name=c
	await_count read 10
	threads_run_on 1
	expect OK stop=c
}
once "threads stay in the writer's cpuset" cpuset_holds

zero_is_the_default() {
	local default

	reload
	default=$(<"$PARAMETERS/max_memory_mb")
	reload max_memory_mb=0
	matches 'at load' "$(<"$PARAMETERS/max_memory_mb")" "$default"
	echo 8 >"$PARAMETERS/max_memory_mb"
	echo 0 >"$PARAMETERS/max_memory_mb"
	matches 'in sysfs' "$(<"$PARAMETERS/max_memory_mb")" "$default"
}
once 'max_memory_mb=0 is the default, however it is set' zero_is_the_default

# leave_available MIB: a file in memory takes the rest.
leave_available() {
	local available

	mkdir -p "$TMP/filler"
	mount -t tmpfs -o size=100%,huge=always none "$TMP/filler" || fail 'cannot mount a tmpfs'
	defer umount "$TMP/filler"
	[[ $(</proc/meminfo) =~ MemAvailable:\ +([0-9]+) ]] && available=${BASH_REMATCH[1]}
	fallocate -l $((available - $1 * 1024))K "$TMP/filler/file" || fail 'cannot fill it'
}

# The guest fails if the OOM killer runs.
memory_is_short() {
	needs_guest
	leave_available 46
	loopback ENOMEM test=write_bw,txdepth=16000,qps=10,size=64,count=1
	record role=client 'reason=*the host has to spare*'
	loopback OK count=1
}
per_iwarp_device 'a run that the host has no memory for is refused' memory_is_short

run_cases
