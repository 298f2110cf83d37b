# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The guest's initramfs: two archives joined. The first, busybox and the
# kernel's modules, is cached; the second holds what belongs to one boot.

# Loaded at boot, where the kernel has them as modules. The RDMA drivers ask for
# their checksums by name, so those are not among their dependencies.
INITRAMFS_MODULES=(
	virtio_pci virtio_console 9pnet_virtio 9p dummy
	crc32_generic crc32c_generic rdma_ucm rdma_rxe siw
)

initramfs_pack() {
	(cd "$1" && find . | cpio --quiet -o -H newc -R 0:0)
}

# Prints the files of those modules and of all they need, in loading order.
initramfs_module_files() {
	local module

	for module in "${INITRAMFS_MODULES[@]}"; do
		modprobe -q -C /dev/null -d "$KERNEL_ROOT" -S "$KERNEL_RELEASE" \
			--show-depends "$module" || true
	done | awk '$1 == "insmod" && !seen[$2]++ { print $2 }'
}

initramfs_create_base() {
	local dir=$WORK/base busybox file name

	[[ ! $INITRAMFS_BASE -nt ${BASH_SOURCE[0]} ]] || return 0
	mkdir -p "$dir"/{bin,dev,host,modules,proc}
	busybox=$(command -v busybox)
	cp "$busybox" "$dir/bin/busybox"
	for file in $(ldd "$busybox" 2>/dev/null | grep -o '/[^ ]*'); do
		cp --parents "$file" "$dir"
	done
	for file in $(initramfs_module_files); do
		name=${file##*/} name=${name%.ko*}.ko
		case $file in
		*.xz) xz -dc "$file" ;;
		*) cat "$file" ;;
		esac >"$dir/modules/$name"
		# Checking type information and a signature slows every boot.
		objcopy --strip-debug --remove-section=.BTF "$dir/modules/$name"
		echo "$name"
	done >"$dir/modules/order"
	initramfs_pack "$dir" >"$INITRAMFS_BASE.new"
	mv "$INITRAMFS_BASE.new" "$INITRAMFS_BASE"
}

initramfs_prepare() {
	INITRAMFS_BASE=$KERNEL_ROOT/base.cpio
	locked "$KERNEL_ROOT.lock" initramfs_create_base
}

# The guest has a /tmp, a /run and a /dev/shm of its own, which would hide the
# host's. Prints those of their entries that hold something the command needs.
initramfs_hidden_paths() {
	local path

	for path in "$TOP" "$CACHE" "$PWD" "$KERNEL_KDIR" "$KERNEL_SOURCE" "${opt_command[@]}"; do
		[[ -f $path || -d $path ]] || continue
		realpath -s -- "$path"
		realpath -- "$path"
	done | sed -nE 's#^(/(tmp|run|dev/shm)/[^/]+).*#\1#p' | sort -u
}

# What guest/session reads.
initramfs_settings() {
	local name

	printf 'cwd=%q load=%q\n' "$(pwd -P)" "$opt_load"
	printf 'side=%q has_input=%q\n' "$opt_side" "${opt_input:+1}"
	printf 'kernel_root=%q\n' "$KERNEL_ROOT"
	echo "command=(${opt_command[*]@Q})"
	((${#opt_command[@]})) ||
		printf 'TERM=%q size=(%s)\n' "${TERM:-vt100}" "$(stty size)"
	for name in "${!KRPING_@}"; do
		printf 'export %s=%q\n' "$name" "${!name}"
	done
}

# initramfs_add_drivers DIR: each --driver takes the place of the stock module,
# at boot and whenever modprobe loads it again.
initramfs_add_drivers() {
	local file name

	for file in "${opt_drivers[@]}"; do
		name=$(modinfo -F name "$(realpath "$file")") || die "$file is not a kernel module"
		[[ $name == rdma_rxe || $name == siw ]] ||
			die "--driver takes a build of rdma_rxe or siw, and $file is $name"
		! grep -q "/$name\.ko" "$KERNEL_ROOT/lib/modules/$KERNEL_RELEASE/modules.builtin" ||
			die "--driver cannot replace $name, which is built into this kernel"
		objcopy --strip-debug "$file" "$1/drivers/$name.ko"
		echo "install $name insmod /run/krping/drivers/$name.ko"
	done >"$1/modprobe.conf"
}

# initramfs_create DIR: write DIR/initramfs.
initramfs_create() {
	local root=$1/root

	mkdir -p "$root"/krping/{bin,drivers}
	cp "$TOP/tools/vm.d/guest/init" "$root"
	cp "$TOP"/tools/vm.d/guest/{session,network} "$WORK/rdma_krping.ko" "$root/krping"
	cp "$TOP/tools/vm.d/guest/modprobe" "$root/krping/bin"
	initramfs_add_drivers "$root/krping"
	initramfs_hidden_paths >"$root/hidden"
	initramfs_settings >"$root/krping/settings"
	# Tests also run programs as other users, whatever our umask is.
	chmod -R a+rX "$root"
	{ cat "$INITRAMFS_BASE"; initramfs_pack "$root"; } >"$1/initramfs"
}
