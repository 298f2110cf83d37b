# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The variables set here are for the cases.
# shellcheck disable=SC2034
#
# Another host: the network namespace "far", with siw at both ends of a veth pair.

# shellcheck source=perf.sh
. "$(dirname "${BASH_SOURCE[0]}")/perf.sh"

NEAR=10.9.0.1 FAR=10.9.0.2
# The far host's too, but on no subnet of ours.
STRANGER=203.0.113.9

far_is_gone() {
	[[ ! -e /sys/class/net/near && ! -e /sys/class/infiniband/siw_far &&
		! -e /sys/class/infiniband/siw_near ]]
}

remove_far_host() {
	[[ ! -e /run/netns/far ]] || ip netns delete far
	within 15 far_is_gone
}

far_host() {
	needs_guest
	[[ -d /sys/module/siw ]] || skip 'needs siw'
	defer remove_far_host
	ip -batch - <<-END || fail 'cannot make the namespace'
		netns add far
		link add near type veth peer name eth0 netns far
		address add $NEAR/24 dev near
		link set near up
		route add $STRANGER dev near
	END
	if ! ip -n far -batch - <<-END
		address add $FAR/24 dev eth0
		address add $STRANGER/32 dev eth0
		link set eth0 up
	END
	then
		fail 'cannot set up the far host'
	fi
	rdma link add siw_near type siw netdev near || fail 'cannot add siw here'
	nsenter --net=/run/netns/far rdma link add siw_far type siw netdev eth0 ||
		fail 'cannot add siw there'
}

# from_far VERDICT COMMAND
from_far() {
	nsenter --net=/run/netns/far "$BIN/write_once" "$2" 2>"$TMP/error" >"$COMMANDS"
	read_verdict "$TMP/error"
	matches "$2" "$VERDICT" "$1"
}
