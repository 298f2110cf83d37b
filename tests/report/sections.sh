# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The cases, what changed, and the plots.
# The backquotes are JavaScript's.
# shellcheck disable=SC2016

# listed JSON: the names of the cases that can be seen.
listed() {
	gives 'all("#cases details").filter(e => !e.hidden).map(e => e.firstChild.children[1].textContent)' \
		"$1"
}

# plotted NUMBER EXPRESSION JSON: in the expression, "plot" is that one of Chart.js's.
plotted() {
	gives "(plot => $2)(Chart.getChart(all('#plots canvas')[$1]))" "$3"
}

case_cases_are_found_by_rule_reason_and_trace() {
	{
		result verbs pass '"case":"data.odd","rule":"Odd lengths arrive whole."'
		result mw skip '"case":"type2.bind","reason":"rxe0 has no windows"'
		result mw pass '"case":"stale.read"'
		result mw fail '"case":"stale.read","rule":"A stale key is refused.",
			"trace":[{"side":"server","ago_ns":1500,"what":"post RECV qp=18"}],
			"counters":{"rcvd_seq_err":3}'
	} >file
	view file
	listed '["mw.stale.read","mw.type2.bind","verbs.data.odd"]'
	press "$TAB" "$TAB" "$TAB" "$TAB" q p = 1 8 "$TAB" "$TAB" "$ENTER"
	listed '["mw.stale.read"]'
	reads '#case-0' 'FAIL mw.stale.read rxe0 1 of 2 repeats failed. * A stale key is refused. *'
	reads '#case-0 pre' '* 1.5 server post RECV qp=18 counters: rcvd_seq_err +3'
	enter '#search-cases' 'WHOLE  odd'
	listed '["verbs.data.odd"]'
	enter '#search-cases' 'no windows'
	listed '["mw.type2.bind"]'
	press "$TAB" p
	reads '#count-cases' '0 of 3 cases'
	click '#findings a'
	reads '#count-cases' '3 of 3 cases'
	reads '#case-0 dl' 'Rule A stale key *'
}

case_changes_are_those_of_compare() {
	local line

	{
		result write_bw pass "$(speed 100)"
		result read_bw pass "$(speed 100)"
		result send_bw pass "$(speed 100)"
		result mw fail '"case":"mended"'
	} >old
	{
		result write_bw pass "$(speed 150)"
		result read_bw pass "$(speed 80)"
		result send_bw pass "$(speed 99)"
		result mw pass '"case":"mended"'
	} >new
	exits 1 compare old new
	line=$(tail -n 1 out)
	view old new
	reads '#verdict' "FAIL old: FAIL. * new: PASS. * second: $line."
	reads '#changes tbody' \
		'SLOWER rxe0 read_bw 4 KiB 100.0 MiB/s 80.00 MiB/s -20.0% fixed * faster * unchanged *'
	enter '#search-rows' write
	reads '#changes tbody' 'faster rxe0 write_bw 4 KiB * +50.0%'
	sed -i /mended/d old
	judges WORSE old new
	judges PASS --threshold 25 old new
	head -n 1 new >part
	judges WORSE old part
	sed s/client/server/ new >server
	judges PASS old server
	grep -q 'no measurement in common' krping.html || fail 'it does not say why'
}

case_plots_draw_sizes_and_have_a_legend_and_a_table_for_keys() {
	view "$SAMPLE"
	plotted 0 'plot.data.datasets.map(s => s.label + s.data.map(d => ` ${d.x}:${d.y.toFixed(1)}`))' \
		'["write_bw 64:5.5, 4096:62.3, 65536:66.9"]'
	plotted 0 'plot.scales.x.ticks.map(t => t.label).join()' \
		'"64 B,256 B,1 KiB,4 KiB,16 KiB,64 KiB"'
	plotted 1 'new Set(plot.data.datasets.map(s => `${s.pointStyle} ${s.borderDash}`)).size' 3
	reads footer '*Chart.js, under the MIT licence*'
	grep -q 'Permission is hereby granted' krping.html || fail 'the licence is missing'
	press "$TAB" "$TAB" "$TAB" ' ' "$TAB" "$ENTER"
	plotted 0 'plot.isDatasetVisible(0)' false
	reads '#plots tbody' 'write_bw 64 B 5.53 write_bw 4 KiB 62.3 write_bw 64 KiB 66.9'
}

case_plots_draw_load_and_intervals() {
	local n

	for n in 1 2 4; do
		result io pass "\"options\":\"test=io,iodepth=$n\",\"size\":4096,\"iters\":900,
			\"msgs_per_s\":${n}000,\"lat_ns\":{\"p50\":${n}0000,\"p99\":${n}5000}"
	done >load
	view load
	plotted 0 'plot.data.datasets[0].data.map(d => `${d.x}:${d.y}`).join()' \
		'"1000:10,2000:20,4000:40"'
	for n in 1 2 3; do
		echo "{\"test\":\"write_bw\",\"role\":\"client\",\"interval\":$n,\"at_ns\":${n}e9,
			\"elapsed_ns\":1e9,$(speed $((n == 2 ? 0 : 50)))}"
	done >soak
	result write_bw pass "$(speed 33)" >>soak
	view soak
	reads '#verdict' 'PASS Cases: 1 passed, 0 failed.'
	plotted 0 'plot.data.datasets[0].data.map(d => `${d.x}:${d.y}`).join()' \
		'"0:50,1:50,1:0,2:0,2:50,3:50"'
}
