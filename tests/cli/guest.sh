#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The cases are called by run_cases, and the addresses need no quotes.
# shellcheck disable=SC2317,SC2086
#
# krping run and krping check against the module: tools/vm --no-load tests/cli/guest.sh

# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

[[ ${KRPING_GUEST-} == 1 ]] || { echo "This loads modules; run it through tools/vm." >&2; exit 2; }

KRPING=$TOP/krping
RXE=192.0.2.1 SIW=198.51.100.1
PARAMETERS=/sys/module/rdma_krping/parameters

after_case() {
	[[ ! -e /proc/krping ]] || echo stop=all >/proc/krping
	[[ ! -e /proc/krping ]] || echo 4096 >$PARAMETERS/max_results
}

loaded() {
	[[ -e /proc/krping ]] || insmod "$KRPING_KO"
}

# live N PATTERN: /proc/krping has N such lines.
live() {
	count /proc/krping "$2"
	((COUNT == $1))
}

pinging() {
	live 2 '*-rxe0 [1-9]* [1-9]* * * * * * *'
}

# start ARG...: krping in the background, as PID, with its output in "late".
start() {
	"$KRPING" "$@" >late 2>late.err &
	PID=$!
}

has_ended() {
	! kill -0 "$PID" 2>/dev/null
}

# ends STATUS
ends() {
	within 30 has_ended
	wait "$PID"
	same "status $?" "status $1"
	mv late out
	mv late.err err
}

case_the_module_is_loaded_if_it_can_be() {
	[[ ! -e /proc/krping ]] || rmmod rdma_krping
	KRPING_KO=/nonexistent exits 2 run loopback,addr=$RXE,count=1
	warns 'cannot load rdma_krping*'
	exits 0 run loopback addr=$RXE count=3 size=1k..4k validate
	shows 'ping,validate: client on rxe0 (rxe, roce) to 192.0.2.1' '* MiB/s *' \
		'1 KiB 3 * pass' '2 KiB 3 * pass' '4 KiB 3 * pass'
}

case_a_user_is_told_to_be_root() {
	loaded
	cp "$KRPING" /tmp/krping
	KRPING=setpriv exits 2 --reuid 65534 /tmp/krping run loopback,addr=$RXE,count=1
	warns 'only root *'
}

case_json_is_the_modules_records() {
	exits 0 run --json clear "loopback,addr=$SIW,test=send_lat,size=1:64,count=5,name=a\"/µ"
	lines out 2 '{*}'
	cmp out /proc/krping_results
}

case_each_verdict_has_its_status_and_reason() {
	exits 2 run loopback,addr=$RXE,sise=4
	warns '"sise=4": unknown option; did you mean "size"?*'
	exits 2 run loopback,addr=192.0.2
	warns '"addr=192.0.2": addr takes *'
	exits 1 run --csv client,addr=$SIW
	shows 'seq,*' '*,fail,ECONNREFUSED,*'
	warns '*nobody listens*'
	exits 4 run loopback,addr=$SIW,test=atomic_lat
	shows 'skip, EOPNOTSUPP: *no atomics'
	exits 1 run loopback,addr=$RXE,test=mw,case=fastreg.domain.local_inv
	shows 'fail mw.fastreg.domain.local_inv.read: *' '0 passed, 1 failed, 0 skipped'
}

case_a_plan_runs_only_if_all_of_it_is_sound() {
	printf '\xef\xbb\xbf# plan\r\nLoopback, addr = %s, count=1\r\n\r\n' $RXE >plan
	echo "loopback,addr=$SIW,bw,count=2,seed=7" >>plan
	exits 0 run --json - <plan
	shows '*"test":"ping"*"iters":1,*' '*"test":"write_bw"*"iters":2,*seed=7,*'
	lines out 0 '*name*'
	echo nonsense >>plan
	exits 2 run - <plan
	warns 'line 5: *'
	lines out 0 '*'
}

