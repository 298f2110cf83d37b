# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# krping check: its list of cases, and its options against the host of mock.c.
# What mock() is given is for another shell.
# shellcheck disable=SC2016

put() {
	mkdir -p "$(dirname "$1")" && echo "$2" >"$1"
}

# mock SCRIPT: from now on KRPING checks a made-up rxe0. For each case SCRIPT gets its NAME and
# SEED, and which TIME this is of its command; it may set VERDICT and FIELDS. "sent" logs commands.
mock() {
	local wrapped=(local_host host_list_ports host_need_module host_start_mw_peer mw_peer_stop
		host_send)

	if [[ ! -e $WORK/krping ]]; then
		gcc -c -D_GNU_SOURCE -I"$TOP" -I"$TOP/tools/shim" -I/usr/include/json-c \
			"$TOP/tests/cli/mock.c" || exit
		make -s -C "$TOP/tools/krping" O="${KRPING%/*}" PROGRAM="$WORK/krping" \
			LDFLAGS="-fsanitize=address,undefined ${wrapped[*]/#/-Wl,--wrap=} $PWD/mock.o" || exit
	fi
	KRPING=$WORK/krping
	put sys/infiniband/rxe0/ports/1/state '4: ACTIVE'
	echo '6,1,1000000,-;before the check' >kmsg
	"$PLAIN" check --list | cut -d' ' -f1 >names
	{
		declare -f record
		declare -p EVIDENCE
		echo "decide() { $1; }"
		cat <<-'END'
			command=${1%$'\n'}
			echo "$command" >>sent
			TIME=$(sed 's/,seed=[0-9]*//' sent | grep -cxF "${command/,seed=+([0-9])/}")
			[[ $command =~ seed=([0-9]+) ]] && SEED=${BASH_REMATCH[1]}
			test=ping start=ping.plain
			[[ $command =~ test=(mw|verbs|explore) ]] && test=${BASH_REMATCH[1]}
			[[ $test == ping ]] || start=$test.$(sed -n 's/.*,case=//p' <<<"$command")
			for NAME in $(grep "^$start" names); do
				VERDICT=pass FIELDS=''
				decide
				[[ $test == ping ]] || FIELDS="\"case\":\"${NAME#*.}\"${FIELDS:+,$FIELDS}"
				record $test $VERDICT "seed=$SEED" "$FIELDS"
			done
		END
	} | sed '1i shopt -s extglob' >module
}

seeds() {
	grep -oP 'seed=\K\d+' sent | uniq | xargs
}

case_check_lists_every_case_with_a_rule() {
	local part

	exits 0 check --list
	mv out text
	exits 0 check --list --json
	same "$(jq -r '"\(.name) \(.rule)"' out)" "$(sed 's/  */ /' text)"
	same "$(jq -r .name out | sort -u | wc -l)" "$(wc -l <out)"
	same "$(jq 'select(.rule | length < 10)' out)" ''
	for part in ping.plain data.send speed.read_bw mw.{fastreg,type1,type2}.inside.aligned.read \
		verbs.data.opcode.send explore.programs; do
		lines text 1 "$part *"
	done
	exits 0 check --list --only mw.type2.b --only ping --only ping.b --only ping
	same "$(cut -d' ' -f1 out)" "$(grep -oE '^(mw.type2.b|ping)[^ ]*' text)"
}

# The device keeps these from running, were the options accepted.
case_check_refuses_a_prefix_of_no_case() {
	local prefix

	for prefix in mw.fastreg.nonsense mw.type3 verbsx.data ping.plain.x verbs,count=2 .; do
		exits 2 check --only "$prefix" no-such-device
		warns "no case's name starts with \"$prefix\"*"
	done
	exits 2 check --list --only verbs --only verbs.eror.x
	warns '*after "verbs." come *error*'
}

case_check_refuses_bad_options() {
	local value

	for value in 0 -1 '' 1.5 2x 4294967296; do
		exits 2 check --repeat "$value" no-such-device
		warns '--repeat takes a whole number from 1 *'
	done
	for value in abc -1 '' 18446744073709551615 99999999999999999999; do
		exits 2 check --seed "$value" no-such-device
		warns '--seed takes a whole number from 0 *'
	done
	exits 2 check --seed 010 no-such-device
	warns '--seed: 010 is 10 in decimal and 8 in octal*'
	for value in seed repeat bundle; do
		exits 2 check --$value 1 --$value 2 no-such-device
		warns "--$value is given twice*"
	done
	for value in bundle=a.tar.gz peer=192.0.2.1 repeat=2 seed=1 fail-fast expect=a tap csv; do
		exits 2 check --list --$value
		warns "--${value%=*} is no option of \"check --list\""
	done
	exits 2 check --list rxe0
	warns '--list takes no device*'
}

