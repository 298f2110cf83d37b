# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# krping compare.

# compares STATUS [OPTION...]
compares() {
	exits "$1" compare "${@:2}" old new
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
}

case_compare_counts_lost_datagrams_against_the_rate() {
	bw 100 ud '"lost":0' >old
	bw 100 ud '"lost":50' >new
	compares 1
	shows '* 50.00 MiB/s -50.0% SLOWER'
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

case_compare_fails_only_on_new_failures() {
	{ suite a pass; suite b fail; suite c fail; suite d pass; suite e skip; suite f pass; } >old
	{ suite a pass; suite b fail; suite c pass; suite d skip; suite e pass; suite g pass; } >new
	compares 0
	shows '* c fail pass fixed' '* d pass skip no longer runs' '* e skip pass now runs' \
		'* f pass - only in old' '* g - pass only in new' '1 unchanged, 1 fixed, 1 still failing, *'
	suite a fail >>new
	compares 1
	shows '* a pass fail (1 of 2) NEW FAILURE' 'rxe0 mw a: it went wrong'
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
	compares 4
	warns 'nothing was compared*'
	record write_bw skip '' '"size":65536' >new
	compares 4
	bw 1 '' '"verdict":"stopped"' >new
	compares 4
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
