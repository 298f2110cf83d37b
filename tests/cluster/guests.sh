#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # called through ktap_nested
#
# krping cluster with the module, sshd and Slurm: on 16 network namespaces of one guest with siw,
# and on two guests with rxe.
# Usage: tests/cluster/guests.sh [namespaces|linked]... [-- OPTION of tools/vm...]

set -uo pipefail

TOP=$(realpath "$(dirname "$0")/../..")
# shellcheck source=tests/ktap.sh
. "$TOP/tests/ktap.sh"
# shellcheck source=tools/vm.d/common.sh
. "$TOP/tools/vm.d/common.sh"
# shellcheck source=tools/vm.d/packages.sh
. "$TOP/tools/vm.d/packages.sh"

# Only the guests run these servers, so apt must not start or enable them here.
need_servers() {
	local name missing=()

	packages_need openssh-client:ssh libwrap0:'/usr/lib/*/libwrap.so.0' \
		slurm-wlm-basic-plugins:'/usr/lib/*/slurm-wlm/auth_munge.so'
	# Slurm's clients too, since they depend on munge's server.
	for name in openssh-server slurmctld slurmd slurm-client munge; do
		[[ -e $SERVERS/$name.unpacked ]] || missing+=("$name")
	done
	((${#missing[@]})) || return 0
	mkdir -p "$SERVERS" && cd "$WORK" && apt-get -qq download "${missing[@]}" || return
	for name in "${missing[@]}"; do
		dpkg-deb -x "$name"_*.deb "$SERVERS" && : >"$SERVERS/$name.unpacked" || return
	done
}

guest() {
	"$TOP/tools/vm" --cpus 1 --append slub_debug=- --timeout 5000 "${VM_OPTIONS[@]}" "$@" "$WORK/keys" \
		"$SERVERS"
}

part_namespaces() {
	guest --log "$LOGS/cluster.console" tests/cluster/namespaces.sh
}

part_linked() {
	local status=0

	mkdir "$WORK/link"
	guest --link "$WORK/link" --side b --memory 1024 --log "$LOGS/cluster-b.console" \
		tests/cluster/linked.sh b >&2 &
	guest --link "$WORK/link" --side a --memory 1024 --log "$LOGS/cluster-a.console" \
		tests/cluster/linked.sh a || status=$?
	wait $! || status=$?
	return "$status"
}

PARTS=()
while (($#)) && [[ $1 != -- ]]; do
	[[ $1 == namespaces || $1 == linked ]] || die "there is no part '$1'"
	PARTS+=("$1")
	shift
done
((${#PARTS[@]})) || PARTS=(namespaces linked)
VM_OPTIONS=("${@:2}") LOGS=$TOP/build/logs SERVERS=$CACHE/servers
WORK=$(mktemp -d -t krping-cluster.XXXXXX) || exit
trap 'rm -rf "$WORK"' EXIT

(need_servers) >&2 && cd "$TOP" && make -s -C tools/krping && mkdir -p "$LOGS" "$WORK/keys" || exit
for key in host user; do
	ssh-keygen -q -t ed25519 -N '' -f "$WORK/keys/$key" || exit
done
ktap_plan ${#PARTS[@]}
for part in "${PARTS[@]}"; do
	ktap_nested "$part" "part_$part"
done
ktap_exit
