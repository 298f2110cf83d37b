# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The records of a cluster in show, compare and plot.

# pair HOST PEER MIB/S [FIELDS]
pair() {
	bw "$3" "addr=192.0.2.$((RANDOM % 250)),seed=$RANDOM" \
		"\"host\":\"$1\",\"peer_host\":\"$2\",\"device\":\"dev_$1\"${4:+,$4}"
}

# all_pairs HOSTS SPEED: SPEED is jq's, in MiB/s, of the hosts' numbers $a and $b.
all_pairs() {
	pair a b 1 | jq -c "range($1) as \$a | range($1) as \$b | select(\$a != \$b) |
		.host = \"n\(\$a)\" | .peer_host = \"n\(\$b)\" | .bytes_per_s *= ($2) |
		.options += \",addr=192.0.2.\(\$b + $RANDOM % 99)\""
}

# inventory HOST FIRMWARE
inventory() {
	echo "{\"host\":\"$1\",\"inventory\":true,\"device\":\"d0\",\"port\":1,\"firmware\":\"$2\",\"mtu\":4096}"
}

# finding KIND HOST...
finding() {
	jq -nc '{schema: 1, finding: $ARGS.positional[0], hosts: $ARGS.positional[1:], test: "cluster",
		verdict: "fail", reason: "it is slow", command: "krping cluster a b", mtu: [1, 2]}' --args "$@"
}

BROKE='"verdict":"fail","errno":"EIO","reason":"it broke"'

case_pairs_are_shown_with_their_hosts() {
	{
		inventory a 1.2
		pair a b 5
		pair b a 6 '"peer_device":"x","retest":true'
		finding slow_host b a
	} >in
	exits 0 show in
	shows 'a d0/1: firmware 1.2, MTU 4096' 'size MiB/s *' '64 KiB 5.00 80 - - pass write_bw from a to b' \
		'* write_bw from b/dev_b to a/x (retest)' 'fail slow_host a,b: it is slow' 'krping cluster a b'
	exits 0 show --tap in
	shows 1..3 'ok 1 dev_a write_bw.65536 from a to b' 'not ok 3 cluster cluster.slow_host a,b' \
		'# slow_host: it is slow' '# repeat: krping cluster a b'
	exits 0 show --csv in
	shows '*,slow_host,"a,b",krping cluster a b'
	exits 0 show --json in
	same "$(jq -c . out)" "$(jq -c . in)"
}

case_pairs_keep_their_names_as_text() {
	{ pair a b 5 | jq -c --arg odd "$ODD" '.host = $odd'; finding "$ODD" "$ODD"; } >new
	pair a b 50 | jq -c --arg odd "$ODD" '.host = $odd' >old
	compares 1 --json
	same "$(jq -r '.rows[].host // empty' out)" "$ODD"
	compares 1 --junit
	same "$(xpath 'string(//testcase[2]/@name)')" "cluster.$ODD $ODD"
	exits 0 plot -o - new
	drawn "from $ODD to b"
	[[ ! -e ran ]] || fail 'a name was run'
}

case_pairs_give_way_to_their_retests() {
	{ pair a b 100; pair b a 100; pair a c 100; } >old
	{
		pair a b 10
		pair b a 1 "$BROKE,\"size\":null"
		pair a c 100
		pair a b 100 '"retest":true'
		pair b a 100 '"retest":true'
	} >new
	compares 0
	shows '* ±0.0% (3) * ±0.0% (3) +0.0%'
	exits 0 show --junit new
	same "$(xpath 'concat(count(//testcase), //@tests, //@failures)')" 330
	exits 0 plot -o - new
	same "$(grep -c '>100.0<' out)" 4
	sed -i 's/EIO/EBADMSG/' new
	compares 1
	exits 0 show --tap new
	shows 1..4 'not ok 1 *'
}

# shellcheck disable=SC2016 # for jq
case_pairs_compare_in_any_order_and_name_what_is_worse() {
	all_pairs 6 'if $a == 0 then 25 else 100 end' >old
	all_pairs 6 '(if $a == 0 then 25 else 100 end) * (0.99 + ($a + $b) % 3 / 100)' | tac >new
	compares 0
	lines out 0 '*from*'
	all_pairs 6 'if $a == 0 then 25 elif [$a, $b] == [2, 3] then 80 else 100 end' | tac >new
	compares 1
	shows '*from*' 'write_bw 64 KiB from n2 to n3 100.0 MiB/s 80.00 MiB/s -20.0% SLOWER'
	all_pairs 6 100 >old
	all_pairs 6 '[85, 95, 105, 115][($a + $b) % 4]' >new
	compares 0
	all_pairs 6 100 | sed 's/"n5"/"n6"/' >new
	compares 1
	lines out 10 '*n5* MISSING'
}

case_pairs_that_newly_fail_are_named_though_others_did() {
	{ pair a b 1 "$BROKE"; pair b a 100; } >old
	{ pair b a 100; pair a b 1 "$BROKE"; } >new
	compares 0
	pair c a 1 "$BROKE" >>new
	compares 0
	pair c d 1 "$BROKE" >>new
	compares 1
	shows '* from c to d - fail NEW FAILURE' '* from c to d: it broke'
}

case_pairs_that_were_not_drawn_or_retested_are_not_missing() {
	{ pair a b 100; pair c d 100; pair d a 100; } >old
	{ pair a c 100; pair b d 100; } >new
	compares 0
	{ pair a b 100; pair c d 100; } >new
	compares 1
	shows '* from d to a pass - MISSING'
	{ cat new; pair a d 100; pair d a 100 '"retest":true'; pair a d 400 '"retest":true'; } >old
	{ pair c b 100; pair b c 100; } | tee -a old >>new
	pair a d 100 >>new
	compares 0
}

case_pairs_compare_findings_and_inventories() {
	{ inventory a 1; inventory b 1; pair a b 1; finding slow a b; finding mtu a; } >old
	{ inventory b 2; inventory a 2; pair a b 1; finding slow b a; } >new
	compares 0
	shows 'firmware 1 -> 2 on b, a' 'cluster.mtu a fail - fixed' '1 fixed, 1 still failing, 1 unchanged*'
	finding slow a c >>new
	compares 1
	shows 'cluster.slow a,c - fail NEW FAILURE'
	compares 1 --json
	same "$(jq -c .inventory out)" '[{"field":"firmware","old":"1","new":"2","hosts":["b","a"]}]'
	lat 1 >new
	compares 4 --allow-missing
}

# shellcheck disable=SC2016 # for jq
case_pairs_in_their_thousands_stay_readable() {
	all_pairs 64 100 >old
	all_pairs 64 'if $a == 7 or $b == 7 then 50 else 100 end' | tac >new
	pair n0 n64 1 "$BROKE" >>new
	confined 32 1 compare old new || exit
	lines out 10 '*SLOWER'
	shows 'and 116 more rows of pairs, *; n7 is in 126 of all 127' '* n0 to n64 * NEW FAILURE'
	confined 32 1 compare --json old new || exit
	same "$(jq '[.rows[] | select(.host == "n7" or .peer_host == "n7")] | length' out)" 126
	KRPING=$PLAIN exits 0 plot -o - new
	drawn 'median of 4032'
	same "$(grep -cE '>from (n7 to n[0-9]+|n[0-9]+ to n7)<' out)" 15
}
