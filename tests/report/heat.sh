# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The heat maps. simulate.awk tells which faults they must show.

# cell ROW COLUMN: its selector, counting from 1 as the hosts' names do.
cell() {
	echo "[data-cell='$(($1 - 1)) $(($2 - 1))']"
}

# is_at FROM TO: the pair has the focus, and its details are shown.
is_at() {
	reads '#pair h3' "$1 to $2"
	gives 'document.activeElement.ariaLabel.split(":")[0]' "\"$1 to $2\""
}

case_heat_map_gives_figures_and_details_on_a_click() {
	cluster 6 faults=1 >file
	view file
	reads '#heat-title' 'write_bw 64 KiB: bandwidth in MiB/s'
	reads '#pair' 'node1 to node5 *ETIMEDOUT: no completion for 10 s*post WRITE qp=18*krping run *'
	reads "$(cell 1 5)" FAIL
	reads "$(cell 3 1)" 11.5k
	gives 'all("#grid th[scope=row]").map(e => e.innerText).join()' \
		'"node1,node2,◆ node3,node4,node5,◆ node6"'
	gives 'all("#grid tr:last-child td").map(e => e.innerText).join("")' '""'
	click "$(cell 5 2)"
	is_at node5 node2
	reads '#pair .shown' 'write_bw 64 KiB: bandwidth 4600 MiB/s 2??00 MiB/s'
	reads '#pair .fields' '* bytes_per_s 4823449600 *'
	click '#swap'
	reads '#pair h3' 'node2 to node5'
	click '#findings a'
	is_at node1 node5
}

case_heat_map_works_by_keyboard_alone() {
	cluster 6 faults=1 >file
	view file
	# The links to three sections, and to the failed pair.
	press "$TAB" "$TAB" "$TAB" "$TAB" "$TAB" "$UP" "$UP"
	reads '#heat-title' 'send_lat 64 B: median latency in µs'
	press "$TAB" "$TAB" "$TAB" "$TAB" "$DOWN" "$DOWN" "$LEFT"
	is_at node3 node4
	reads '#pair .shown' 'send_lat 64 B: median latency 2.0? µs 2.0? µs'
	press "$HOME_KEY" "$LEFT" "$UP"
	is_at node2 node1
	press "$CONTROL" "$END"
	is_at node6 node6
	gives 'getComputedStyle(document.activeElement).outlineStyle' '"solid"'
}

# Its slow half is the majority, so a scale that starts at the median would show nothing.
case_heat_map_gets_darker_for_worse_and_keeps_its_text_readable() {
	local i from to speeds=(100 100 100 100 85 70 60 40 20 20 20 20)
	local light='const light = c => c.match(/\d+/g).slice(0, 3).reduce((sum, v, i) =>
		sum + [.2126, .7152, .0722][i] * ((v / 255 + .055) / 1.055) ** 2.4, .05);
		const styles = all("#grid td:not(.shade-0)").map(e => getComputedStyle(e))'

	for i in "${!speeds[@]}"; do
		from=$((i / 4)) to=$((i % 4 + 4))
		pair "h$from" "h$to" pass "$(speed "${speeds[i]}")"
	done >file
	pair h3 h4 fail >>file
	view file
	gives "(() => { $light; const l = styles.map(s => light(s.backgroundColor));
		return l.slice(1).map((v, i) => v === l[i] ? '=' : v * 1.25 < l[i] ? '>' : '?').join('') })()" \
		'"===>>>>>===>"'
	gives "(() => { $light; return styles.map(s => light(s.color) / light(s.backgroundColor))
		.every(ratio => ratio >= 4.5 || ratio <= 1 / 4.5) })()" true
}

case_heat_map_of_many_hosts_shows_one_bad_pair() {
	local x y

	cluster 140 faults=1 commands=1 >file
	view file
	# A square is 2 x 2 pairs and 7 pixels wide, and this one holds node139 to node2.
	# Its edge is read with that of the sound square above it.
	gives 'one("#overview").getContext("2d").getImageData(99, 32 + 69 * 7 - 1, 1, 2).data.join()' \
		'"227,237,247,255,23,70,127,255"'
	evaluate '(one("#overview").scrollIntoView(), (r => [r.x + 99, r.y + 32 + 69 * 7 + 3]
		.map(Math.round))(one("#overview").getBoundingClientRect()))'
	IFS='[,]' read -r _ x y <<<"$REPLY"
	click_at "$x" "$y"
	is_at node139 node2
	reads '#pair' '* 4600 MiB/s * no room for the record *'
	reads '#worst' 'node1 to node139: fail ETIMEDOUT node139 to node2: 4600 MiB/s node3 to *'
	press "$SHIFT" "$PAGE_DOWN"
	is_at node139 node14
	click '#worst a'
	reads '#pair' 'node1 to node139 *no completion for 10 s*'
	press "$PAGE_DOWN" "$RIGHT"
	is_at node13 node140
}

case_heat_map_of_a_ring_stays_small_and_finds_hosts_by_name() {
	cluster 1000 ring=1 commands=1 >file
	view file
	(($(stat -c %s krping.html) < 2000000)) || fail "the page has $(stat -c %s krping.html) bytes"
	enter '#from' "NODE999 $ENTER"
	enter '#to' "1000$ENTER"
	reads '#pair' 'node999 to node1000 * 2??00 MiB/s not tested *'
	enter '#to' "nonesuch$ENTER"
	gives 'one("#to").validationMessage' '"No host has that name."'
}

case_heat_map_tells_ports_sizes_and_retests_apart() {
	{
		pair a b pass "$(speed 10),\"peer_device\":\"rxe0\""
		pair a b pass "$(speed 20),\"peer_device\":\"rxe1\",\"device\":\"rxe1\""
		pair a b pass "$(speed 30),\"peer_device\":\"rxe0\",\"size\":8192"
		pair a b pass "$(speed 40),\"peer_device\":\"rxe0\",\"size\":4096.0,\"retest\":true"
	} >file
	view file
	reads '#grid' '* a rxe0 40.0 b rxe0 a rxe1 20.0 b rxe1'
	click "$(cell 1 2)"
	reads '#pair' '* 4 KiB: bandwidth 40.0 MiB/s (retest) * 30.0 MiB/s * Record * 10.00 * Retest *'
}

case_heat_map_of_a_brief_check_of_data_has_verdicts_only() {
	local ping='"test":"ping","options":"test=ping,validate,count=10","size":65536,"iters":10'

	{
		pair a b pass "$ping,\"lat_ns\":{\"p50\":9000,\"p99\":9000}"
		pair b a pass "$ping,\"lat_ns\":{\"p50\":90000,\"p99\":90000}"
		pair a b pass "$(speed 100)"
		pair b a pass "$(speed 50)"
	} >file
	view file
	reads '#heat-title' 'write_bw 4 KiB: bandwidth in MiB/s'
	click '#figures label'
	reads '#grid' '* a pass b pass'
	reads '#pair' 'b to a * median latency 90.0* µs*'
}
