# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# krping compare.

# compares STATUS [OPTION...]
compares() {
	exits "$1" compare "${@:2}" old new
}

# client HOST MIB/S [FIELDS]: a server's record.
client() {
	bw "$2" '' "\"role\":\"server\",\"local\":\"192.0.2.1:7174\",\"peer\":\"$1:$RANDOM\"${3:+,$3}"
}

# clients NETWORK MIB/S...
clients() {
	local host=10 speed

	for speed in "${@:2}"; do
		client "$1.$((host++))" "$speed"
	done
}

# tails ITERATIONS P99[/P99.9]...: in microseconds.
tails() {
	local tail

	for tail in "${@:2}"; do
		lat 20 '' "\"iters\":$1,\"lat_ns\":{\"p50\":20000,\"p99\":${tail%/*}000,\"p999\":${tail#*/}000}"
	done
}

# flaky FAILURES PASSES [ERRNO]
flaky() {
	repeat "$1" suite a fail "${3-}"
	repeat "$2" suite a pass
}

case_compare_finds_a_file_equal_to_itself() {
	exits 0 compare "$SAMPLE" "$SAMPLE"
	lines out 0 '*@(only in|SLOWER|FAILURE)*'
}

case_compare_wants_bandwidth_high() {
	bw 100 >old
	bw 90 >new
	compares 0
	shows 'rxe0 write_bw 64 KiB 100.0 MiB/s 90.00 MiB/s -10.0%'
	compares 1 --threshold 9.9%
	bw 89 >new
	compares 1
	shows '* -11.0% SLOWER' '1 slower; *'
	compares 0 --threshold 11
	bw 200 >new
	compares 0
	shows '* +100.0% faster'
}

case_compare_wants_latency_low() {
	lat 100 >old
	lat 110 >new
	compares 0
	lat 111 >new
	compares 1
	shows 'rxe0 send_lat 64 B 100.0 µs 111.0 µs +11.0% SLOWER'
	lat 50 >new
	compares 0
	shows '* -50.0% faster'
}

case_compare_judges_both_figures_of_a_transaction() {
	record txn pass '' '"msgs_per_s":100,"lat_ns":{"p50":2000}' >old
	record txn pass '' '"msgs_per_s":50,"lat_ns":{"p50":1000}' >new
	compares 1
	shows '* µs -50.0% faster' '* msgs/s -50.0% SLOWER' '1 slower; *'
}

case_compare_does_not_time_a_brief_check_of_data() {
	bw 100 validate '"iters":99' >old
	bw 10 validate '"iters":99' >new
	compares 0
	bw 100 validate >old
	bw 10 validate >new
	compares 1
	bw 100 validate,duration=1s '"iters":50' >old
	bw 10 validate,duration=1s '"iters":5' >new
	compares 1
}

case_compare_counts_lost_datagrams_against_the_rate() {
	bw 100 ud '"lost":0' >old
	bw 100 ud '"lost":50' >new
	compares 1
	shows '* 50.00 MiB/s -50.0% SLOWER'
}

case_compare_counts_lost_datagrams_once() {
	bw 100 ud '"lost":50' >old
	bw 50 ud '"iters":50,"sent":100,"lost":50,"run":7,"numa_node":0,"off_cpu_ns":9' >new
	compares 0
	shows '* 50.00 MiB/s 50.00 MiB/s +0.0%'
}

case_compare_sees_loss_that_leaves_the_latency_alone() {
	lat 20 ud '"iters":1000,"lost":0' >old
	lat 20 ud '"iters":995,"sent":1000,"lost":5' >new
	compares 0
	lat 20 ud '"iters":800,"sent":1000,"lost":200' >new
	compares 1
	shows '*, lost 0.000 % 20.00 % - LOSES MORE'
}

case_compare_names_the_one_slow_client() {
	clients 192.0.2 100 101 99 100 100 >old
	clients 192.0.2 100 101 80 100 100 >new
	compares 1
	shows '* (server) from 192.0.2.12 to 192.0.2.1 99.00 MiB/s 80.00 MiB/s -19.2% SLOWER'
	lines out 1 '*SLOWER'
	sed -i 's/"server"/"client"/' old new
	compares 1
	shows '* from 192.0.2.1 to 192.0.2.12 *SLOWER'
}

case_compare_finds_a_slow_client_at_a_new_address() {
	clients 192.0.2 100 101 99 100 >old
	clients 198.51.100 100 101 99 100 >new
	compares 0
	clients 198.51.100 100 10 99 100 >new
	compares 1
	shows '* from 198.51.100.11 *SLOWER'
}

case_compare_lets_clients_share_a_server_unevenly() {
	clients 192.0.2 80 120 100 90 110 >old
	clients 192.0.2 120 80 90 110 100 >new
	compares 0
	clients 192.0.2 10 100 100 100 1000 >old
	clients 192.0.2 10 100 100 100 100 >new
	compares 1
}