case_check_gives_each_repeat_its_own_seed() {
	local first seed

	mock :
	exits 0 check --only ping.b --only data.send --seed 0x10 --repeat 4
	shows 'Checking rxe0 at 192.0.2.1, seed 16, repeat 1 of 4' 'PASS: 2 passed, *, in 4 repeats'
	first=$(seeds)
	same "${first%% *} $(xargs -n 1 <<<"$first" | sort -u | wc -l) $(wc -l <sent)" '16 4 8'
	rm sent
	exits 0 check --only ping.plain --seed 16 --repeat 4
	same "$(seeds)" "$first"
	for seed in 0 18446744073709551614; do
		rm sent
		exits 0 check --only ping.plain --seed $seed --json
		same "$(seeds)" $seed
	done
	shows '*"step":"ping.plain","rule":"A *'
	rm sent
	repeat 2 exits 0 check --only ping.plain
	same "$(seeds | wc -w)" 2
}

case_check_counts_the_failures_of_repeats() {
	local only=(--only mw.fastreg.inside.aligned --repeat 4 --seed 1 --expect known)

	mock 'case $NAME:$TIME in
		*.read:2 | *.atomic:[12]) VERDICT=fail ;;
		*.read:3) VERDICT=fail FIELDS="\"errno\":\"EBADMSG\",\"reason\":\"wrong at $SEED\"" ;;
		*.atomic:3) VERDICT=skip ;;
		esac'
	echo '*.atomic' >known
	exits 1 check "${only[@]}"
	shows '2 of 4 rxe0 mw.fastreg.inside.aligned.read' '2 of 3 rxe0 *.atomic (known)' \
		"*: wrong at $(seeds | cut -d' ' -f3)" "* run *,seed=$(seeds | cut -d' ' -f3),case=*" \
		'FAIL: 1 passed, 1 failed, 1 known to fail, 0 skipped, in 4 repeats'
	rm sent
	exits 1 check "${only[@]}" --tap
	shows 1..3 '# seed 1, repeats 4' 'not ok 1 *' '# EBADMSG: * (failed 2 of 4 times)' \
		'ok 3 * # SKIP known failure: * (failed 2 of 3 times)'
	rm sent
	exits 1 check "${only[@]}" --junit
	same "$(xpath 'concat(count(//testcase), //@tests, //@failures, //*[@name="repeats"]/@value)')" 3314
	rm sent
	exits 1 check "${only[@]}" --json
	lines out 12 '{*}'
}

case_check_offers_commands_with_the_seed_of_the_failure() {
	local second

	mock 'case $NAME:$TIME in ping.*:2 | *.read:2 | *.write:1) VERDICT=fail ;; esac'
	exits 1 check --seed 5 --repeat 2 --only ping.plain --only=mw.{fastreg,type1}.inside.aligned
	second=$(seeds | cut -d' ' -f2)
	shows "$KRPING run loopback,*,count=20,seed=$second" \
		"$KRPING run *,seed=$second,case=fastreg.inside.aligned.read" \
		"$KRPING run *,seed=5,case=fastreg.inside.aligned.write" \
		"$KRPING check rxe0 --seed $second --only mw.type1.inside.aligned.read" \
		"$KRPING check rxe0 --seed 5 --only mw.type1.inside.aligned.write" \
		"1 $KRPING check rxe0 --seed $second --only ping.plain"
	put sys/infiniband/rxe0/ports/1/state '1: DOWN'
	exits 1 check rxe0 --seed 5 --only verbs.data
	shows "$KRPING check rxe0 --seed 5 --only verbs.data"
}

case_check_fails_fast_but_not_at_a_known_failure() {
	local only=(--only mw.fastreg.inside --only verbs --fail-fast --expect known)

	mock '[[ $NAME != *inside.@(aligned.read|unaligned.*) ]] || VERDICT=fail'
	echo '*.aligned.read' >known
	exits 1 check "${only[@]}" --repeat 3
	shows '--fail-fast stopped at the first failure; the rest did not run' \
		'FAIL: 2 passed, 1 failed, 1 known to fail, 0 skipped, up to repeat 1 of 3'
	lines sent 1 '*'
	exits 1 check "${only[@]}" --tap
	shows 'not ok 4 *' 'Bail out! *the rest did not run'
	exits 1 check "${only[@]}" --junit
	same "$(xpath 'contains(//error/@message, "the rest did not run")')" true
	exits 1 check "${only[@]}" --json
	lines out 4 '{*}'
	warns '*the rest did not run'
	exits 0 check --only mw.fastreg.inside.aligned --fail-fast --expect known
	lines out 0 '*did not run'
}

case_check_shortens_the_traces_of_a_long_list() {
	mock 'VERDICT=fail FIELDS=$EVIDENCE'
	echo ping.byte >known
	exits 1 check --only ping.plain --only ping.byte --expect known
	same "$(sed -n 's/^      //p' out | sed 1d)" "$MERGED"
	exits 1 check --only data
	lines out 9 'trace, the last 4 of 5 (µs ago):'
	lines out 9 'counters: *'
	lines out 0 '* post RECV *'
}

