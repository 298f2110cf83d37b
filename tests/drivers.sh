# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# shellcheck disable=SC2034 # the tables are for the scripts that source this
#
# Changed copies of rxe and siw, for the planted faults and for the imitated cards.

DRIVERS_KERNEL=6.12
declare -A MODULE=([rxe]=rdma_rxe [siw]=siw)
declare -A ADDRESS=([rxe]=192.0.2.1 [siw]=198.51.100.1)

# drivers_substitute FILE FRAGMENT REPLACEMENT WHO: in REPLACEMENT, @ is the fragment, which
# must occur exactly once.
drivers_substitute() {
	local file=$1 old=$2 new=$3 text before after

	text=$(<"$file") || die "$4: there is no ${file##*/}"
	[[ $text == *"$old"* ]] || die "$4: '$old' is not in ${file##*/}"
	before=${text%%"$old"*}
	after=${text:${#before}+${#old}}
	[[ ${old:1}$after != *"$old"* ]] || die "$4: '$old' is in ${file##*/} more than once"
	[[ $new == *@* ]] || die "$4: the replacement must keep the fragment, as @"
	printf '%s\n' "$before${new%%@*}$old${new#*@}$after" >"$file"
}

# update_tree FROM TO: only files that differ are replaced, so that Kbuild compiles no others.
update_tree() {
	local file

	while read -r file; do
		cmp -s "$1/$file" "$2/$file" || install -D -m 644 "$1/$file" "$2/$file" || exit
	done < <(find "$1" -type f -printf '%P\n')
}

# drivers_build BUILD CHANGE: the function CHANGE is given a directory with rxe/ and siw/ in
# it. Leaves the two modules in WORK, and sets DRIVERS_VM to the command that boots them.
drivers_build() {
	local source kdir

	source=$(tools/vm --kernel "$DRIVERS_KERNEL" --print source) || exit
	kdir=$(tools/vm --kernel "$DRIVERS_KERNEL" --print kdir) || exit
	mkdir "$WORK/drivers"
	cp -r "$source"/drivers/infiniband/sw/{rxe,siw} "$WORK/drivers" || exit
	echo 'obj-m := rxe/ siw/' >"$WORK/drivers/Kbuild"
	LC_ALL=C "$2" "$WORK/drivers"
	update_tree "$WORK/drivers" "$1"
	kbuild "$kdir" "$1" CONFIG_RDMA_RXE=m CONFIG_RDMA_SIW=m KCFLAGS=-g0 ||
		die 'the changed drivers do not build'
	cp "$1/rxe/rdma_rxe.ko" "$1/siw/siw.ko" "$WORK" || exit
	# shellcheck disable=SC2034 # for the caller
	DRIVERS_VM=(tools/vm --kernel "$DRIVERS_KERNEL" --driver "$WORK/rdma_rxe.ko"
		--driver "$WORK/siw.ko")
}