case_compare_finds_a_slow_client_among_those_of_one_host() {
	repeat 16 client 192.0.2.2 100 >old
	{ repeat 15 client 192.0.2.2 100; client 192.0.2.2 40; } >new
	compares 0
	client 192.0.2.2 10 >>new
	compares 1
	shows '*, worst repeat 100.0 MiB/s 10.00 MiB/s -90.0% SLOWER'
}

case_compare_names_a_client_that_has_gone_or_fails() {
	clients 192.0.2 100 100 100 >old
	clients 192.0.2 100 100 >new
	compares 1
	shows '* from 192.0.2.12 * pass - MISSING'
	compares 0 --allow-missing
	client 192.0.2.13 1 '"verdict":"fail"' | tee -a old >>new
	client 192.0.2.12 1 '"verdict":"fail"' >>new
	compares 1
	shows '* from 192.0.2.12 * pass fail NEW FAILURE'
}

case_compare_sees_a_tail_grow() {
	tails 5000 30 >old
	tails 5000 300 >new
	compares 1
	shows '* 64 B, p99 30.00 µs 300.0 µs +900.0% SLOWER'
	compares 0 --threshold 1000
	tails 50000 30/40 >old
	tails 50000 30/400 >new
	compares 1
	shows '* 64 B, p99.9 *SLOWER'
	tails 5000 30 31 29 30 32 >old
	tails 5000 70 75 71 80 72 >new
	compares 1
	tails 5000 30 900 31 >old
	tails 5000 300 310 290 >new
	compares 1
}

case_compare_takes_no_noise_for_a_tail() {
	quiet() {
		# shellcheck disable=SC2086 # lists
		tails "$1" $2 >old && tails "$1" $3 >new
		compares 0
	}
	quiet 999 30 3000
	quiet 20000 30/40 30/4000
	quiet 50000 30 120
	quiet 50000 '30 31 32' '90 95 99'
	quiet 50000 '30 300 30' '300 30 300'
	quiet 50000 '30 30' '30 3000'
	quiet 50000 '30 31 29 30 32' '90 35 91 95 3000'
}

case_compare_sees_a_case_fail_more_often() {
	flaky 1 4 >old
	flaky 2 3 >new
	compares 0
	flaky 5 0 >new
	compares 1
	shows '* mw.a fail (1 of 5) fail (5 of 5) FAILS MORE OFTEN'
	flaky 1 0 >new
	compares 1
	flaky 1 49 >old
	flaky 10 40 >new
	compares 1
	exits 0 compare new old
}

case_compare_sees_a_run_fail_to_connect_more_often() {
	{ repeat 4 bw 100; record write_bw fail ''; } >old
	{ repeat 8 bw 100; repeat 2 record write_bw fail ''; } >new
	compares 0
	{ bw 100; repeat 4 record write_bw fail ''; } >new
	compares 1
	shows '*FAILS MORE OFTEN'
}

case_compare_sees_a_failure_change() {
	flaky 1 0 >old
	flaky 1 0 EBADMSG >new
	compares 1
	shows '* mw.a EIO EBADMSG WRONG DATA'
	flaky 1 0 ETIMEDOUT >new
	compares 1
	shows '* mw.a EIO ETIMEDOUT OTHER FAILURE'
	{ flaky 4 0; flaky 1 0 EBADMSG; } >old
	flaky 5 0 >new
	compares 0
	flaky 5 0 EBADMSG >new
	compares 1
}

case_compare_sees_past_a_lone_failure() {
	{ repeat 4 bw 100; bw 1 '' '"verdict":"fail"'; } >old
	repeat 5 bw 50 >new
	compares 1
	shows '* -50.0% SLOWER' '* fixed' '1 slower; *'
	bw 1 '' '"verdict":"fail"' >>new
	compares 1
	lat 1 | tee -a old >new
	compares 1
	shows '*MISSING'
}

case_compare_misses_what_passed() {
	local verdict

	{ lat 1; bw 100; } >old
	lat 1 >new
	compares 1
	shows 'rxe0 write_bw 64 KiB pass - MISSING'
	warns '*--allow-missing'
	compares 0 --allow-missing
	for verdict in skip stopped; do
		{ lat 1; record write_bw $verdict '' '"size":65536'; } >new
		compares 1
		shows "* pass $verdict NOT RUN" 'rxe0 write_bw 64 KiB: it went wrong'
		compares 0 --allow-missing
	done
	flaky 0 5 >old
	{ flaky 0 1; repeat 4 suite a skip; } >new
	compares 1
	flaky 0 1 >new
	compares 0
	{ bw 100; bw 100 '' '"device":"siw0"'; } >old
	bw 100 >new
	compares 1
	shows 'siw0 write_bw *MISSING'
}

