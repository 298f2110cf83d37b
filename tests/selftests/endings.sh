#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317,SC2119 # run_cases calls the cases; serve needs no options
#
# Ways for a run to end early: signals, stop=, time-outs, and nobody there.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# The promise is a second; the rest is for the shell in an emulated guest.
QUICKLY=1500

# signal_writer SIGNAL
signal_writer() {
	start_clock
	kill "-$1" "$WRITER"
	if [[ $1 == KILL ]]; then
		reap "$WRITER"
		matches "the writer's status" "$STATUS" 137
	else
		writer_gets EINTR
	fi
	took 0 "$QUICKLY"
}

signal_stops_client() {
	serve
	start_writer "client,addr=$ADDR,port=$PORT"
	await_traffic
	signal_writer "$1"
	expect OK await=server
	record role=client verdict=stopped errno=EINTR 'iters=[1-9]*' 'bytes=[1-9]*'
	record role=server verdict=stopped errno=ECANCELED 'iters=[1-9]*'
	log_is_calm
}
bounded per_device 'SIGINT stops a client' signal_stops_client INT
for signal in TERM HUP QUIT KILL; do
	bounded once "SIG$signal stops a client" signal_stops_client "$signal"
done

signal_stops_server() {
	start_writer "server,addr=$ADDR,port=$PORT"
	await_live '* listen'
	client OK background,name=c
	await_traffic
	signal_writer INT
	expect ECANCELED await=c
	record role=server verdict=stopped errno=EINTR
	record role=client verdict=stopped errno=ECANCELED
}
bounded per_device 'a signal stops a server' signal_stops_server

signal_stops_listener() {
	start_writer "server,addr=$ADDR,port=$PORT"
	await_live '* listen'
	signal_writer INT
	record role=server verdict=stopped errno=EINTR
}
bounded per_device 'a signal stops a listener' signal_stops_listener

# signal_beats_silence STEP
signal_beats_silence() {
	old_server 64 "silent:$1"
	start_writer "client,addr=$ADDR,port=$PORT,timeout=1h"
	peer_says silent
	signal_writer TERM
	record role=client verdict=stopped errno=EINTR
}
bounded per_device 'a signal stops a client that is connecting' signal_beats_silence accept
bounded per_device 'a signal stops a client whose peer is silent' signal_beats_silence write

signal_ends_the_plan() {
	start_writer "loopback,addr=$ADDR"$'\n'"loopback,addr=$ADDR,count=1"
	await_traffic
	signal_writer INT
	records 1
	record role=client verdict=stopped errno=EINTR
}
bounded once 'a signal ends the rest of the write' signal_ends_the_plan

other_signals() {
	local signal number

	start_writer "server,addr=$ADDR,port=$PORT"
	await_live '* listen'
	number=${LIVE[*]}
	for signal in WINCH CHLD USR1 STOP CONT TSTP CONT; do
		kill "-$signal" "$WRITER"
		# Time to do harm in: there is no event to wait for.
		nap 0.05
	done
	read_live
	matches 'the listener' "${LIVE[*]}" "$number"
	client OK count=3
	writer_gets OK
	pinged role=server 64 3
}
once 'other signals neither end nor restart a run' other_signals

stop_client() {
	start_writer "server,addr=$ADDR,port=$PORT"
	await_live '* listen'
	client OK count=0,background,name=c
	await_traffic
	start_clock
	expect OK stop=c
	expect ECANCELED await=c
	writer_gets OK
	took 0 "$QUICKLY"
	record role=client verdict=stopped errno=ECANCELED 'iters=[1-9]*'
	record role=server verdict=stopped errno=ECANCELED
	log_is_calm
}
bounded per_device "stop= of a client lets the server's write succeed" stop_client

stop_server() {
	serve
	start_writer "client,addr=$ADDR,port=$PORT"
	await_traffic
	start_clock
	expect OK stop=server
	writer_gets ECANCELED
	took 0 "$QUICKLY"
	expect ECANCELED await=server
	record role=client verdict=stopped errno=ECANCELED
	record role=server verdict=stopped errno=ECANCELED
}
bounded per_device 'stop= of a server stops its client' stop_server

stop_picks_by_name() {
	serve
	start_writer "loopback,addr=$ADDR,name=serve"
	await_traffic
	expect OK stop=serve
	writer_gets ECANCELED
	records 1
	client OK count=1
	expect OK await=server
	pinged name=server 64 1
}
once 'stop= reaches a foreground run, and no other' stop_picks_by_name

