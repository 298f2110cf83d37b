# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Launchers, hosts that are lost, and the controller's own end.
# The quoted scripts are for other shells.
# shellcheck disable=SC2016,SC2028

# stand_in NAME SCRIPT: a program that logs its words to NAME.log, and comes first on the path.
stand_in() {
	mkdir -p bin
	printf '#!/bin/bash\necho "$*" >>%s.log\n%s\n' "$1" "$2" >"bin/$1"
	chmod +x "bin/$1"
	PATH=$PWD/bin:$PATH
}

# ssh joins its words for a shell, and srun and sudo execute theirs.
stand_ins() {
	stand_in ssh 'while [[ $1 != -- ]]; do shift; done; SIM_HOST=$2 exec sh -c "${*:3}"'
	stand_in srun 'while [[ $1 != --nodelist ]]; do shift; done; SIM_HOST=$2 exec "${@:3}"'
	stand_in sudo 'exec "${@:3}"'
}

# The processes of this case's hosts, which are known by their directory.
agents() {
	local pid

	for pid in $(pgrep -f "^$SIM agent"); do
		[[ ! /proc/$pid/cwd -ef . ]] || echo "$pid"
	done
}

nothing_runs() {
	[[ ! $(agents) && ! $(ls listening) ]]
}

case_ssh_is_the_default_and_srun_in_an_allocation() {
	hosts 3
	stand_ins
	exits 0 cluster --hosts "$HOSTS" --krping "$SIM" --sudo
	lines ssh.log 3 "*BatchMode=yes -- n? sudo -n -- $SIM agent"
	SLURM_JOB_ID=7 SLURM_JOB_NODELIST='n[1,3]' exits 0 cluster
	shows '2 hosts, *'
	lines srun.log 2 "*--overlap * --nodelist n[13] $KRPING agent"
	lines ssh.log 3 '*'
}

case_an_odd_path_reaches_every_launcher_as_text() {
	local path=$PWD/'a b;$(touch ran)'\''"`touch ran`=*'

	hosts 3
	stand_ins
	ln -s "$SIM" "$path"
	ln -s "$SIM" bin/a=b
	exits 0 cluster --hosts "$HOSTS" --krping "$path"
	exits 0 cluster --hosts "$HOSTS" --krping a=b
	SLURM_JOB_ID=7 SLURM_JOB_NODELIST=$HOSTS exits 0 cluster --krping "$path" --sudo
	lines sudo.log 3 '-n -- *agent'
	both_ways slow 2 all 3
	exits 1 cluster --hosts "$HOSTS" --krping "$path" --rsh 'ssh -l "a b" --' --json \
		'write_bw,name=$(touch ran);`touch ran`'
	eval "$(finding slow_host .command) --json" >again 2>err
	mv again out
	finds 'slow_host n2'
	grep -qF 'name=$(touch ran);`touch ran`' out || fail 'the name is changed'
	[[ ! -e ran ]] || fail 'text was run'
}

case_a_logins_noise_is_ignored() {
	hosts 6
	echo 'echo "Welcome {"; echo "@krping is here"; echo Warning >&2' >login/n1
	echo 'printf "no newline\0 "' >login/n2
	echo 'head -c 1000000 /dev/zero | tr "\0" x; head -c 300000 /dev/zero >&2' >login/n3
	echo '"$@" | sed -u "s/^/0: /; s/$/\r/"; echo logout; exit' >login/n4
	cluster 0
	same "$(pairs | wc -l)" 30
}

case_hosts_that_cannot_start_are_findings_and_the_rest_go_on() {
	hosts 9
	echo 'echo "ssh: connect to host $SIM_HOST: No route to host" >&2; exit 255' |
		tee login/n1 >login/n2
	echo 'export SIM_NO_MODULE=1; "$@"; echo "srun: error: task 0" >&2; exit' >login/n3
	echo 'echo "@krping hello 0 0.9"; exec cat' >login/n4
	echo 'echo "krping: there is no subcommand \"agent\"; did you mean run?" >&2; exit 2' >login/n5
	echo 'printf "\033[2Jodd\377\n" >&2; exit 1' >login/n6
	cluster 1
	finds 'unreachable n1,n2' 'module n3' 'release n4' 'release n5' 'unreachable n6'
	because module 'on n3, the module cannot be used: krping: cannot load rdma_krping'
	because unreachable '*No route to host* ?2Jodd?'
	same "$(pairs | wc -l)" 6
	HOSTS='n[1,7]' cluster 1
	finds 'unreachable n1' 'untested n7'
}

