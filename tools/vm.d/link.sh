# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# A private link between two guests: Ethernet frames as datagrams between the Unix
# sockets DIR/{a,b}.{rxe,siw}. Each driver has a wire of its own, because the
# connection manager chooses a device by its interface. A frame for a socket that
# is not there is dropped, so the guests may start and end in any order.

LINK_QEMU=() link_sockets=()

# Takes our side of the link, and sets LINK_QEMU to the arguments that use it.
link_claim() {
	local dir=${opt_link//,/,,} other=a number=0 driver lock netdev

	[[ $opt_link && $opt_action == boot ]] || return 0
	(($(printf %s "$opt_link/a.rxe" | wc -c) < 108)) ||
		die "--link: '$opt_link' is too long a path for a Unix socket"
	# QEMU would take the sockets from a running guest without a word.
	exec {lock}>>"$opt_link/$opt_side.lock"
	flock -n "$lock" || die "another guest has side $opt_side of $opt_link"

	[[ $opt_side == b ]] || other=b
	for driver in rxe siw; do
		number=$((number + 1))
		netdev="dgram,id=$driver,local.type=unix,local.path=$dir/$opt_side.$driver"
		netdev+=",remote.type=unix,remote.path=$dir/$other.$driver"
		# guest/network knows the interfaces by these addresses.
		LINK_QEMU+=(-netdev "$netdev" -device
			"virtio-net-pci,netdev=$driver,mac=02:00:00:00:0$number:0$opt_side,romfile=")
		link_sockets+=("$opt_link/$opt_side.$driver")
	done
}

link_release() {
	rm -f "${link_sockets[@]}"
}
