# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Kernels of other Debian releases. Each comes with its release's compiler, which its
# headers are made to name, so that a plain "make -C KDIR" builds for it.

# The version of the newest kernel in the lists in DIR.
foreign_version() {
	APT_CONFIG=$1/apt.conf apt-cache show --no-all-versions linux-headers-amd64 |
		sed -n 's/^Version: //p'
}

# foreign_lists NAME DIR: leaves the lists that have that kernel in DIR/stable or
# DIR/unstable, and prints which.
foreign_lists() {
	local stable=$2/stable unstable=$2/unstable

	if [[ $1 == 5.10 ]]; then
		release_lists "$stable" bullseye bullseye-security
		echo "$stable"
		return
	fi
	# Either may be ahead. The experimental suite has release candidates, and is left out.
	release_lists "$stable" stable stable-backports
	release_lists "$unstable" unstable
	if dpkg --compare-versions "$(foreign_version "$unstable")" gt "$(foreign_version "$stable")"; then
		echo "$unstable"
	else
		echo "$stable"
	fi
}

# foreign_compiler ROOT KDIR
foreign_compiler() {
	local tools=$1/compiler gcc kbuild real

	gcc=$(grep -o -m1 'gcc-[0-9]\+' "$2/.kernelvariables") || die "$2 names no compiler"
	kbuild=$(dpkg-deb -f "$1"/tmp/linux-kbuild-*.deb Package)
	# The second is there for the libraries that objtool and modpost need.
	release_unpack "$tools" "$gcc" "$kbuild"
	rm -r "$tools"/usr/{lib,src}/linux-kbuild-*
	release_wrap "$tools" "$tools"/usr/{bin,lib*/gcc} "$1"/usr/lib/linux-kbuild-*
	# Debian's objtool and modpost add a suffix to their own name, and run that.
	while read -r real; do
		ln -sr "$real" "${real%.real-*}.elf.real-${real##*.real-}"
	done < <(find "$1"/usr/lib/linux-kbuild-* -type f -name '*.real-*' ! -name '*.elf')
	# gcc looks among its own parts before it tries the host's assembler.
	ln -sr "$tools/usr/bin/x86_64-linux-gnu-as" "$tools/usr/lib/gcc/x86_64-linux-gnu/${gcc#gcc-}/as"
	cat >>"$2/.kernelvariables" <<-END
		override CROSS_COMPILE = $tools/usr/bin/x86_64-linux-gnu-
		override PAHOLE = $tools/usr/bin/pahole
	END
}

# foreign_download NAME DIR PATTERN: those of its packages whose names match. Sets FOREIGN_LISTS.
foreign_download() {
	local series names

	FOREIGN_LISTS=$(foreign_lists "$1" "$2")
	local -x APT_CONFIG=$FOREIGN_LISTS/apt.conf
	series=$(foreign_version "$FOREIGN_LISTS" | grep -o '^[0-9]\+\.[0-9]\+') ||
		die "apt has no kernel to give as $1"
	mapfile -t names < <(debian_packages "$series" | xargs -n 1 | grep -- "$3")
	((${#names[@]})) || die "apt has no amd64 Linux $series to give"
	say "downloading ${names[*]}"
	release_download "$2" "${names[@]}"
}

# foreign_fetch NAME ROOT
foreign_fetch() {
	local root=$2

	[[ ! -e $root/release ]] || return 0
	rm -rf "$root"
	mkdir -p "$root/tmp"
	foreign_download "$1" "$root/tmp" .
	local -x APT_CONFIG=$FOREIGN_LISTS/apt.conf

	say "unpacking the kernel and its compiler into $root and building siw"
	debian_unpack "$root"
	foreign_compiler "$root" "$root"/usr/src/linux-headers-*-amd64
	debian_finish "$root"
}

foreign_kernel() {
	locked "$CACHE/$1.lock" foreign_fetch "$1" "$CACHE/$1"
	debian_select "$1"
}
