#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# In each of two linked guests, whose side is $1: a cluster of both, which "a" checks.
# ssh goes over siw's interface, so rxe's addresses must be found.

# shellcheck source=tests/cluster/guest.sh
. "$(dirname "$0")/guest.sh"

BRIEF=test=write_bw,size=16k,count=16,txdepth=2,warmup=0

# shape INTERFACE [RATE]: so that the link sets the figures, and not the host's load.
shape() {
	tc qdisc replace dev "$1" root netem rate "${2:-8mbit}" delay 10ms || fail "cannot shape $1"
}

after_case() {
	shape rxenet
	ip link set rxenet mtu 1500
}

case_the_default_tests_pass_on_both_devices() {
	cluster 0 --hosts a,b
	same "$(jq -r 'select(.test == "write_bw" and (.retest | not)) |
		.host + .device + .peer_host + .peer_device' out | sort | xargs)" \
		'arxe0brxe0 asiw0bsiw0 brxe0arxe0 bsiw0asiw0'
	same "$(jq -r 'select(.inventory and .driver == "rxe") | .address' out | xargs)" \
		'192.0.2.1 192.0.2.2'
}

case_a_slow_direction_is_named_and_compare_sees_it() {
	cluster 0 --hosts a,b --device rxe0 "$BRIEF"
	mv out old.json
	shape rxenet 2mbit
	cluster 1 --hosts a,b --device rxe0 "$BRIEF"
	finds 'slow_pair a,b'
	because slow_pair 'the path from a to b is slow*'
	mv out new.json
	exits 1 compare old.json new.json
	shows 'write_bw * from a to b * SLOWER' 'cluster.slow_pair a,b * NEW FAILURE'
}

case_a_wrong_mtu_is_one_finding() {
	ip link set rxenet mtu 700
	cluster 1 --hosts a,b --device rxe0 "$BRIEF,timeout=5s"
	finds 'mtu a,b'
}

# Were rxe's claim to its interface only a name, it would be taken for another namespace's.
case_two_devices_on_one_interface_are_both_listed() {
	rdma link add siw1 type siw netdev rxenet || fail 'cannot add a device'
	exits 0 agent </dev/null
	rdma link delete siw1
	same "$(sed -n 's/^@krping facts 0 //p' out | jq -r '.ports[].name' | xargs)" 'rxe0 siw0 siw1'
}

case_a_host_without_the_module_is_named() {
	ssh b rmmod rdma_krping 2>err || fail 'cannot unload the module'
	cluster 1 --hosts a,b
	finds 'module b' 'untested a'
}

printf '%s\n' '198.51.100.1 a' '198.51.100.2 b' | set_up_ssh
shape rxenet
shape siwnet
"$SERVERS/usr/sbin/sshd" || exit
if [[ $1 == b ]]; then
	mkfifo /run/done
	exec timeout 3000 cat /run/done
fi
within 300 ssh -q b true
(run_cases "$0")
status=$?
ssh -q b ': >/run/done'
exit $status
