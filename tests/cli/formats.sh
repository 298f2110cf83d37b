# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The table, CSV, TAP and JUnit; --expect; the command line.

case_table_has_units_and_aligns() {
	{
		bw 100 '' '"size":1024,"elapsed_ns":2000000000'
		bw 12345 '' '"size":1048576,"elapsed_ns":2000000000'
		record write_bw fail '' '"size":1048577'
		lat 3 duplex
		suite a.b pass
		suite a.c skip
	} >in
	exits 0 show in
	shows 'size iterations time s MiB/s msgs/s verdict' '1 KiB 100 2.00 100.0 1600 pass' \
		'1 MiB 100 2.00 12345 197520 pass' '1048577 B - - - - fail' 'fail, EIO: it went wrong' \
		'send_lat,duplex: client on rxe0 (rxe, roce)' '* p50 µs * p99.9 µs *' \
		'64 B 100 - 3.00 - 30.00 300.0 - pass' 'skip mw.a.c: it went wrong' \
		'1 passed, 0 failed, 1 skipped'
	same "$(sed -nE '2,5s/ +[a-z]+$//p' out | awk '{ print length }' | uniq | wc -l)" 1
}

case_table_of_a_sweep_fits_80_columns() {
	exits 0 show "$SAMPLE"
	shows '* min µs * max µs verdict' '* MiB/s * verdict'
	! sed 's/µ/u/g' out | grep -E '.{81}' || fail 'too wide'
}

case_table_lets_no_escape_through() {
	bw 1 '' '"name":"a\u001b[2J\n\u009bb"' >in
	exits 0 show in
	shows 'write_bw "a \[2J b": *'
}

