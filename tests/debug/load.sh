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
CASE_LIMIT=$((600 * SLOW))
RUNS=500
CONNECTIONS=10000
# About 100 bytes for each connection.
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

has_connected() {
	nap 0.5
	read_live
	((${#LIVE[@]})) || fail 'the run has ended'
	read -r _ _ MADE _ <<<"${LIVE[0]}"
	((MADE >= $1))
}

# Sets HELD to the least of several readings. What waits for RCU or for the CM's time-wait
# comes and goes by a megabyte.
least_held() {
	local least=$((1 << 40))

	for _ in {1..10}; do
		memory_held
		((HELD >= least)) || least=$HELD
		nap 0.7
	done
	HELD=$least
}

# Memory is read while the run lasts, since its end would free what it had piled up. This comes
# first, since what other cases leave to be freed would hide growth.
many_connections() {
	local before knob=/proc/sys/net/ipv4/tcp_max_tw_buckets

	# TCP itself keeps a closed connection for a minute.
	defer sysctl -qw "net.ipv4.tcp_max_tw_buckets=$(<$knob)"
	echo 0 >$knob
	loopback OK test=conn,count=0,validate,background,name=conn
	# By then the pools of vmalloc() have filled.
	within 200 has_connected 3000 || fail "only $MADE connections"
	least_held
	before=$HELD
	has_connected 0
	within 500 has_connected $((MADE + CONNECTIONS)) || fail "only $MADE connections"
	least_held
	note "$DEV: $((HELD - before)) KiB more after $CONNECTIONS connections"
	expect OK stop=conn
	record name=conn verdict=stopped
	holds "$HELD - $before < $FLAT_KIB"
}
per_device "$CONNECTIONS connections in a row leave memory flat" many_connections

# Keeps in PEAK the most ends that it has seen at one time.
all_have_ended() {
	local ends

	ends=$(grep -c . "$COMMANDS")
	((ends <= PEAK)) || PEAK=$ends
	nap 1
	((ends == 0))
}

# Kept to one CPU, the runs leave the other to the write that starts them. rxe's own threads
# would still slow it until the first runs had ended, so their CPU is held meanwhile. Not on
# iWARP, which gives a connection only 10 s.
many_runs() {
	local start=$SECONDS PEAK=0 PEER=''

	if [[ $TRANSPORT != iwarp ]]; then
		start_peer chrt -f 1 taskset -c 1 sh -c 'echo holding; while :; do :; done'
		peer_says holding
	fi
	write_lines "$RUNS" "loopback,addr=$ADDR,background,validate,duration=2m,cpu=1,timeout=5m"
	[[ ! $PEER ]] || kill "$PEER"
	within 500 all_have_ended || fail 'the runs did not end'
	note "$DEV: $((SECONDS - start)) s"
	count_lines "$RUNS" '"verdict":"pass"' "$RESULTS"
	matches 'the most ends at one time' "$PEAK" $((2 * RUNS))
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
bounded once 'past max_memory_mb a run is refused' memory_cap

run_limit() {
	write_lines 1024 "server,addr=$ADDR,port=@,background"
	count_lines 1024 listen "$COMMANDS"
	refused EAGAIN 'limit of 1024 runs' count=1
	expect OK stop=all
	loopback OK count=1
}
bounded once 'past 1,024 runs one is refused' run_limit

name_limit() {
	local batch

	for batch in a b c d e; do
		write_lines 820 "server,addr=$ADDR,background,name=$batch@"$'\n'"stop=$batch@"
	done
	expect ENOENT await=a4
	expect ECANCELED await=a5
}
once 'past 4,096 names the oldest are forgotten' name_limit

queue_pair_limit() {
	expect EINVAL "loopback,addr=$ADDR,test=write_bw,threads=5,qps=205"
	read_log
	logged 1 '*limit of 1024 queue pairs*'
	loopback OK test=write_bw,threads=4,qps=256,size=1,txdepth=1,count=1,warmup=0
}
once 'past 1,024 queue pairs a run is refused' queue_pair_limit

has_threads() {
	nap 1
	IFS=' /' read -r _ _ _ _ THREADS _ </proc/loadavg
	((THREADS >= $1))
}

has_no_threads() {
	nap 5
	! pgrep '^krping_' >/dev/null
}

# Clients at a barrier keep their threads, 517 for the two ends of each, and use no CPU.
thread_limit() {
	local n base test=test=write_bw,threads=256,size=1,txdepth=1,count=1,warmup=0,timeout=5m

	has_threads 0
	base=$THREADS
	serve clients=17,barrier,timeout=5m
	for ((n = 1; n <= 15; n++)); do
		client OK "$test,background"
		within 200 has_threads $((base + n * 512)) || fail "client $n has no threads"
	done
	client EAGAIN "$test,name=refused"
	record name=refused 'reason=*limit of 8192 threads*'
	expect OK stop=all
	# A stop does not wait for a driver that is busy destroying 7,680 queue pairs.
	within 200 has_no_threads || fail 'the teardown does not end'
	loopback OK count=1
}
once 'past 8,192 threads a run is refused' thread_limit

run_cases
