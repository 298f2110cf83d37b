# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Debian's kernels: found through apt, unpacked into the cache, never installed.

DEBIAN_SOURCE_KEPT=(
	drivers/infiniband/sw/rxe drivers/infiniband/sw/siw
	scripts/checkpatch.pl scripts/spelling.txt scripts/const_structs.checkpatch
	tools/testing/selftests/run_kselftest.sh tools/testing/selftests/kselftest
)

# Drivers for hardware that no guest has. They are most of the image.
DEBIAN_MODULES_DROPPED=(
	sound drivers/{gpu,media,iio,usb,hid,hwmon,input,scsi,staging,comedi,platform}
	drivers/net/{ethernet,wireless,usb,can} drivers/infiniband/hw
)

# debian_depends PACKAGE PATTERN: the first dependency whose name matches.
debian_depends() {
	apt-cache show --no-all-versions "$1" 2>/dev/null |
		sed -n 's/^Depends: //p' | tr -s ', |' '\n' | grep -x -m1 -- "$2"
}

# Prints the names of the packages that make up the newest kernel of series $1.
debian_packages() {
	local meta headers part

	# The release's own series has no number in its metapackage's name.
	for meta in "linux-headers-$1-amd64" linux-headers-amd64; do
		headers=$(debian_depends "$meta" "linux-headers-${1/./\\.}\..*") || continue
		echo "$headers" "${headers/headers/image}" "linux-source-$1" \
			"$(debian_depends "$headers" 'linux-headers-.*-common')" \
			"$(debian_depends "$headers" 'linux-kbuild-.*')"
		# Later releases have split the image.
		for part in base binary modules; do
			debian_depends "${headers/headers/image}" "${headers/headers/$part}" || true
		done
		return
	done
	return 1
}

debian_try_download() {
	local names

	mapfile -t names < <(debian_packages "$1" | tr ' ' '\n' | grep -- "$3")
	((${#names[@]})) || return
	say "downloading ${names[*]}"
	(cd "$2" && timeout --foreground 1800 \
		apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${names[@]}" >&2)
}

# debian_download SERIES DIR PATTERN: those of a kernel's packages whose names match.
debian_download() {
	command -v apt-get >/dev/null ||
		die "Debian's kernels come through apt; without it, use --kernel DIR"
	! debian_try_download "$@" || return 0
	locked "$CACHE/apt.lock" packages_update
	debian_try_download "$@" ||
		die "apt has no amd64 Linux $1 to give; Debian 12 with its" \
			"security updates has, or use --kernel DIR"
}

# debian_unpack_source DEB DIR [PATH...]: those paths, or all of it.
debian_unpack_source() {
	local paths=("${@:3}")

	mkdir "$2"
	dpkg-deb --fsys-tarfile "$1" | tar -xO --wildcards '*/linux-source-*.tar.xz' |
		xz -d -T0 | tar -x -C "$2" --no-same-owner --strip-components=1 \
		--wildcards --no-wildcards-match-slash "${paths[@]/#/*/}"
}

# debian_unpack_binaries ROOT DEB...
debian_unpack_binaries() {
	local root=$1 deb

	for deb in "${@:2}"; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$root" --no-same-owner \
			"${DEBIAN_MODULES_DROPPED[@]/#/--exclude=kernel/}"
	done
	sed -i "s|/usr/src/|$root/usr/src/|" "$root"/usr/src/*-amd64/Makefile
	# With this file present, every module build would ask for pahole.
	rm -f "$root"/usr/src/*-amd64/vmlinux
}

# debian_unpack_image BZIMAGE ELF: QEMU starts the ELF kernel inside a bzImage
# directly (PVH), which saves an emulated CPU seconds of decompression.
debian_unpack_image() {
	local sectors offset length unpack=zstd

	# From the x86 boot header: setup_sects, payload_offset, payload_length.
	sectors=$(od -An -tu1 -j $((0x1f1)) -N1 "$1")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N8 "$1")
	offset=$(((sectors + 1) * 512 + offset))
	[[ $(od -An -tx1 -j "$offset" -N1 "$1") != ' fd' ]] || unpack=xz
	# The payload's last four bytes are its unpacked size.
	dd if="$1" bs=1M iflag=skip_bytes,count_bytes skip="$offset" \
		count=$((length - 4)) status=none | "$unpack" -d >"$2"
}

# Debian's images leave siw out.
debian_build_siw() {
	local root=$1 release=$2

	cp -r "$root/source/drivers/infiniband/sw/siw" "$root/tmp/siw"
	kbuild "$root/usr/src/linux-headers-$release" "$root/tmp/siw" CONFIG_RDMA_SIW=m ||
		die "siw does not build for $release"
	mkdir "$root/lib/modules/$release/extra"
	objcopy --strip-debug "$root/tmp/siw/siw.ko" "$root/lib/modules/$release/extra/siw.ko"
}

# debian_unpack ROOT: the packages in ROOT/tmp.
debian_unpack() {
	local root=$1

	debian_unpack_source "$root"/tmp/linux-source-*.deb "$root/source" "${DEBIAN_SOURCE_KEPT[@]}"
	rm "$root"/tmp/linux-source-*.deb
	debian_unpack_binaries "$root" "$root"/tmp/*.deb
	[[ -d $root/lib ]] || ln -s usr/lib "$root/lib"
}

# debian_finish ROOT. The file "release" is written last and marks it whole.
debian_finish() {
	local root=$1 release

	release=$(ls "$root/lib/modules")
	debian_unpack_image "$(find "$root" -type f -name 'vmlinuz*' -print -quit)" "$root/vmlinux"
	debian_build_siw "$root" "$release"
	depmod -b "$root" "$release"
	rm -rf "$root/tmp"
	echo "$release" >"$root/release"
}

# debian_fetch SERIES ROOT
debian_fetch() {
	local series=$1 root=$2

	[[ ! -e $root/release ]] || return 0
	rm -rf "$root"
	mkdir -p "$root/tmp"
	debian_download "$series" "$root/tmp" .

	say "unpacking Linux $series into $root and building siw"
	debian_unpack "$root"
	debian_finish "$root"
}

debian_select() {
	KERNEL_NAME=$1
	KERNEL_ROOT=$CACHE/$1
	KERNEL_RELEASE=$(<"$KERNEL_ROOT/release")
	KERNEL_IMAGE=$KERNEL_ROOT/vmlinux
	KERNEL_KDIR=$KERNEL_ROOT/usr/src/linux-headers-$KERNEL_RELEASE
	KERNEL_SOURCE=$KERNEL_ROOT/source
}

debian_kernel() {
	locked "$CACHE/$1.lock" debian_fetch "$1" "$CACHE/$1"
	debian_select "$1"
}
