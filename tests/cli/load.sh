# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Storage load, intervals, probes and limits, in each subcommand.
# What mock() is given is for another shell.
# shellcheck disable=SC2016

# part RATE MICROSECONDS: the figures of a second's operations of 4 KiB.
part() {
	printf '"iters":%d,"elapsed_ns":1000000000,"bytes_per_s":%d,"msgs_per_s":%d,' \
		"$1" $(($1 << 12)) "$1"
	printf '"lat_ns":{"p50":%d000,"p99":%d0000}' "$2" "$2"
}

# io READS MICROSECONDS WRITES MICROSECONDS [OPTIONS [FIELDS]]
io() {
	record io pass "iodepth=32,rwmixread=50,capsule=4096,mem_mode=reg,server_inv,${5-}" \
		"\"size\":4096,\"iodepth\":32,$(part $(($1 + $3)) "$2"),\"read\":{$(part "$1" "$2")},\"write\":{$(part "$3" "$4")}${6:+,$6}"
}

# interval NUMBER MIB/S [FIELDS]: of a second.
interval() {
	bw "$2" interval=1s "\"verdict\":null,\"interval\":$1,\"at_ns\":${1}000000000,\"elapsed_ns\":1000000000,\"iters\":$(($2 * 16))${3:+,$3}"
}

# paced OFFERED REACHED MICROSECONDS [OPTIONS [FIELDS]]
paced() {
	record write_bw pass "${4-rate=$1}" "\"size\":4096,\"offered_per_s\":$1,$(part "$2" "$3")${5:+,$5}"
}

# search MICROSECONDS RATE
search() {
	paced null 9000 900 latency_target=1ms '"verdict":null,"probe":1'
	paced 4000 4000 40 latency_target=1ms '"verdict":null,"probe":2'
	paced "$2" "$2" "$1" "latency_target=1ms,rate=$2"
}

fits_the_screen() {
	! sed 's/µ/u/g' out | grep -E '.{81}' || fail 'too wide'
}

MISSED='"verdict":"fail","errno":"ERANGE","reason":"too slow"'

case_load_table_has_reads_writes_and_one_table_for_a_sweep() {
	{
		io 256 10 512 20 iodepth=4,rate=1000 '"iodepth":4,"offered_per_s":1000'
		io 256 10 512 30 rate=2000 '"offered_per_s":2000'
		io 256 11 256 40 bssplit=512/50:4096/50 '"size":null'
	} >in
	exits 0 show in
	shows 'io: client *' 'size depth offered/s MiB/s msgs/s p50 µs p99 µs p99.9 µs verdict' \
		'4 KiB 4 1000 3.00 768 10.00 100.0 - pass' '4 KiB 32 2000 *' \
		'write 2.00 512 30.00 300.0' 'read 1.00 256 11.00 110.0' 'mixed 32 2.00 512 *'
	fits_the_screen
}

case_load_table_keeps_the_released_columns() {
	record ping pass '' "\"size\":64,$(part 256 10)" >in
	record txn pass iodepth=1 "\"iodepth\":1,$(part 256 10)" >>in
	exits 0 show in
	shows 'size iterations time s MiB/s msgs/s p50 µs p99 µs verdict' 'txn: client *' \
		'iterations msgs/s min µs p50 µs mean µs p99 µs p99.9 µs max µs verdict'
	fits_the_screen
}

case_load_table_sums_up_the_cause_of_a_run() {
	local cause='"elapsed_ns":1000000000,"link_bits_per_s":25000000000,"mtu":4096,'
	cause+='"cpu":{"client":{"threads_ns":500000000,"host_ns":1500000000,"cpus":4}},'
	cause+='"waits":{"polled":9999,"event":1},"counters":{"rnr":2}'

	{
		bw 1 duplex,qps=2 "\"run\":1,\"stall_ns\":2100000000,$cause"
		bw 2 duplex,qps=2 "\"run\":1,\"stall_ns\":5000,$cause,\"from_server\":{$(part 256 1)},\"slowest_qp\":{$(part 512 1)}"
		bw 3 duplex,qps=2 '"run":2,"stall_ns":7000,"counters":{}'
	} >in
	exits 0 show in
	shows 'stalled: nothing finished for 2.10 s' 'counters: *' 'counters: rnr +4' \
		'longest stall 2.10 s, link 25 Gbit/s, MTU 4096, 99.9% of waits polled' \
		'CPUs (ours/busy/all): client 0.50/1.50/4' 'longest stall 7.00 µs' \
		'by server 256 1.00 1.00 256' 'slowest qp 512 1.00 2.00 512'
	fits_the_screen
}

