# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Messages, locks and places, for tools/vm and the scripts built on it.

EXIT_PANIC=122 EXIT_WARNING=123 EXIT_HANG=124 EXIT_HARNESS=125

CACHE=$(realpath -m "${KRPING_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/krping}")

# depmod and modprobe work for any user, but are not on every user's path.
PATH=$PATH:/usr/sbin:/sbin

# Started from our Makefile, Kbuild must not inherit its options and variables.
unset MAKEFLAGS MFLAGS MAKELEVEL

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit "$EXIT_HARNESS"
}

# locked FILE COMMAND...: run COMMAND while no one else holds FILE.
locked() {
	local fd status

	mkdir -p "${1%/*}"
	exec {fd}>"$1"
	flock -w 1800 "$fd" || die "gave up waiting for the lock $1"
	"${@:2}"
	status=$?
	exec {fd}>&-
	return "$status"
}

# kbuild KDIR DIR [ARG...]: build the modules in DIR, printing only complaints.
kbuild() {
	[[ $1$2 != *[[:space:]:]* ]] ||
		die "Kbuild cannot work with a space or a colon in '$1' or '$2'"
	# BTF would need pahole and the kernel's vmlinux, and nothing here reads it.
	timeout --foreground 1200 make -s -j"$(nproc)" -C "$1" M="$2" \
		CONFIG_DEBUG_INFO_BTF_MODULES= "${@:3}" modules >&2
}