case_a_host_that_dies_midway_takes_no_other_with_it() {
	hosts 8
	fault die 3 all 10
	cluster 1
	finds 'died n3'
	same "$(pairs | grep -cvw n3)" 42
}

case_hosts_that_hang_are_given_up() {
	hosts 6
	fault noise all all 0
	echo 'exec sleep 600' >login/n1
	fault freeze 2 all 2
	echo 'export SIM_FORK=1' >login/n3
	fault wedge 3 all
	cluster 1 --timeout 2s write_bw,timeout=1ms
	finds 'unreachable n1' 'hung n2' 'hung n3'
	because hung '*no answer came for 2 s*cannot be stopped'
	within 20 nothing_runs
}

# Starts a check in which n1's first test never ends, and sets CONTROLLER.
start_stalled() {
	hosts 4
	fault stall 1 all
	: >sent
	# Or a background job would ignore SIGINT.
	SIM_FORK=1 env --default-signal=INT "$KRPING" cluster --rsh "${1:-${RSH@Q}}" --krping "$SIM" \
		--hosts "$HOSTS" --json "${@:2}" >out 2>err &
	CONTROLLER=$!
	trap 'kill -KILL "$CONTROLLER" 2>/dev/null' EXIT
	within 60 grep -q '^n1 client' sent
	within 60 grep -q peer_host out
	[[ $(ls listening) && $(agents) ]] || fail 'nothing runs yet'
}

# ends STATUS
ends() {
	within 60 eval '[[ $(ps -o stat= -p "$CONTROLLER") != [^Z]* ]]'
	wait "$CONTROLLER"
	same $? "$1"
	trap - EXIT
}

case_ctrl_c_leaves_nothing_running() {
	start_stalled
	kill -INT "$CONTROLLER"
	ends 130
	nothing_runs || fail "still there: $(agents; ls listening)"
	finds stopped
}

case_the_controllers_death_leaves_nothing_running() {
	# Once the agents are its children, and once they see only their input end.
	for rsh in "${RSH@Q}" "setsid -fw ${RSH@Q}" "exec ${RSH@Q}"; do
		start_stalled "$rsh"
		kill -KILL "$CONTROLLER"
		ends 137
		within 20 nothing_runs
		finds
	done
}

case_hosts_give_up_a_silent_controller_and_are_not_blamed() {
	start_stalled '' --timeout 2s
	kill -STOP "$CONTROLLER"
	within 60 nothing_runs
	kill -CONT "$CONTROLLER"
	ends 1
	finds stopped
	because stopped '*suspended*'
}

case_more_hosts_than_open_files() {
	hosts 40
	ulimit -Sn 64
	cluster 0 --pattern ring write_bw
	same "$(pairs | wc -l)" 80
}

case_a_terminal_shows_the_time_left() {
	hosts 4
	echo '"$@" | while read -r line; do sleep 0.1; printf "%s\n" "$line"; done; exit' >login/n1
	TERM=xterm timeout 120 script -qec \
		"${KRPING@Q} cluster --rsh ${RSH@Q} --krping ${SIM@Q} --hosts ${HOSTS@Q} write_bw" \
		/dev/null </dev/null >out || fail 'it fails'
	grep -qE 'round [23] of 3, [0-9]+:[0-9]{2} left' out || fail 'no progress'
}

case_a_launcher_that_is_not_installed_is_named() {
	timeout "$LIMIT" env PATH=/nonexistent "$KRPING" cluster --json --hosts a,b >out 2>err
	finds 'unreachable a,b'
	because unreachable '*cannot run ssh: No such file*'
}
