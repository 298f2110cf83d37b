# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# A failure's trace and counters, in each format.

EVIDENCE='"trace":[{"side":"client","ago_ns":183000,"what":"post WRITE qp=17"},
{"side":"client","ago_ns":2000,"what":"completion flushed"},
{"side":"client","ago_ns":2000,"what":"a second one"},
{"side":"server","ago_ns":900000,"what":"post RECV qp=18"},
{"side":"server","ago_ns":50500,"what":"event QP_ACCESS_ERR"}],
"counters":{"duplicate_request":3,"active_mrs":-1}'
EVIDENCE=${EVIDENCE//$'\n'/}
MERGED='trace (µs ago):
  900.0  server  post RECV qp=18
  183.0  client  post WRITE qp=17
   50.5  server  event QP_ACCESS_ERR
    2.0  client  completion flushed
    2.0  client  a second one
counters: duplicate_request +3, active_mrs -1'

case_evidence_is_merged_by_time_in_each_format() {
	local fields

	for fields in '"size":64' '"case":"a.b"'; do
		record mw fail '' "$fields,$EVIDENCE" >in
		exits 0 show in
		same "$(sed -n 's/^    //p' out)" "$MERGED"
	done
	exits 0 show --tap in
	same "$(sed '1,/^# repeat/d; s/^# //' out)" "$MERGED"
	exits 0 show --junit in
	same "$(xpath 'string(//failure)' | sed 1d)" "$MERGED"
	exits 0 show --json in
	cmp in out
}

case_evidence_of_many_counters_is_folded() {
	suite a fail | jq -c '.counters = ([range(30) | {"counter_\(.)": 1}] | add)' >in
	exits 0 show in
	same "$(grep -o 'counter_[0-9]* +1' out | sort -u | wc -l)" 30
	! grep -E '.{81}' out || fail 'too wide'
}

case_evidence_changes_nothing_in_csv_compare_and_plot() {
	local name

	{ bw 1; record write_bw fail '' '"size":64'; } >without
	{ bw 1; record write_bw fail '' "\"size\":64,$EVIDENCE"; } >with
	script_only
	for name in without with; do
		cp $name in
		{ "$KRPING" show --csv in && "$KRPING" compare without in && "$KRPING" plot -o - in; } \
			>$name.out || fail "$name: status $?"
	done
	cmp without.out with.out
}

case_evidence_stays_text() {
	suite a fail | jq -c --arg odd "$ODD" '($odd + "\u001b[2J\u009b\nok 9 ]]>\uffff") as $text |
		.trace = [{side: $text, ago_ns: 1, what: $text}] | .counters = {($text): 1}' >in
	exits 0 show in
	same "$(grep -oF -- "$ODD [2J  ok 9 ]]>" out | wc -l)" 3
	exits 0 show --tap in
	lines out 0 'ok *'
	exits 0 show --junit in
	same "$(xpath 'string(//failure)' | grep -oF -- "$ODD [2J  ok 9 ]]>" | wc -l)" 3
}

case_evidence_that_is_malformed_is_left_out() {
	local value format

	for value in null 7 '"x"' true '[]' '{}' '[null,1,"x",[],{},{"what":7}]' \
		'{"a":null,"b":"x","c":[],"d":1.5}'; do
		record mw fail '' "\"case\":\"a\",\"trace\":$value,\"counters\":$value"
	done >in
	for format in --csv --tap --junit ''; do
		exits 0 show $format in
		lines out 0 '*@(trace|counters)*'
	done
	for value in null -1 1e999 '"5"' '{}'; do
		record mw fail '' "\"trace\":[{\"side\":1,\"ago_ns\":$value,\"what\":\"kept\"}]"
	done >in
	exits 0 show in
	lines out 5 '\? \? kept'
}