# unpack FILE: into the directory "got".
unpack() {
	rm -rf got
	mkdir got || exit
	tar -xzf - -C got --strip-components=1 <"$1" || fail "$1 is no archive"
	[[ ! $(find . -name 'krping-partial*') ]] || fail 'its files are left behind'
}

case_check_bundles_what_a_report_needs() {
	local port=sys/infiniband/rxe0/ports/1 file

	mock 'VERDICT=fail FIELDS=$EVIDENCE
		printf "4,2,12000034,-;rxe: oh; dear\n DEVICE=+x;y\n" >>kmsg
		echo 9 >sys/infiniband/rxe0/ports/1/hw_counters/retries'
	put sys/infiniband/rxe0/fw_ver 1.2.3
	put sys/module/rdma_rxe/srcversion ABC
	put sys/net/net0/mtu 9000
	put $port/hw_counters/retries 2
	put $port/gids/0 fe80:0000:0000:0000:0000:0000:0000:0001
	put $port/gids/1 0000:0000:0000:0000:0000:0000:0000:0000
	mkdir -- "-$ODD"
	file=-$ODD/a:b.tar.gz
	exits 1 check rxe0 --only ping.plain --repeat 2 --bundle "$file"
	unpack "$file"
	same "$(sed 1,3d out)" "$(<got/summary.txt)"
	same "$(uniq -c got/kernel.log | xargs)" '2 [ 12.000034] rxe: oh; dear'
	lines got/records.json 2 '{*"trace":*}'
	same "$(sed -n '/^  trace/,$s/^  //p' got/failures.txt)" "$MERGED"
	cp got/versions.txt out
	shows "krping: +([0-9.])*" "kernel: $(uname -r) *" 'module rdma_rxe: srcversion ABC' \
		'firmware of rxe0: 1.2.3'
	lines got/devices-before.txt 1 '*/retries: 2'
	cp got/devices-after.txt out
	shows '*/retries: 9' '*/state: 4: ACTIVE' '*/gids/*' '*/net0/mtu: 9000' '*/fw_ver: 1.2.3'
	cp got/commands.txt out
	shows "$KRPING run *,seed=$(seeds | cut -d' ' -f1)"
	mv sent first
	sed -n 2p got/commands.txt | sh >out
	cmp first sent
}

case_check_bundles_also_when_it_is_stopped() {
	mock 'kill -INT $KRPING_PID'
	exits 130 check --only ping --bundle a.tar.gz
	unpack a.tar.gz
	lines got/summary.txt 1 'STOPPED: 1 passed, *'
	mock :
	"$KRPING" check --only ping.plain --json --bundle a.tar.gz >/dev/full 2>err
	unpack a.tar.gz
	lines got/summary.txt 1 'PASS: 1 passed, *'
	mock VERDICT=fail
	rm kmsg
	chmod 600 a.tar.gz
	ln -s a.tar.gz link.tgz
	exits 1 check --only ping --fail-fast --bundle link.tgz
	warns "the bundle will lack the kernel's log*"
	unpack a.tar.gz
	lines got/summary.txt 1 '*the rest did not run'
	same "$(stat -c %a a.tar.gz)" 600
}

case_check_refuses_a_bundle_that_it_cannot_write() {
	local file

	mock :
	mkdir dir.tar.gz
	mkfifo fifo.tar.gz
	ln -s nowhere/a link.tar.gz
	for file in nowhere/a dir fifo link names/a "$(repeat 300 printf a)"; do
		exits 2 check --bundle "$file.tar.gz"
		warns "cannot write $file.tar.gz: *"
	done
	exits 2 check --bundle rxe0
	warns '--bundle takes a file that ends in .tar.gz*'
	put bin/tar 'exit 1'
	chmod +x bin/tar
	PATH=$PWD/bin:$PATH exits 2 check --bundle a.tar.gz
	warns 'cannot write a.tar.gz: tar *'
	[[ ! -e sent ]] || fail 'something ran'
	[[ ! $(find . -name 'krping-partial*' -o -name a.tar.gz) ]] || fail 'files are left behind'
}

case_check_keeps_the_old_bundle_if_a_write_fails() {
	echo old >a.tar.gz
	mock 'printf "echo half; exit 2" >bin/tar; chmod +x bin/tar'
	mkdir bin
	PATH=$PWD/bin:$PATH exits 2 check --only ping.plain --bundle a.tar.gz
	warns 'cannot write a.tar.gz: tar *'
	shows 'PASS: *'
	mock :
	(ulimit -f 4 && exits 2 check --only mw.fastreg.inside --repeat 3 --bundle a.tar.gz) || exit
	warns 'cannot write a.tar.gz: *'
	same "$(<a.tar.gz) $(find . -name 'krping-partial*')" 'old '
}
