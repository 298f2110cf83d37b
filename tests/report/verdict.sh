# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The command, and the verdict at the top of its page.

# judges VERDICT ARG...
judges() {
	exits "${STATUS:-0}" report "${@:2}"
	shows "wrote krping.html: $1"
	grep -q "<strong>$1</strong>" krping.html || fail "the page does not say $1"
}

case_verdict_is_the_gravest_of_all_files() {
	local verdict

	for verdict in pass fail skip stopped; do
		echo "{\"test\":\"$verdict\",\"verdict\":\"$verdict\"}" >"$verdict"
	done
	: >empty
	judges PASS pass skip
	judges SKIP skip
	judges STOPPED pass stopped
	judges FAIL fail pass stopped
	judges INCOMPLETE pass empty
}

case_verdict_of_a_torn_file_is_no_pass() {
	{ result ping pass; result ping fail | head -c 40; } >torn
	STATUS=2 judges INCOMPLETE torn
	{ result ping pass; echo '{"test":"write_bw","interval":1,"at_ns":5,"iters":9}'; } >endless
	STATUS=2 judges INCOMPLETE endless
}

case_verdict_counts_findings_and_untested_hosts() {
	cluster 3 >sound
	judges PASS sound
	{ cat sound; cluster 4 | grep '"node4","inventory"'; } >idle
	judges INCOMPLETE idle
	grep -q 'In no pair that was tested: .*>node4<' krping.html || fail 'the host is not named'
	{ cat sound; cluster 6 faults=1 | grep slow_sender; } >blamed
	judges FAIL blamed
}

case_verdict_takes_a_retest_but_keeps_wrong_data() {
	# The first could not connect, so it has no size.
	{ pair a b fail; pair a b pass "$(speed 9),\"retest\":true"; } >mended
	judges PASS mended
	grep -q '1 passed only in a retest' krping.html || fail 'the retest goes unmentioned'
	sed s/EIO/EBADMSG/ mended >damaged
	judges FAIL damaged
	sed s/,.retest.:true// mended >repeated
	judges FAIL repeated
	{ pair a b fail; pair b a pass "$(speed 9),\"retest\":true"; } >reverse
	judges FAIL reverse
	{ pair a b fail; pair a b skip '"retest":true'; } >skipped
	judges FAIL skipped
}

case_verdict_excuses_only_expected_failures() {
	{ result mw fail '"case":"a.b"'; pair a b fail "$(speed 1)"; } >file
	echo 'mw.a.* # an old fault' >some
	echo 'write_bw.*' >rest
	judges FAIL --expect some file
	judges FAIL --expect rest file
	judges PASS --expect some --expect rest file
	grep -q 'an old fault' krping.html || fail 'the excuse is not given'
}

case_verdict_counts_what_the_list_has_no_room_for() {
	awk 'BEGIN { for (i = 0; i <= 10005; i++)
		printf "{\"test\":\"mw\",\"case\":\"c%d\",\"verdict\":\"%s\"}\n", i,
			i == 10005 ? "fail" : "pass" }' >many
	judges FAIL many
	grep -q 'Cases: 10005 passed, 1 failed' krping.html || fail 'the count is wrong'
	grep -q 'also counts 5 records' krping.html || fail 'the gap goes unmentioned'
	grep -q '>mw.c10005<' krping.html || fail 'the failure is not listed'
}

case_verdict_and_findings_come_first_and_need_no_scripts() {
	{ cluster 6 faults=1; result mw fail '"case":"a.b"'; } >file
	devtools Emulation.setScriptExecutionDisabled '{"value":true}'
	view file
	devtools Emulation.setScriptExecutionDisabled '{"value":false}'
	gives 'one("#grid")' null
	gives 'all("section").map(s => s.id).join()' '"verdict,findings,pairs,hosts,cases"'
	reads '#verdict' 'FAIL 2 findings. Tests of pairs: 59 passed, 1 failed. Cases: 0 passed, 1 *'
	reads '#findings' '* node3 node3 sends at 11500 MiB/s,* krping cluster --hosts node1,node3 *'
	reads '#findings' '* 1 pair failed write_bw 64 KiB node1 to node5: fail ETIMEDOUT mw.a.b *wrong'
	reads '#figures' '* write_bw 64 KiB: bandwidth 19 1 0 * 4600 MiB/s node5 to node2'
	reads '#hosts tbody' 'node3 mlx5_0 * 1024 200 Gbit/s node1, node2, node4, node5 * 4096 *'
}

case_command_refuses_what_would_lose_data() {
	result ping pass >file
	ln -s file link
	exits 2 report -o link file
	warns 'link is one of the result files; *'
	same "$(<file)" "$(result ping pass)"
	echo 'an old page' >krping.html
	echo 'no records' >broken
	exits 2 report file broken
	warns 'broken:1: *'
	exits 2 report /dev/null
	warns 'there is nothing to report'
	same "$(<krping.html)" 'an old page'
	exits 2 report -o /dev/full file
	warns '/dev/full: No space left on device'
}

case_command_reads_pipes_as_it_reads_files() {
	jq -c '.bytes_per_s /= 2' "$SAMPLE" >slow
	exits 0 report -o - <(cat "$SAMPLE") - <slow
	mv out piped.html
	browse piped.html
	reads '#verdict' 'WORSE * 3 slower, 3 unchanged; *'
	gives 'all("#plots canvas[role]").length > 0' true
}

case_command_names_a_missing_library_only_if_it_is_needed() {
	cluster 3 >file
	KRPING_CHART_JS=/nonexistent exits 0 report file
	[[ ! -s err ]] || fail 'it warns'
	KRPING_CHART_JS=$SAMPLE exits 0 report "$SAMPLE"
	warns '*: not Chart.js 3 or 4'
	KRPING_CHART_JS=/nonexistent exits 0 report "$SAMPLE"
	warns '/nonexistent: No such file or directory'
	warns '*apt install libjs-chart.js*'
	browse krping.html
	reads '#plots' '*Chart.js was missing* write_bw 64 KiB 66.9*'
}