stop_all() {
	local name

	serve
	loopback OK background,name=a
	loopback OK background,name=b,size=1M
	await_traffic
	start_clock
	expect OK stop=all
	for name in server a b; do
		expect ECANCELED "await=$name"
	done
	took 0 "$QUICKLY"
	for name in server a b; do
		record "name=$name" verdict=stopped errno=ECANCELED
	done
}
bounded per_device 'stop=all' stop_all

stop_at_once() {
	local i

	for i in {1..8}; do
		loopback OK "background,name=run$i"
		nap "0.0$((i - 1))"
		expect OK "stop=run$i"
		expect ECANCELED "await=run$i"
		record "name=run$i" verdict=stopped
	done
}
per_device 'stop= during set-up' stop_at_once

names() {
	expect ENOENT stop=nobody
	expect ENOENT await=nobody
	expect OK stop=all
	records 0
	expect OK "server,addr=$ADDR,port=$PORT,wait=20ms,background,name=twice"
	expect ETIMEDOUT await=twice
	expect ETIMEDOUT await=twice
	expect OK stop=twice
	loopback OK count=1,background,name=twice
	expect OK await=twice
	records 2
}
once 'await= gives the verdict of the newest run of that name' names

is_writing() {
	local call

	# The second field is the call's first argument: standard output.
	read -r call <"/proc/$WRITER/syscall" && [[ $call == +([0-9])' 0x1 '* ]]
}

await_is_interruptible() {
	serve
	start_writer await=server
	within 15 is_writing || fail 'the writer never blocked'
	signal_writer INT
	client OK count=1
	expect OK await=server
	pinged name=server 64 1
}
bounded once 'a signal ends await= and leaves the run alone' await_is_interruptible

nobody_listens() {
	start_clock
	client ECONNREFUSED count=1
	took 0 "$QUICKLY"
	failed role=client ECONNREFUSED "reason=*$ADDR:$PORT*" 'reason=*@(server|listen)*'
}
bounded per_device 'nobody listens' nobody_listens

background_failure() {
	client OK count=1,background,name=c
	expect ECONNREFUSED await=c
	failed name=c ECONNREFUSED
}
once "a background client's failure comes through await=" background_failure

client_gives_up() {
	start_clock
	client ECONNREFUSED count=1,wait=500ms
	took 400 2500
	failed role=client ECONNREFUSED
	logged 1 '* failed*'
}
bounded per_device 'a client tries for as long as wait=' client_gives_up

client_comes_first() {
	client OK count=2,wait=20,background,name=c
	nap 0.2
	records 0
	expect OK "server,addr=$ADDR,port=$PORT,wait=10"
	expect OK await=c
	pinged role=client 64 2
	log_is_calm
}
per_device 'a client with wait= finds a late server' client_comes_first

server_gives_up() {
	start_clock
	expect ETIMEDOUT "server,addr=$ADDR,port=$PORT,wait=400ms,timeout=50ms"
	took 390 2000
	failed role=server ETIMEDOUT 'reason=*client*'
}
bounded once 'a server waits for as long as wait=, whatever timeout= says' server_gives_up

progress_resets_timeout() {
	loopback OK "duration=$((1200 * SLOW))ms,timeout=$((600 * SLOW))ms"
	record role=client verdict=pass
	field elapsed_ns
	holds "$VALUE > 1100000000 * $SLOW"
}
paced once 'a run may outlast timeout= while it makes progress' progress_resets_timeout

busy_server() {
	serve
	client OK background,name=first
	await_traffic
	client ECONNREFUSED count=1,name=second
	failed name=second ECONNREFUSED
	records 1
	expect OK stop=first
	expect OK await=server
	record name=first verdict=stopped
}
per_device 'a second client of a busy server is refused' busy_server

# iWARP connects through TCP, so anything that listens there can keep it waiting.
mute_tcp_listener() {
	needs_guest
	start_peer "$BIN/old_peer" tcp "$ADDR" "$PORT"
	peer_says listening
}

mute_tcp_times_out() {
	mute_tcp_listener
	start_clock
	client ETIMEDOUT "count=1,timeout=$((500 * SLOW))ms"
	took $((450 * SLOW)) 2500
	peer_says silent
	failed role=client ETIMEDOUT
}
paced per_iwarp_device 'a TCP listener that never speaks' mute_tcp_times_out

mute_tcp_is_interruptible() {
	mute_tcp_listener
	start_writer "client,addr=$ADDR,port=$PORT,timeout=1h"
	peer_says silent
	signal_writer INT
	record role=client verdict=stopped errno=EINTR
}
bounded per_iwarp_device 'a signal stops the wait for a TCP listener' mute_tcp_is_interruptible

run_cases