case_compare_takes_medians_and_shows_the_spread() {
	{ bw 100 seed=1; bw 500 seed=2; bw 98 seed=3; } >old
	{ bw 10 seed=4; bw 96 seed=5; bw 100 seed=6; bw 101 seed=7; } >new
	compares 0
	shows '* 100.0 MiB/s ±201.0% (3) 98.00 MiB/s ±46.4% (4) -2.0%'
}

case_compare_sees_past_ports_seeds_and_tuning() {
	bw 100 port=1,seed=1,txdepth=64,qps=1,mem_mode=mr '"name":"before"' >old
	bw 50 port=2,seed=2,txdepth=128,later=1 '"name":"after","device":"mlx5_0"' >new
	compares 1
	shows 'write_bw 64 KiB * SLOWER (device rxe0 -> mlx5_0, txdepth 64 -> 128, later none -> 1)'
}

case_compare_keeps_different_measurements_apart() {
	variants() {
		bw 10 txdepth=1
		bw "$1" txdepth=128
		bw 20 txdepth=1,duplex
		bw 30 txdepth=1,qps=4
		bw 40 txdepth=1 '"size":64'
		bw 50 txdepth=1 '"device":"siw0"'
		bw 60 txdepth=1 '"role":"server"'
		bw 70 txdepth=1 '"name":"jumbo"'
	}
	variants 100 >old
	variants 80 | tac >new
	compares 1
	lines out 7 '* +0.0%'
	shows 'rxe0 write_bw 64 KiB txdepth=128 * -20.0% SLOWER'
}

case_compare_pairs_address_families_across_hosts() {
	{ bw 10 addr=192.0.2.1; bw 90 addr=2001:db8::1; } >old
	{ bw 90 addr=2001:db8::2; bw 10 addr=192.0.2.2; } >new
	compares 0
	lines out 2 '* +0.0% (addr *)'
}

case_compare_fails_on_new_failures() {
	{ suite a pass; suite b fail; suite c fail; suite d pass; suite e skip; suite f pass; } >old
	{ suite a pass; suite b fail; suite c pass; suite d skip; suite e pass; suite g pass; } >new
	compares 0 --allow-missing
	shows '* mw.c fail pass fixed' '* mw.d pass skip not run' '* mw.e skip pass now runs' \
		'* mw.f pass - missing' '* mw.g - pass only in new' '*1 fixed, 1 still failing, 1 unchanged*'
	suite a fail >>new
	compares 1 --allow-missing
	shows '* mw.a pass fail (1 of 2) NEW FAILURE' 'rxe0 mw.a: it went wrong'
	suite e fail >new
	compares 1
}

case_compare_fails_on_a_run_that_never_connected() {
	bw 100 txdepth=128 >old
	record write_bw fail '' '"device":null' >new
	compares 1
	shows 'write_bw - fail NEW FAILURE'
}

case_compare_with_nothing_in_common_is_no_pass() {
	bw 100 >old
	lat 100 >new
	compares 4 --allow-missing
	warns 'nothing was compared*'
	record write_bw skip '' '"size":65536' >new
	compares 4 --allow-missing
	bw 1 '' '"verdict":"stopped"' >new
	compares 4 --allow-missing
	: >new
	compares 2
	warns 'new holds no records'
}

case_compare_survives_a_figure_of_zero() {
	bw 0 >old
	bw 1 >new
	compares 0
	exits 1 compare new old
}

case_compare_gives_json_and_junit() {
	{ bw 100; bw 102; lat 5; suite a pass; suite b fail; suite c pass; } >old
	{ bw 50 txdepth=1; lat 5; suite a fail | jq -c --arg odd "$ODD" '.reason = $odd'; suite b fail; } >new
	compares 1 --json --threshold 2.5
	same "$(jq -c '[.verdict, .threshold, .totals.slower, [.rows[] | select(.worse).result]]' out)" \
		'["fail",2.5,1,["slower","new_failure","missing"]]'
	same "$(jq -c '.rows[1] | [.metric, .old.value, .old.max, .new.repeats, .differs]' out)" \
		"[\"bytes_per_s\",$((101 << 20)),$((102 << 20)),1,\"txdepth none -> 1\"]"
	same "$(jq -r '.rows[] | select(.errno) | "\(.old.pass)\(.new.fail)\(.reason)"' out)" "11$ODD"
	compares 1 --junit
	same "$(xpath 'concat(count(//testcase), //@tests, //@failures, count(//failure), //@skipped)')" 55331
	same "$(xpath 'string(//failure[@type="NEW FAILURE"]/@message)')" \
		"rxe0 mw.a: pass -> fail NEW FAILURE: $ODD"
	compares 1 --junit --allow-missing
	same "$(xpath 'concat(//@failures, count(//failure), //@skipped)')" 222
	exits 0 compare --json old old
	same "$(jq -r .verdict out)" pass
}