case_load_csv_has_the_new_fields_after_the_released_ones() {
	cell() {
		sed 's/"[^"]*"//g' out | awk -F, -v name="$1" -v row="$2" \
			'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i } NR == row + 1 { print at ? $at : "?" }'
	}
	{ interval 1 5; bw 5; io 1 10 2 20 '' '"cpu":{"server":{"host_ns":7}}'; } >in
	exits 0 show --csv in
	same "$(head -n 1 out | cut -d, -f 24,35,36)" lat_min_ns,options,run
	same "$(cell interval 1)/$(cell verdict 1)/$(cell write_lat_p99_ns 3)/$(cell cpu_server_host_ns 3)" \
		1//200000/7
}

case_load_is_given_in_gbit_on_request() {
	bw 1 '' '"bytes_per_s":12500000000' >in
	exits 0 show --gbit in
	shows '* Gbit/s *' '64 KiB 100 - 100.0 16 pass'
	exits 0 compare --gbit in in
	shows '* 100.0 Gbit/s 100.0 Gbit/s +0.0%'
	exits 0 plot --gbit -o - in
	drawn 'Bandwidth (Gbit/s)' 100.0
	mock 'FIELDS=\"bytes_per_s\":12500000000'
	exits 0 check --gbit --only speed.read_bw
	shows 'µs µs µs Gbit/s Gbit/s Gbit/s' 'rxe0 - - - - - 100.0'
}

# The module goes on only once its first interval has come through the pipe.
case_load_run_shows_intervals_as_they_end() {
	mock :
	interval 1 5 '"stall_ns":1000' >first
	{
		interval 2 0 '"stall_ns":1000000000'
		interval 3 4 '"stall_ns":200000000'
		interval 4 1 '"stall_ns":200000000,"offered_per_s":5'
		bw 3 interval=1s
	} >rest
	{ declare -f within fail; echo 'cat first; within 60 grep -q 5.00 out >&2; cat rest'; } >module
	"$KRPING" run loopback,addr=192.0.2.1 2>err | cat >out || fail "status $?"
	shows 'intervals at 64 KiB:' 'at s MiB/s msgs/s stall ms' '1.00 5.00 80 0.001' \
		'2.00 0.000 0 1000 EMPTY' '3.00 4.00 64 200.0 STALL' '4.00 1.00 16 200.0' '* pass'
}

case_load_check_takes_no_interval_for_a_verdict() {
	mock 'FIELDS=\"verdict\":null,\"interval\":1'
	exits 1 check --only data.io
	shows 'FAIL: 0 passed, 1 failed, 0 skipped'
	lines sent 1 '*test=io,validate,bssplit=*'
}

case_load_intervals_and_probes_are_no_verdicts_or_repeats() {
	{ interval 1 1; interval 2 1; bw 100 interval=1s; search 50 5000; } >new
	exits 0 show --tap new
	shows 1..2 'ok 2 *'
	exits 0 show --junit new
	same "$(xpath 'concat(count(//testcase), //@tests)')" 22
	exits 0 show new
	shows 'probes at 4 KiB:' '1 - 35.16 9000 900.0 9000 -' '4 KiB 5000 * pass'
	{ bw 100; search 50 5000; } >old
	compares 0
	shows 'rxe0 write_bw 64 KiB 100.0 MiB/s 100.0 MiB/s +0.0%' '2 unchanged; *'
	bw 1 '' '"verdict":"fail","interval":1' >in
	exits 0 show --tap in
	shows 'not ok 1 *'
}

case_load_intervals_without_their_total_pass_nowhere() {
	unfinished() {
		cat >new
		exits 2 show --tap new
		warns "new:$1: the run ends here with no verdict*"
		shows 'Bail out! *'
	}
	unfinished 1 < <(interval 1 1 '"run":1'; bw 1 '' '"run":2')
	unfinished 1 < <(interval 1 1 '"role":"server","peer":"a:1"'; bw 1 '' '"role":"server","peer":"a:2"')
	unfinished 2 < <(interval 1 1; interval 2 1; interval 1 1; bw 1)
	unfinished 2 < <(search 1 1 | head -n 2)
	unfinished 3 < <(bw 100; interval 1 100; interval 2 100)
	exits 2 show new
	exits 2 show --junit new
	same "$(xpath 'string(//@errors)')" 1
	bw 100 >old
	compares 2 --json
	same "$(jq -r .verdict out)" torn
	exits 2 plot -o - new
	drawn 'Time (s)'
	interval 1 1 >new
	compares 2
	warns 'new holds no verdict'
}