case_host_names_are_resolved() {
	printf '%s\n' '127.0.1.1 card' "$RXE card" '2001:db8:1::1 card' >hosts
	echo 'hosts: files' >nsswitch.conf
	mount --bind hosts /etc/hosts && mount --bind nsswitch.conf /etc/nsswitch.conf || exit
	exits 0 run --json loopback,addr=card,src=$RXE,count=1 loopback,addr6=card,src=card,count=1
	shows '*"peer":"192.0.2.1:*' '*"peer":"\[2001:db8:1::1\]:*'
	exits 2 run client,addr=absent
	warns 'cannot resolve "absent"*'
	umount /etc/hosts /etc/nsswitch.conf
}

case_records_of_other_runs_stay_out() {
	loaded
	start run --json loopback,addr=$RXE,name=same
	within 30 pinging
	echo loopback,addr=$RXE,name=same,count=1 >/proc/krping
	exits 0 run --json loopback,addr=$RXE,count=2 loopback,addr=$RXE,count=3,name=same
	lines out 2 '*"verdict":"pass"*'
	exits 0 run stop=all
	ends 1
	lines out 1 '*'
	shows '*"verdict":"stopped"*'
}

case_a_server_shows_each_client_as_it_ends() {
	loaded
	start run server,clients=3,name=s
	within 30 live 1 '* listen'
	exits 1 run server,name=s
	exits 0 run client,addr=$RXE,count=1 client,addr=$SIW,count=2
	within 30 grep -q "pass *$SIW:" late
	exits 0 run client,addr=$SIW,count=3
	ends 0
	shows "64 B 1 * pass $RXE:*" "64 B 2 * pass $SIW:*" "64 B 3 * pass $SIW:*"
	lines out 0 '*fail*'
}

case_await_shows_the_latest_run_of_its_name() {
	local count

	for count in 1 2; do
		exits 0 run server,background,name=b
		warns '* run await=b'
		exits 0 run client,addr=$RXE,count=$count,size=1:2
		exits 0 run --json await=b
		lines out 2 '*'
		lines out 2 "*\"role\":\"server\"*\"iters\":$count,*"
	done
	exits 0 run client,addr=$SIW,background,name=b
	exits 1 run await=b
	shows 'fail, ECONNREFUSED: *'
	lines out 0 '*: server *'
}

case_ctrl_c_keeps_the_figures_so_far() {
	loaded
	start run loopback,addr=$RXE
	within 30 pinging
	kill -INT "$PID"
	ends 130
	shows '64 B +([0-9]) * stopped'
	live 0 '*' || fail 'it still runs'
}

case_a_kill_or_a_closed_pipe_ends_the_run() {
	loaded
	start run loopback,addr=$RXE
	within 30 pinging
	kill -KILL "$PID"
	within 30 live 0 '*'
	timeout 60 "$KRPING" run loopback,addr=$RXE | (within 30 pinging)
	same "${PIPESTATUS[*]}" '141 0'
	live 0 '*' || fail 'it still runs'
}

case_progress_shows_on_a_terminal_only() {
	loaded
	TERM=vt100 timeout 60 script -qec "${KRPING@Q} run loopback,addr=$SIW,duration=3" /dev/null >out
	grep -q $'\rrunning 0:0[0-9], this host posts .* MiB/s' out || fail 'no progress'
	exits 0 run loopback,addr=$SIW,duration=700ms
	[[ ! -s err ]] || fail 'progress without a terminal'
}

case_other_writers_cannot_take_a_runs_records() {
	loaded
	echo 4 >$PARAMETERS/max_results
	start run --json server,clients=2
	within 30 live 1 '* listen'
	kill -STOP "$PID"
	echo client,addr=$SIW,count=1,size=1..32 >/proc/krping
	echo clear >/proc/krping
	echo client,addr=$SIW,count=1 >/proc/krping
	kill -CONT "$PID"
	ends 0
	lines out 7 '{*"role":"server"*}'
	[[ ! -s err ]] || fail 'a warning'

	echo 0 >$PARAMETERS/max_results
	exits 0 check --only mw.fastreg.qp --only ping.plain --only verbs.data.opcode.send rxe0
	shows 'rxe0 1/1 - - 3/3 - 1/1 -' 'PASS: 5 passed, 0 failed, 0 skipped'
}

case_await_and_stop_count_the_records_that_are_gone() {
	local verb

	loaded
	echo 2 >$PARAMETERS/max_results
	echo loopback,addr=$SIW,count=1,size=1..16,background,name=b >/proc/krping
	echo await=b >/proc/krping
	for verb in await stop; do
		exits 0 run --json $verb=b
		lines out 2 '{*}'
		warns '3 records are missing*'
	done
}

