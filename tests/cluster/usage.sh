# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Host lists, commands and output formats.
# shellcheck disable=SC2016

# listed ARG...: prints the hosts that these options name, none of which can be reached.
listed() {
	exits 1 cluster --rsh false --json "$@"
	finding unreachable '.hosts | join(" ")'
}

# refused PATTERN ARG...: and before any launcher has run.
refused() {
	exits 2 cluster --rsh 'touch ran; false' "${@:2}"
	warns "$1"
	[[ ! -e ran ]] || fail 'a launcher has run'
}

case_host_lists_expand_as_in_slurm() {
	same "$(listed --hosts 'n[08-10,3],x')" 'n08 n09 n10 n3 x'
	same "$(listed --hosts ' r[1-2]n[9 - 10].ib, b  a,,b' --hosts root@c)" \
		'r1n9.ib r1n10.ib r2n9.ib r2n10.ib b a root@c'
	same "$(listed --hosts '192.0.2.[1-2],2001:db8::1')" '192.0.2.1 192.0.2.2 2001:db8::1'
	exits 1 cluster --rsh false --hosts 'n[8-11,013,014],m1,x,n[099-100]'
	shows 'FAIL: 1 finding: n\[8-11,013-014\],m1,x,n\[099-100\]'
}

case_host_files_are_read_as_people_save_them() {
	local file

	printf '\xef\xbb\xbf# rack 1\r\na slots=4 max_slots=8\r\n\r\n b:4 # new\r\na\r\nc 4\r\nd[1-2],e\tslots = 2' >dos
	printf 'a\rb\rc\rd1\rd2\re\r' >mac
	printf '%s\r\n' a b c d1 d2 e | iconv -t UTF-16 >wide
	for file in dos mac wide; do
		same "$(listed --hostfile $file)" 'a b c d1 d2 e'
	done
	same "$(listed --hostfile - <dos)" 'a b c d1 d2 e'
}

case_a_host_name_is_never_an_option_or_code() {
	local name

	refused '--hosts: "-oProxyCommand=x" is no host name*' --hosts a,-oProxyCommand=x
	for name in 'a;b' '$(id)' '`id`' 'a|b' "a'b" 'a*' '../a' 'a=b' 'n]' $'a\eb'; do
		refused '--hosts: * is no host name*' --hosts "a,$name"
	done
	printf 'a\nb\n-F/x\n' >hosts
	refused 'hosts:3: "-F/x" is no host name*' --hostfile hosts
}

case_bad_usage_names_its_cause() {
	local list

	for list in 'n[2-1]' 'n[]' 'n[1,]' 'n[a-c]' 'n[1-]' 'n[1-2-3]' 'n[1-9999999999]'; do
		refused '* has a bad range*' --hosts "$list"
	done
	refused '* lacks a "]"' --hosts 'n[1-4'
	refused '* too many hosts*' --hosts 'n[1-999][1-999]'
	refused 'give --hosts or --hostfile, *'
	refused 'a cluster needs two hosts, and the list has one*' --hosts a,a
	refused 'none: No such file*' --hostfile none
	refused '--pattern takes *' --hosts a,b --pattern ring:3
	refused '--timeout takes *' --hosts a,b --timeout 0
	refused '--threshold must be below 100' --hosts a,b --threshold 100
	refused '--krping takes *' --hosts a,b --krping -x
	refused '*: leave out allow; *' --hosts a,b write_bw,allow=all
	refused '*: leave out server; *' --hosts a,b server
	refused '* would never end; *' --hosts a,b write_bw,count=0
	refused '*sise*size*' --hosts a,b write_bw,sise=4
}

case_a_second_test_starts_another_command() {
	hosts 2
	cluster 0 validate test=ping size=1k test=read_bw 'size=2k count=5' $'send_lat\nsize=8'
	same "$(jq -r 'select(.host == "n1") | .options // empty' out | cut -d, -f5- | xargs)" \
		'validate,test=ping,size=1k,count=10 test=read_bw,size=2k,count=5 send_lat,size=8'
}

case_the_last_screen_has_each_finding() {
	hosts 16
	screen 0
	shows 'write_bw on sim0: median 11??? MiB/s, worst *' 'send_lat on sim0: median 1.?? us, *' \
		'PASS: every host was tested, and none is at fault'
	both_ways slow 3 all 3
	both_ways slow 5 9 3
	alter 7 s/9000/1500/
	screen 1
	shows 'slow_host: n3' 'slow_pair: n\[5,9\]' 'mtu: n7' 'FAIL: 3 findings: n\[3,5,7,9\]'
	lines out 3 'repeat: * cluster * --hosts *'
	(($(wc -l <out) <= 24)) || fail 'more than a screen'
	[[ ! -s err ]] || fail 'it warns'
}

case_gbit_changes_the_unit_of_figures_and_findings() {
	hosts 4
	fault noise all all 0
	both_ways slow 3 all 3
	cluster 1 --gbit write_bw
	because slow_host '*write_bw gives 32.0* Gbit/s, against 96.0* Gbit/s*'
	lines err 1 'write_bw on sim0: *, best 96.0* Gbit/s'
	lines err 1 'repeat: * --gbit *'
}

case_junit_and_tap_have_a_case_for_each_host() {
	hosts 4
	both_ways slow 3 all 3
	echo 'echo "<a> & \"b\"" >&2; exit 1' >login/n1
	screen 1 --junit
	same "$(xmllint --xpath 'concat(//testsuite/@tests, count(//testcase), count(//failure),
		//testcase[@name="n3"]/failure/@type)' out)" 442slow_host
	[[ $(xmllint --xpath 'string(//testcase[@name="n1"]/failure/@message)' out) == *'<a> & "b"' ]] ||
		fail 'the reason is changed'
	screen 1 --tap
	shows 1..4 'not ok 1 cluster n1' 'ok 2 cluster n2' 'not ok 3 cluster n3'
}