case_load_that_misses_a_limit_keeps_its_figures() {
	paced 256 256 10 rate=256 "$MISSED" >old
	exits 0 show old
	shows '4 KiB 256 1.00 256 10.00 100.0 - fail' 'fail, ERANGE: too slow'
	exits 0 show --tap old
	shows 'not ok 1 *' '# figures: 1.00 MiB/s, 256 msgs/s, p50 10.00 µs, p99 100.0 µs'
	exits 0 show --junit old
	same "$(xpath 'contains(//failure, "256 msgs/s")')" true
	paced 256 256 90 rate=256 "$MISSED" >new
	compares 1
	shows '* 10.00 µs 90.00 µs +800.0% SLOWER'
	paced 256 256 10 >old
	compares 1
	shows '* NEW FAILURE'
}

case_load_compare_judges_reads_and_writes_apart() {
	io 9000 10 1000 20 >old
	io 9000 10 1000 30 >new
	compares 1
	shows 'rxe0 io,iodepth=32 4 KiB, write 20.00 µs 30.00 µs +50.0% SLOWER' '*, read * msgs/s +0.0%'
	io 9500 10 500 20 >new
	compares 1
	shows '*, write 1000 msgs/s 500.0 msgs/s -50.0% SLOWER'
	io 9000 10 1000 20 | jq -c '.read.lat_ns.p99 *= 9' >new
	compares 1
	shows '*, read p99 * SLOWER'
}

case_load_compare_matches_by_what_changes_the_measurement() {
	local option

	record txn pass '' "$(part 100 10)" >old
	record txn pass iodepth=1,interval=1s,min_rate=1,max_latency=1s,latency_percentile=90,max_stall=1s \
		"$(part 100 10)" >new
	compares 0
	lines out 2 'rxe0 txn * +0.0%'
	for option in iodepth=2 rate=100 events rwmixread=70 bssplit=512/100 capsule=0 latency_target=1ms; do
		record txn pass $option "$(part 100 10)" >new
		compares 4 --allow-missing
	done
	record ping pass '' '"bytes_per_s":409600' >old
	record ping pass '' "$(part 100 10)" >new
	compares 0
	shows '* +0.0%'
	exits 0 compare new old
}

case_load_compare_judges_paced_runs_and_searches() {
	{ paced 1000 1000 10; paced 2000 2000 10; } >old
	{ paced 2000 1500 10; paced 1000 1000 20; } >new
	compares 1
	shows '*rate=1000 * +100.0% SLOWER' '*rate=2000 * -25.0% SLOWER'
	search 50 5000 >old
	search 90 8000 >new
	compares 0
	shows '*latency_target=1ms 4 KiB * +60.0% faster'
	exits 1 compare new old
}

case_load_plot_draws_intervals_against_time() {
	{ interval 1 5 "$(part 1280 7)"; interval 2 0; interval 3 4 "$(part 1024 8)"; bw 3; } >in
	exits 0 plot -o - in
	drawn 'Bandwidth (MiB/s)' 'Latency (µs)' p99
	jq -c '.run = 2' in | cat in - >twice
	script_only
	exits 0 plot -o - in
	same "$(strokes 0)" '0 5,1 5,1 0,2 0,2 4,3 4'
	same "$(strokes 1)" '0 7,1 7,,,2 8,3 8|0 70,1 70,,,2 80,3 80'
	lines out 2 'plot *'
	exits 0 plot -o - twice
	lines out 2 'plot *"write_bw 64 KiB (2)"*'
}

case_load_plot_keeps_one_stall_of_a_week() {
	interval 1 5 | jq -c 'range(1; 10081) as $i | .interval = $i | .at_ns = $i * 6e10 |
		if $i == 7201 then .iters = 0 else . end' >in
	bw 5 >>in
	script_only
	confined 24 0 plot -o - in || exit
	shows 'set xlabel "Time (days)"*' '5.0* 0'
	(($(wc -l <out) < 1500)) || fail 'a dot for each interval'
}

case_load_plot_draws_latency_against_load() {
	{ paced 3000 2500 90 rate=3000 "$MISSED"; paced 1000 1000 10; paced 2000 2000 20; } >rates
	{ io 2 30 2 1 iodepth=16; io 1 10 1 1 iodepth=2; } >depths
	search 50 5000 >probes
	exits 0 plot -o - depths
	drawn 'io 4 KiB' 'depth 2' 'Load reached (operations a second)'
	script_only
	exits 0 plot -o - rates
	same "$(strokes | cut -d'|' -f1,2)" '1000 10,2000 20,2500 90|1000 100,2000 200,2500 900'
	exits 0 plot -o - depths
	same "$(strokes | cut -d'|' -f1)" '2 10,4 30'
	exits 0 plot -o - probes
	same "$(strokes | cut -d'|' -f1)" '4000 40,9000 900'
}
