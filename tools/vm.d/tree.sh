# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# A kernel tree that the user built. It is only read: the cache gets links to
# its modules, laid out as modprobe expects them.

# What a guest cannot start without, built in or as modules.
TREE_NEEDS=(
	BLK_DEV_INITRD BINFMT_ELF BINFMT_SCRIPT DEVTMPFS TMPFS PROC_FS SYSFS MODULES
	SERIAL_8250_CONSOLE VIRTIO_PCI VIRTIO_CONSOLE NET_9P_VIRTIO 9P_FS
	DUMMY INFINIBAND_ADDR_TRANS
)

tree_check() {
	local option missing=()

	[[ -f $KERNEL_IMAGE && -f $KERNEL_KDIR/Module.symvers ]] ||
		die "$KERNEL_KDIR is not a built x86 kernel; run 'make bzImage modules' there"
	for option in "${TREE_NEEDS[@]}"; do
		grep -q "^CONFIG_$option=[ym]" "$KERNEL_KDIR/.config" ||
			missing+=("CONFIG_$option")
	done
	((!${#missing[@]})) || die "the guest's kernel needs ${missing[*]}"
}

# Prints the path of each module within the tree. Since 6.2 the list names objects.
tree_modules() {
	sed 's/\.o$/.ko/' "$KERNEL_KDIR/modules.order"
}

tree_is_indexed() {
	local file

	[[ -e $KERNEL_ROOT/lib/modules/$KERNEL_RELEASE/modules.dep ]] || return
	[[ $KERNEL_ROOT/release -nt $KERNEL_IMAGE ]] || return
	for file in modules.order $(tree_modules); do
		[[ $KERNEL_ROOT/release -nt $KERNEL_KDIR/$file ]] || return
	done
}

tree_index() {
	local dir=$KERNEL_ROOT/lib/modules/$KERNEL_RELEASE file

	! tree_is_indexed || return 0
	rm -rf "$KERNEL_ROOT"
	mkdir -p "$dir/kernel"
	for file in $(tree_modules); do
		[[ -d $dir/kernel/${file%/*} ]] || mkdir -p "$dir/kernel/${file%/*}"
		ln -s "$KERNEL_KDIR/$file" "$dir/kernel/$file"
	done
	tree_modules | sed 's|^|kernel/|' >"$dir/modules.order"
	cp "$KERNEL_KDIR"/modules.builtin{,.modinfo} "$dir"
	depmod -b "$KERNEL_ROOT" "$KERNEL_RELEASE"
	echo "$KERNEL_RELEASE" >"$KERNEL_ROOT/release"
}

tree_kernel() {
	KERNEL_KDIR=$1
	KERNEL_IMAGE=$1/arch/x86/boot/bzImage
	tree_check
	KERNEL_NAME=tree-$(cksum <<<"$1" | cut -d' ' -f1)
	KERNEL_ROOT=$CACHE/$KERNEL_NAME
	KERNEL_RELEASE=$(<"$1/include/config/kernel.release")
	# A tree built with O= has a link to its source.
	KERNEL_SOURCE=$(realpath -qe "$1/source") || KERNEL_SOURCE=$1
	locked "$KERNEL_ROOT.lock" tree_index
}