case_twins_are_told_apart() {
	local twin=loopback,addr=$RXE,name=same,seed=1

	loaded
	start run --json $twin
	within 30 pinging
	echo $twin,count=1 >/proc/krping
	exits 0 run stop=all
	ends 1
	lines out 1 '*'
}

case_commands_as_people_type_them() {
	exits 0 run --json loopback $RXE:9999 write_bw iters=10 size=1.5k '# a comment, with addr=x'
	shows '*"test":"write_bw"*"peer":"192.0.2.1:9999",*"size":1536,"iters":10,*'
	exits 2 run loopback,addr=localhost
	warns '*loopback,dev=DEVICE*'
	exits 2 run loopback -d rxe0
	warns '*write dev=rxe0'
	exits 4 run --json loopback,dev=siw0,test=atomic_lat loopback,dev=siw0,count=1
	shows '*"verdict":"skip"*' '*"verdict":"pass"*'
}

case_a_case_has_one_name() {
	local name

	for name in data.send verbs.data.opcode.send; do
		exits 0 check --only $name --json siw0
		mv out saved
		exits 0 show --tap saved
		shows "ok 1 siw0 $name"
		exits 0 run --json loopback,dev=siw0,case=$name
		lines out 1 '*"verdict":"pass"*'
	done
}

case_check_finds_each_devices_addresses() {
	exits 0 check --only ping.ipv6 --json
	shows '*"device":"rxe0"*"peer":"\[2001:db8:1::1\]:*' '*"device":"siw0"*"peer":"\[2001:db8:2::1\]:*'
	exits 4 check --only ping.read_inv rxe0
	shows 'rxe0 ping.read_inv *no READ_WITH_INV' 'SKIP: 0 passed, 0 failed, 1 skipped'
	exits 2 check mlx5_0
	warns '*this host has rxe0, siw0'
	exits 2 check --only mw.fastreg.nonsense
}

# Runs the command that the summary gives for its only failure.
repeats() {
	local words

	read -ra words < <(grep -F "      $KRPING " out)
	exits 1 "${words[@]:1}"
}

case_check_gives_the_command_that_repeats_a_failure() {
	exits 1 check --only mw.fastreg.domain rxe0
	shows 'rxe0 mw.fastreg.domain.\* (2), first: *' 'rxe0 - - - 4/6 *' 'FAIL: 4 passed, 2 failed, *'
	repeats
	shows '4 passed, 2 failed, 0 skipped'
	exits 1 check --only mw.type2.qp.remote --seed 77 rxe0
	repeats
	shows 'rxe0 mw.type2.qp.remote_inv.read: *' 'Checking rxe0 *, seed 77'
}

# sum PATTERN: of the numbers that it picks from the output.
sum() {
	grep -oP "$1" out | awk '{ sum += $1 } END { print sum }'
}

# Stock rxe and siw fail and skip hundreds of cases. A prompt takes the 24th line.
case_check_ends_with_one_screen() {
	local KRPING=krping PATH=$TOP:$PATH failed skipped words

	LIMIT=1200 exits 1 check
	mv out all
	tail -n 23 all >out
	! grep -E '.{81}' out || fail 'the last screen is too wide'
	shows 'Speed: *' 'Passed: *' 'siw0 no atomics (+([0-9]));*' '+([0-9]) krping check rxe0 --seed * --only mw.type'
	read -r _ _ _ failed _ skipped _ < <(tail -n 1 out)
	same "$(sum '^ +\K\d+(?=  krping check )') failed" "$failed failed"
	same "$(sum ' \(\K\d+(?=\)(;|$))') skipped" "$skipped skipped"
	lines all 1 'rxe0 mw.fastreg.domain.\* (2), first: the owner *'
	lines all 1 'krping run loopback,*,seed=+([0-9]),case=fastreg.domain.'

	read -ra words < <(grep 'krping check .* mw.fastreg' out)
	exits 1 "${words[@]:2}"
	shows "FAIL: * passed, ${words[0]} failed, *"
}