case_csv_keeps_names_as_text() {
	local name

	for name in '=1+1' +1 -1 @a ' =1' 'a,b' 'say "hi"' plain; do
		lat 3 '' | named "$name"
	done >in
	exits 0 show --csv in
	lines out 1 'seq,time,name,role,test,*,lat_p50_ns,*,options,*'
	for name in "\"'=1+1\"" "\"'+1\"" "\"'-1\"" "\"'@a\"" "\"' =1\"" '"a,b"' '"say ""hi"""' plain; do
		shows ",,$name,client,send_lat,,pass,*,3000,30000,300000,*,\"loopback,*\",*"
	done
	same "$(sed 's/"[^"]*"//g' out | awk -F, '{ print NF }' | uniq | wc -l)" 1
}

xpath() {
	xmllint --xpath "$1" out || fail "no $1"
}

case_junit_is_xml_with_an_entry_for_each_case() {
	{
		suite a.one pass
		suite a.two skip
		suite a.three fail | jq -c --arg odd "$ODD" '.name = $odd | .reason = $odd + "\u0001\uffff."'
	} >in
	exits 0 show --junit in
	same "$(xpath 'concat(count(//testcase), //@tests, //@failures, //@skipped)')" 3311
	same "$(xpath 'string(//testcase[failure]/@name)')" "mw.a.three $ODD"
	same "$(xpath 'string(//failure/@message)')" "$ODD  ."
	same "$(xpath 'string(//testcase[skipped]/@name)')" mw.a.two
}

case_junit_is_xml_whatever_the_encoding_of_a_known_reason() {
	suite a fail >in
	echo $'mw.a # caf\xe9' >known
	exits 0 show --junit --expect known in
	same "$(xpath 'string(//skipped/@message)')" 'known failure: caf?'
}

case_tap_has_an_entry_for_each_case() {
	{
		suite a.one pass
		suite a.two skip
		suite a.three fail | named 'x # SKIP'
		record ping fail "name=it's" '"reason":"one\nok 9"'
	} >in
	exits 0 show --tap in
	shows 1..4 'ok 1 rxe0 mw.a.one' 'ok 2 rxe0 mw.a.two # SKIP it went wrong' \
		'not ok 3 rxe0 mw.a.three x \\# SKIP' '# EIO: one ok 9'
	eval "set -- $(sed -n '$s/^# repeat: //p' out)"
	same "$3" "loopback,addr=192.0.2.1,test=ping,name=it's"
}

case_expect_excuses_only_what_it_lists() {
	local name

	for name in a.1 a.2 b c d e f g; do
		suite "$name" fail
	done >in
	printf '%s\r\n' $'\xef\xbb\xbf# known' '' 'mw.a.*  # why | not' b 'rxe0 mw.c' 'siw mw.d' \
		'rxe | 6.12* | mw: e | a column' 'rxe | 6.1.* | mw: f |' 'rxe | * | verbs: g |' >known
	exits 0 show --tap --expect known in
	lines out 2 'ok ? rxe0 mw.a.? # SKIP known failure: why | not'
	shows 'ok 3 * known failure: it went wrong' 'ok 4 *' 'not ok 5 *' 'ok 6 *: a column' \
		'not ok 7 *' 'not ok 8 *'
	same "$(<err)" 'krping: known:6,8: matched nothing: no such device or kernel was tested
krping: known:9: matched nothing: no such case was run'
}

case_expect_excuses_wrong_data_only_by_name() {
	local name

	for name in a b c d; do
		suite $name fail EBADMSG
	done >in
	{ suite e fail ETIMEDOUT; suite f fail ETIMEDOUT; suite g fail ETIMEDOUT; } >>in
	printf '%s\n' mw.a 'rxe mw.b EIO,EBADMSG # why' 'rxe | * | mw: c |' \
		'rxe | * | mw: d EBADMSG | why' mw.e 'mw.f EIO' 'mw.g EIO, ETIMEDOUT' >known
	exits 0 show --tap --expect known in
	same "$(grep -oP '^not ok \K.' out | tr -d '\n')" 136
	warns 'known:1: mw.a fails with EBADMSG (wrong data), which the line does not name'
	warns 'known:6: mw.f fails with ETIMEDOUT, *'
	echo 'mw.a EBADMGS' >known
	exits 2 show --tap --expect known in
	warns 'known:1: *errno EBADMGS'
}

case_expect_may_be_given_twice() {
	{ suite a fail; suite b fail; } >in
	printf '%s\n' mw.a x y z >one
	printf '%s\n' x mw.b >two
	exits 0 show --tap --expect one --expect two in
	lines out 2 'ok *known failure*'
	warns 'one:2-4: matched nothing*'
	warns 'two:1: matched nothing*'
}

case_expect_takes_the_name_that_show_prints() {
	local line

	suite a.b fail | named nightly >in
	exits 0 show in
	shows 'fail mw.a.b: *'
	for line in mw.a.b a.b 'rxe | * | mw: a.b |' 'rxe | * | mw: mw.a.b |' 'rxe | * | mw.a.b |'; do
		exits 0 show --tap --expect - in <<<"$line"
		shows 'ok 1 *known failure*'
	done
}

case_show_names_the_hosts_if_there_are_several() {
	from() {
		bw 1 '' "\"local\":\"$1:5\",\"peer\":\"192.0.2.1:7174\""
	}
	from 192.0.2.2 >a
	from 192.0.2.3 >b
	exits 0 show a a
	shows 'write_bw: client on rxe0 (rxe, roce) to 192.0.2.1'
	exits 0 show a b
	shows '* from 192.0.2.2 to 192.0.2.1' '* from 192.0.2.3 to 192.0.2.1'
	exits 0 show --tap a b
	shows 'ok 2 rxe0 write_bw.65536 from 192.0.2.3 to 192.0.2.1'
	from '[2001:db8::2]' >>a
	exits 0 show --tap a
	shows 'ok 2 rxe0 write_bw.65536'
}

case_expect_tells_of_lines_that_now_pass() {
	{ suite a.1 pass; suite b.1 pass; suite b.2 fail; } >in
	printf '%s\n' 'mw.b.*' 'mw.a.*' >known
	exits 0 show --tap --expect known in
	shows 'ok 1 rxe0 mw.a.1'
	same "$(<err)" 'krping: known:2: mw.a.* is expected to fail, but now passes'
	echo 'three words here' >>known
	exits 2 show --tap --expect known in
	warns 'known:3: expected *'
}

case_usage_errors_are_status_2() {
	exits 2
	exits 2 chekc
	warns '*did you mean "check"?'
	exits 2 show --json --csv "$SAMPLE"
	exits 2 show --threshold 5 "$SAMPLE"
	warns '--threshold is no option of "show"'
	exits 2 show --nonsense "$SAMPLE"
	exits 2 compare "$SAMPLE"
	exits 2 compare --threshold=-1 "$SAMPLE" "$SAMPLE"
	exits 2 compare --threshold=nan "$SAMPLE" "$SAMPLE"
	exits 2 compare --threshold=2,5 "$SAMPLE" "$SAMPLE"
	exits 2 run
	exits 2 run ' # a comment'
	exits 0 --help
	shows 'Usage: krping run *'
}

case_an_option_is_not_silently_replaced() {
	exits 2 compare --threshold 5 --threshold 50 "$SAMPLE" "$SAMPLE"
	warns '--threshold is given twice*'
	exits 0 compare --threshold 5 --threshold 5 "$SAMPLE" "$SAMPLE"
	exits 2 plot -o a.svg --output b.svg "$SAMPLE"
	exits 2 show --tap --junit "$SAMPLE"
	# The device keeps these from running, were the options accepted.
	exits 2 check --only nonsense --only speed no-such-device
	warns '*starts with "nonsense"*'
	exits 2 check --peer 192.0.2.1 --port 1 --port 2 no-such-device
	warns '--port is given twice*'
}

case_each_subcommand_has_its_help() {
	local name

	for name in run check show compare plot; do
		exits 0 help $name
		mv out first
		exits 0 $name --help
		cmp first out
		shows "Usage: krping $name *" Examples:
		! grep -E '.{81}' out || fail 'too wide'
	done
}

# Only a run catches signals, and that needs the module; so here "show" is made to.
case_output_that_cannot_be_written_is_reported_after_a_signal() {
	gcc -c -I"$TOP" -I"$TOP/tools/shim" -I/usr/include/json-c "$TOP/tests/cli/stopped.c" || exit
	make -s -C "$TOP/tools/krping" O="${PLAIN%/*}" PROGRAM="$PWD/krping" \
		LDFLAGS="-Wl,--wrap=show_main $PWD/stopped.o" || exit
	./krping show "$SAMPLE" >/dev/full 2>err
	same $? 143
	warns 'could not write all of the output: No space left on device'
	./krping show "$SAMPLE" >out 2>err
	same "$? $(<err)" '143 '
}

case_output_that_cannot_be_written_is_no_pass() {
	"$KRPING" show "$SAMPLE" >/dev/full 2>err
	same $? 2
	warns 'could not write*'
}
