# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Two linked guests, a and b, each running "agent", and what can be done to them.

declare -A KERNEL=([a]=6.1 [b]=6.12) NAME=([a]=6.1 [b]=6.12)
declare -A MODULE=()	# for a side that is not to have this tree's
declare -A vm_pid to_guest from_guest watch_started
VM_OPTIONS=()
GUEST_LIMIT=2400 ASK_LIMIT=180

# Ends the case. What it has printed so far is shown.
fail() {
	echo "$*"
	exit 1
}

# ask SIDE COMMAND [SECONDS]: runs COMMAND there and sets ANSWER to its output.
ask() {
	local tag=@$EPOCHREALTIME deadline=$((SECONDS + ${3:-$ASK_LIMIT})) line='' part

	[[ ! -e $DIR/$1.deaf ]] || fail "the ${NAME[$1]} guest no longer answers"
	echo "${NAME[$1]}> $2"
	echo "$tag $2" >&"${to_guest[$1]}"
	ANSWER=''
	while ((SECONDS < deadline)); do
		if ! IFS= read -r -t 1 -u "${from_guest[$1]}" part; then
			line+=$part
			kill -0 "${vm_pid[$1]}" 2>/dev/null || break
			continue
		fi
		line+=$part
		if [[ $line == "$tag "* ]]; then
			[[ $line == "$tag 0" ]] || fail "that ended with status ${line#* }"
			return 0
		fi
		echo "$line"
		ANSWER+=${ANSWER:+$'\n'}$line line=''
	done
	# Spare the later cases the same wait.
	: >"$DIR/$1.deaf"
	fail "the ${NAME[$1]} guest did not answer"
}

guests_start() {
	local side fd

	# Build first: that must not count against the time allowed for a boot.
	for side in a b; do
		tools/vm --kernel "${KERNEL[$side]}" --prepare || exit
	done
	DIR=$(mktemp -d -t krping-wire.XXXXXX) || exit
	trap guests_clean_up EXIT
	mkdir -p "$LOGS"
	for side in a b; do
		mkfifo "$DIR/$side".{to,from}
		# Opened both ways, a FIFO never blocks in open() or raises SIGPIPE.
		exec {fd}<>"$DIR/$side.to"
		to_guest[$side]=$fd
		exec {fd}<>"$DIR/$side.from"
		from_guest[$side]=$fd
		setpriv --pdeathsig TERM tools/vm --kernel "${KERNEL[$side]}" --memory 1024 \
			--link "$DIR" --side "$side" --input "$DIR/$side.to" \
			--timeout "$GUEST_LIMIT" --log "$LOGS/wire-${NAME[$side]}.console" \
			"${VM_OPTIONS[@]}" ${MODULE[$side]:+--module "${MODULE[$side]}"} tests/wire/agent \
			>"$DIR/$side.from" 2>"$DIR/$side.errors" &
		vm_pid[$side]=$!
	done
}

guests_clean_up() {
	local pid

	for pid in $(jobs -pr); do
		kill "$pid"
	done
	wait
	rm -rf "$DIR"
}

# guest_end SIDE: returns the status of tools/vm.
guest_end() {
	echo '@ exit' >&"${to_guest[$1]}"
	timeout "$ASK_LIMIT" tail -s 0.1 --pid="${vm_pid[$1]}" -f /dev/null || kill "${vm_pid[$1]}"
	wait "${vm_pid[$1]}"
}

qemu_pid() {
	pgrep -P "${vm_pid[$1]}" '^qemu-system'
}

# guest_waits SIDE: prints "THREAD NS" for how long each of QEMU's threads has waited for one
# of the host's CPUs, if the host's kernel counts that.
guest_waits() {
	local task waited

	for task in /proc/"$(qemu_pid "$1")"/task/*; do
		read -r _ waited _ <"$task/schedstat" && echo "${task##*/} $waited"
	done 2>/dev/null
}

# watch_start SIDE
watch_start() {
	guest_waits "$1" >"$DIR/$1.waits"
	watch_started[$1]=${EPOCHREALTIME/./}
}

# watch_read SIDE: sets MS to the time since watch_start, less what a busy host has withheld.
watch_read() {
	local withheld

	MS=$(((${EPOCHREALTIME/./} - watch_started[$1]) / 1000))
	withheld=$(guest_waits "$1" | awk '
		FILENAME != "-" { before[$1] = $2; next }
		$2 - before[$1] > most { most = $2 - before[$1] }
		END { print int(most / 1e6) }' "$DIR/$1.waits" -)
	echo "$MS ms, of which the host withheld $withheld"
	MS=$((MS - withheld))
}

# Kills QEMU alone, so that tools/vm still judges the console.
guest_kill() {
	local pid

	pid=$(qemu_pid "$1") || fail "the ${NAME[$1]} guest is not running"
	kill -KILL "$pid"
}

# Frames go to a socket's name, so without the names they vanish while both
# interfaces stay up, as when a switch fails.
link_cut() {
	mkdir -p "$DIR/cut" && mv "$DIR"/[ab].{rxe,siw} "$DIR/cut"
}

link_restore() {
	mv "$DIR"/cut/* "$DIR"
}