case_check_runs_the_cases_that_it_lists() {
	local only=(--only ping.plain --only mw.fastreg.qp --only mw.type2.inside.aligned
		--only verbs.data.opcode.send)

	exits 0 check --list --json "${only[@]}"
	mv out listed
	exits 0 check --json --seed 9 "${only[@]}" rxe0
	jq -c 'select(.options | contains(",seed=9,")) | {name: (.step // .test + "." + .case), rule}' \
		out | diff - listed
}

case_check_fails_fast_in_a_suite_and_bundles_it() {
	loaded
	echo clear >/proc/krping
	echo 'before the check' >/dev/kmsg
	exits 1 check --only mw.type1 --only verbs --fail-fast --bundle bug.tar.gz rxe0
	shows 'FAIL: * 1 failed, *' '*the rest did not run'
	live 0 '*' || fail 'it still runs'
	(($(wc -l </proc/krping_results) < $("$KRPING" check --list --only mw.type1 | wc -l))) ||
		fail 'the suite ran to its end'
	tar -xzf bug.tar.gz --strip-components=1 || exit
	cat kernel.log versions.txt devices-after.txt >out
	grep -q '^\[.*\] krping: mw type1.* failed: ' out || fail 'no kernel log'
	lines kernel.log 0 '*before the check'
	shows 'module rdma_rxe: *build id *' '*/rxenet/mtu: +([0-9])' '*/hw_counters/sent_pkts: *' \
		'*/gids/0: fe80:*'
}

case_check_takes_known_failures() {
	printf '%s\n' 'rxe mw.fastreg.domain.*_inv.read' 'siw0 mw.fastreg.domain.local_inv.*' >known
	exits 0 check --only mw.fastreg.domain.local --expect known --tap
	shows 1..2 'ok 1 rxe0 mw.fastreg.domain.local_inv.read # SKIP known failure: *' \
		'ok 2 siw0 mw.fastreg.domain.local_inv.read'
	warns 'known:2: * now passes'
}

case_check_runs_against_a_peer() {
	exits 1 check --peer $SIW --port 7000 --only ping
	shows 'siw0 ping.plain: *nobody listens*' 'siw0 ping.\* (8) not run, *clients=0*'
	echo server,clients=0,port=7000,background,name=peer >/proc/krping
	exits 0 check --peer $SIW:7000 --only speed.write
	shows 'siw0 - +([0-9.]) - - +([0-9.]) -' 'PASS: 2 passed, *'
	lines /proc/krping_results 2 '*"name":"peer"*"verdict":"pass"*'
	exits 1 check --peer $SIW --port 7000 --only verbs
	shows "+([0-9]) $KRPING check --peer $SIW --port 7000 siw0 --seed * --only verbs."
	exits 2 check --peer 203.0.113.1
	warns 'no RDMA device leads to*'
}

case_check_that_is_stopped_is_no_pass() {
	loaded
	start check --tap --only speed --bundle stopped.tar.gz
	within 30 live 2 '*-rxe0 *'
	kill -TERM "$PID"
	ends 143
	shows 'Bail out! *'
	lines out 0 '1..*'
	tar -xzOf stopped.tar.gz --wildcards '*/summary.txt' >out
	shows 'STOPPED: *'
}

# Last, since it takes the devices away.
case_check_says_what_a_device_lacks() {
	ip address flush dev siwnet
	exits 1 check siw0
	shows 'siw0 ping.plain: its interface has no IP address*'
	exits 1 check --only ping.plain
	shows 'FAIL: 1 passed, 1 failed, *'
	# The CM gives this interface's addresses to rxe0.
	rdma link add siw1 type siw netdev rxenet || exit
	exits 1 check --only ping.plain --tap siw1 rxe0
	lines out 1 'not ok *'
	rdma link delete siw1 || exit
	ip link set siwnet down
	exits 0 check --only ping.plain
	shows 'PASS: 1 passed, 0 failed, 1 skipped'
	echo 'ping.*' >known
	exits 1 check --expect known siw0
	shows 'siw0 ping.plain: its port is not active*'
	rdma link delete rxe0 && rdma link delete siw0 || exit
	exits 4 check
	lines err 2 'rdma link add * type @(rxe|siw) netdev *'
}

run_cases "$0"
