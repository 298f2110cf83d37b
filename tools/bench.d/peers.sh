# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Ten times the clients, or the queue pairs, should cost at most ten times as much.

PEERS_ROW='  %-22s %9s %9s %6s %9s %9s %6s\n'
PEERS_COUNT=100	# iterations on each connection

# shellcheck disable=SC2059
peers_row() {
	printf "$PEERS_ROW" "$@"
}

# start_peers CLIENTS OPTIONS: the barrier has them all connected at the same time.
start_peers() {
	local n at

	PORT=$((PORT + 1))
	at=addr=$ADDR,port=$PORT,background
	echo clear >/proc/krping
	echo "server,$at,name=bench,clients=$1,barrier,wait=$RUN_LIMIT" >/proc/krping || return
	for ((n = 0; n < $1; n++)); do
		echo "client,$at,name=bench$n,$2" >/proc/krping || return
	done
}

# time_peers CLIENTS OPTIONS: milliseconds from the first command to the last teardown.
time_peers() {
	local n start=${EPOCHREALTIME/./}

	WHY=fails
	start_peers "$1" "$2,count=$PEERS_COUNT" || return
	for ((n = 0; n < $1; n++)); do
		echo "await=bench$n" >/proc/krping || return
	done
	echo await=bench >/proc/krping || return
	FIGURE=$(calc "$((${EPOCHREALTIME/./} - start)) / 1000")
}

# weigh_peers CLIENTS OPTIONS: KiB for both ends. Once one has sent, all are set up.
weigh_peers() {
	local idle deadline=$((SECONDS + RUN_LIMIT))

	memory_held
	idle=$HELD WHY=fails
	start_peers "$1" "$2,count=0" || return
	until [[ $(</proc/krping) == *"-$DEV "[1-9]* ]]; do
		((SECONDS < deadline)) || return
		nap 0.01
	done
	memory_held
	FIGURE=$((HELD - idle))
	[[ ! $(</proc/krping_results) ]]
}

# growth FIGURE FIGURE
growth() {
	if [[ $1 == [1-9]* && $2 == [1-9]* ]]; then printf %.2f "$(calc "$2 / $1")"; else echo -; fi
}

# multiply TEST clients|qps
multiply() {
	local measure n clients qps figures row=()

	wanted "$1, $2" || return 0
	for measure in time_peers weigh_peers; do
		figures=()
		for n in 10 100; do
			if [[ $2 == clients ]]; then clients=$n qps=1; else clients=1 qps=$n; fi
			if "$measure" "$clients" "test=$1,qps=$qps"; then
				figures+=("$FIGURE")
			else
				figures+=("$WHY")
				module_failed "test=$1,$2=$n"
			fi
			echo stop=all >/proc/krping
			# The kernel frees threads and queue pairs after a grace period.
			nap 2
		done
		row+=("$(shown "${figures[0]}")" "$(shown "${figures[1]}")" "$(growth "${figures[@]}")")
	done
	peers_row "$1, $2" "${row[@]}"
}

peers() {
	peers_row "$PEERS_COUNT iterations each" 'ms, 10' 'ms, 100' ratio 'KiB, 10' 'KiB, 100' ratio
	multiply send_lat clients
	multiply send_lat qps
	multiply txn qps
}
part peers counted peers 'time and memory at 10 and 100 clients or queue pairs, in counted time'
