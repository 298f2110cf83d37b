# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Debian's kernel headers for other architectures, unpacked into the cache. They
# come with the kernel's list of exports, so modpost can name a missing symbol.

CROSS_SERIES=6.12
declare -A CROSS_FLAVOUR=([arm64]=arm64 [armhf]=armmp)

# cross_apt_config DIR: package lists of our own, so the host needs no foreign architecture.
cross_apt_config() {
	mkdir -p "$1/lists/partial"
	cat <<-END
		Dir::State::Lists "$1/lists";
		Dir::State::status "/dev/null";
		Dir::Cache "$1";
		Acquire::Languages "none";
		APT::Sandbox::User "$(id -un)";
		APT::Architectures { "$(dpkg --print-architecture)"; $(printf '"%s"; ' "${!CROSS_FLAVOUR[@]}")};
	END
}

cross_packages() {
	local arch headers

	for arch in "${!CROSS_FLAVOUR[@]}"; do
		headers=$(debian_depends "linux-headers-$CROSS_SERIES-${CROSS_FLAVOUR[$arch]}:$arch" \
			'linux-headers-[0-9].*') || return
		headers=${headers%:*}:$arch
		echo "$headers"
		# Without an architecture, these are the host's.
		debian_depends "$headers" 'linux-headers-.*-common.*' | sed 's/:.*//'
		debian_depends "$headers" 'linux-kbuild-.*' | sed 's/:.*//'
	done
}

# cross_fetch ROOT. The file "whole" is written last.
cross_fetch() {
	local root=$1 names deb

	[[ ! -e $root/whole ]] || return 0
	rm -rf "$root"
	mkdir -p "$root/tmp"
	cross_apt_config "$root/tmp" >"$root/tmp/apt.conf"
	local -x APT_CONFIG=$root/tmp/apt.conf
	# One unreachable third-party source fails this; the next step will tell.
	timeout --foreground 600 apt-get -qq update >&2 || true
	names=$(cross_packages) || die "apt has no Linux $CROSS_SERIES headers for ${!CROSS_FLAVOUR[*]}"
	(cd "$root/tmp" && sort -u <<<"$names" |
		xargs timeout --foreground 1800 apt-get -qq download >&2) || die "cannot download $names"
	for deb in "$root"/tmp/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$root" --no-same-owner ||
			die "cannot unpack $deb"
	done
	sed -i "s|/usr/src/|$root/usr/src/|" "$root"/usr/src/linux-headers-*/Makefile
	rm -rf "$root/tmp" "$root"/usr/src/*/vmlinux
	: >"$root/whole"
}

# cross_kdir ARCH: prints the directory to build against.
cross_kdir() {
	locked "$CACHE/cross.lock" cross_fetch "$CACHE/cross"
	echo "$CACHE"/cross/usr/src/linux-headers-*-"${CROSS_FLAVOUR[$1]}"
}
