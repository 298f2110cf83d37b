# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# One run of the module, perftest or rping, in the guest, on DEV and ADDR.
# Each measure_* sets FIGURE, or fails and leaves a few words in WHY.

RUN_LIMIT=30	# seconds of the guest's time
PORT=18000
MODULE_FAILURES=0

begin_measuring() {
	local program

	# The first start of a program waits for the host, which a counted clock takes for a hang.
	for program in fio perf rping; do
		"$program" --version &>/dev/null
	done
	CPUS=$(nproc)
	TMP=$(mktemp -d) || exit
	mkfifo "$TMP/never"
	exec {NEVER}<>"$TMP/never"
}

# nap SECONDS: starts no program, which would take the CPU from a run.
nap() {
	read -rt "$1" -u "$NEVER" _ || true
}

# calc EXPRESSION
calc() {
	awk "BEGIN { printf \"%.10g\", $1 }"
}

# median NUMBER...
median() {
	printf '%s\n' "$@" | sort -g |
		awk '{ v[NR] = $1 } END { printf "%.10g", (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# wanted ROW
wanted() {
	[[ $1 == *"$ONLY"* ]]
}

# Sets NOW, in microseconds. A counted clock jumps while its one CPU waits for a host's file, so
# there idle time is left out.
read_clock() {
	NOW=${EPOCHREALTIME/./}
	((CPUS > 1)) || [[ ! $(</proc/timer_list) =~ idle_sleeptime\ *:\ ([0-9]+) ]] ||
		NOW=$((NOW - BASH_REMATCH[1] / 1000))
}

# limited COMMAND...: sets TOOK, in microseconds.
limited() {
	local start status=0

	read_clock
	start=$NOW
	timeout -k 2 "$RUN_LIMIT" "$@" || status=$?
	read_clock
	TOOK=$((NOW - start))
	case $status in
	0) return 0 ;;
	124 | 137) WHY=hangs ;;
	*) WHY=fails ;;
	esac
	return 1
}

module_failed() {
	echo "bench: $1: $WHY" >&2
	tail -n 1 /proc/krping_results >&2
	MODULE_FAILURES=$((MODULE_FAILURES + 1))
	return 1
}

# run_module OPTIONS
run_module() {
	echo clear >/proc/krping
	limited tee /proc/krping <<<"loopback,addr=$ADDR,$1" >/dev/null || module_failed "$1"
}

# record_field KEY: sets FIGURE from the last record.
record_field() {
	local records

	mapfile -t records </proc/krping_results
	[[ ${records[*]: -1} =~ \"$1\":([1-9][0-9]*) ]] && FIGURE=${BASH_REMATCH[1]} && return
	WHY='no figure'
	module_failed "$1"
}

# measure_module TEST SIZE COUNT UNIT OPTIONS
measure_module() {
	run_module "test=$1,size=$2,count=$3,${5-}" || return
	case $4 in
	us) record_field p50 && FIGURE=$(calc "$FIGURE / 1000") ;;
	msg/s) record_field msgs_per_s ;;
	MiB/s) record_field bytes_per_s && FIGURE=$(calc "$FIGURE / 1048576") ;;
	esac
}

# start_server COMMAND...: returns once it listens on PORT.
start_server() {
	local deadline=$((SECONDS + RUN_LIMIT))

	timeout -k 2 $((2 * RUN_LIMIT)) "$@" &>"$TMP/server" &
	SERVER=$!
	while ((SECONDS < deadline)) && kill -0 "$SERVER" 2>/dev/null; do
		nap 0.1
		[[ ! $(rdma resource show cm_id) =~ LISTEN[^$'\n']*:$PORT\  ]] || return 0
	done
	end_server
	WHY='no server'
	return 1
}

# Once the client has its figure the server is of no more use, and may be spinning.
end_server() {
	kill "$SERVER" 2>/dev/null
	wait "$SERVER" 2>/dev/null
	return 0
}

# measure_perftest TEST SIZE COUNT UNIT [OPTION...]
measure_perftest() {
	local command status=0 columns

	PORT=$((PORT + 1))
	# -F and -N only leave out a warning about the CPU's clock and the search for a peak.
	command=("ib_$1" -R -F -d "$DEV" -p "$PORT" -s "$2" -n "$3" "${@:5}")
	[[ $1 != *_bw ]] || command+=(-N)
	start_server "${command[@]}" || return
	limited stdbuf -oL "${command[@]}" "$ADDR" &>"$TMP/client" || status=1
	end_server
	# A figure counts even if the parting that follows it goes wrong.
	read -ra columns < <(awk -v size="$2" '$1 == size && $2 ~ /^[0-9]+$/' "$TMP/client")
	if ((${#columns[@]} < 5)); then
		((status)) || WHY='no figure'
		return 1
	fi
	case $4 in
	us) FIGURE=${columns[4]} ;;	# t_typical, the median
	msg/s) FIGURE=$(calc "${columns[4]} * 1000000") ;;
	MiB/s) FIGURE=${columns[3]} ;;
	esac
	is_positive
}

is_positive() {
	WHY='no figure'
	[[ $FIGURE =~ ^[0-9.]+$ && $FIGURE == *[1-9]* ]]
}

# module_pings SIZE COUNT
module_pings() {
	run_module "test=ping,size=$1,count=$2,validate"
}

# rping_pings SIZE COUNT
rping_pings() {
	local status=0

	PORT=$((PORT + 1))
	start_server rping -s -a "$ADDR" -p "$PORT" -S "$1" || return
	limited rping -c -a "$ADDR" -p "$PORT" -S "$1" -C "$2" -V &>"$TMP/client" || status=1
	end_server
	return "$status"
}

# quickest_of N COMMAND...: sets QUICKEST to the least TOOK.
quickest_of() {
	local try

	for ((try = 0; try < $1; try++)); do
		"${@:2}" || return
		((try && QUICKEST < TOOK)) || QUICKEST=$TOOK
	done
}

# measure_ping PINGS SIZE COUNT: microseconds a ping. rping has no clock, so both are
# timed from outside, and the difference of two runs leaves out the start-up. That
# varies by more than many pings take, hence the quickest of each.
measure_ping() {
	local short

	quickest_of 3 "$1" "$2" 10 || return
	short=$QUICKEST
	quickest_of 2 "$1" "$2" $((10 + $3)) || return
	FIGURE=$(calc "($QUICKEST - $short) / $3")
	is_positive
}
