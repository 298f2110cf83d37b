#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317,SC2034,SC2119 # run_cases calls the cases, and reads CASE_LIMIT
#
# Many runs, many connections, and each limit, in a guest of 4 GiB. tools/vm fails a
# guest that wakes the OOM killer.

# shellcheck source=../selftests/lib.sh
. "$(dirname "$0")/../selftests/lib.sh"
# shellcheck source=../selftests/memory.sh
. "$HERE/memory.sh"

ERRNO_OF['Resource temporarily unavailable']=EAGAIN
CASE_LIMIT=600
RUNS=500
CONNECTIONS=10000
# Less than the smallest object that a connection could leave: 64 bytes for each of its ends.
FLAT_KIB=1024

# A case's own output shows only if it fails.
exec {NOTES}>&1
note() {
	echo "# $*" >&"$NOTES"
}

# write_lines N LINE: in one write, with each line's number in place of @.
write_lines() {
	local n text=''

	for ((n = 1; n <= $1; n++)); do
		text+=${2//@/$n}$'\n'
	done
	expect_raw OK "$text"
}

# count_lines N PATTERN FILE
count_lines() {
	matches "the lines of $3 like '$2'" "$(grep -cE "$2" "$3")" "$1"
}

# Keeps in PEAK the most ends that it has seen at one time.
all_have_ended() {
	local ends

	ends=$(grep -c . "$COMMANDS")
	((ends <= PEAK)) || PEAK=$ends
	nap 1
	((ends == 0))
}

# Kept to one CPU, the runs leave the other to the write that starts them.
many_runs() {
	local start=$SECONDS PEAK=0

	write_lines "$RUNS" "loopback,addr=$ADDR,background,validate,count=5,cpu=1,timeout=5m"
	within 500 all_have_ended || fail 'the runs did not end'
	note "$DEV: $((SECONDS - start)) s, with up to $PEAK ends at one time"
	count_lines "$RUNS" '"verdict":"pass"' "$RESULTS"
}
per_device "$RUNS loopback runs from one write pass" many_runs

# No client starts until all are connected.
many_ends() {
	serve "clients=$RUNS,barrier,timeout=5m"
	write_lines "$RUNS" "client,addr=$ADDR,port=$PORT,background,validate,count=5,timeout=5m"
	expect OK await=server
	within 60 is_idle || fail 'the clients did not end'
	count_lines $((2 * RUNS)) '"verdict":"pass"' "$RESULTS"
}
once "$((2 * RUNS)) ends that meet at a barrier pass together" many_ends

# refused ERRNO REASON OPTIONS
refused() {
	start_clock
	loopback "$1" "$3,name=refused"
	took 0 3000
	record name=refused verdict=fail "errno=$1" "reason=*$2*"
}

# The cap is a quarter of the memory, and a ping takes three times its size.
memory_cap() {
	refused ENOMEM max_memory_mb= size=1G,count=1
	clear_records
	serve clients=9,barrier
	write_lines 8 "client,addr=$ADDR,port=$PORT,size=100M,count=1,mem_mode=mr,background,timeout=1m"
	within 120 grep -q ENOMEM "$RESULTS" || fail 'none of 8 runs of 300 MiB was refused'
	expect OK stop=all
	count_lines 0 'ENOMEM","reason":"[^"]*cannot allocate' "$RESULTS"
	count_lines '[1-9]*' 'would pass max_memory_mb=' "$RESULTS"
	loopback OK size=100M,count=1,mem_mode=mr
}
once 'past max_memory_mb a run is refused' memory_cap

run_limit() {
	write_lines 1024 "server,addr=$ADDR,port=@,background"
	count_lines 1024 listen "$COMMANDS"
	refused EAGAIN 'limit of 1024 runs' count=1
	expect OK stop=all
	loopback OK count=1
}
once 'past 1,024 runs one is refused' run_limit

queue_pair_limit() {
	expect EINVAL "loopback,addr=$ADDR,test=write_bw,threads=5,qps=205"
	read_log
	logged 1 '*limit of 1024 queue pairs*'
	loopback OK test=write_bw,threads=4,qps=256,size=1,txdepth=1,count=1,warmup=0
}
once 'past 1,024 queue pairs a run is refused' queue_pair_limit

has_connected() {
	nap 0.5
	read_live
	((${#LIVE[@]})) || fail 'the run has ended'
	read -r _ _ MADE _ <<<"${LIVE[0]}"
	((MADE >= $1))
}

# Memory is read while the run lasts, since its end would free what it had piled up.
many_connections() {
	local before knob=/proc/sys/net/ipv4/tcp_max_tw_buckets

	# TCP itself keeps a closed connection for a minute.
	defer sysctl -qw "net.ipv4.tcp_max_tw_buckets=$(<$knob)"
	echo 0 >$knob
	loopback OK test=conn,count=$((CONNECTIONS + 1000)),validate,background,name=conn
	within 200 has_connected 500 || fail "only $MADE connections"
	memory_held
	before=$HELD
	within 500 has_connected $((CONNECTIONS + 500)) || fail "only $MADE connections"
	memory_held
	note "$DEV: $((HELD - before)) KiB more after $CONNECTIONS connections"
	expect OK await=conn
	holds "$HELD - $before < $FLAT_KIB"
}
per_device "$CONNECTIONS connections in a row leave memory flat" many_connections

has_threads() {
	nap 1
	IFS=' /' read -r _ _ _ _ THREADS _ </proc/loadavg
	((THREADS >= $1))
}

# Clients at a barrier keep their threads, 517 for the two ends of each, and use no CPU.
thread_limit() {
	local n base test=test=write_bw,threads=256,size=1,txdepth=1,count=1,warmup=0,timeout=1m

	has_threads 0
	base=$THREADS
	serve clients=17,barrier,timeout=1m
	for ((n = 1; n <= 15; n++)); do
		client OK "$test,background"
		within 60 has_threads $((base + n * 512)) || fail "client $n has no threads"
	done
	client EAGAIN "$test,name=refused"
	record name=refused 'reason=*limit of 8192 threads*'
	expect OK stop=all
	loopback OK count=1
}
once 'past 8,192 threads a run is refused' thread_limit

run_cases
