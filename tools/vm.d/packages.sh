# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The host's packages: find what is missing and, where there is apt, install it.

# Each entry is PACKAGE:PROOF, the proof being a command, or file patterns of
# which one must match.
PACKAGES_VM=(
	qemu-system-x86:qemu-system-x86_64 busybox-static:busybox cpio:cpio
	kmod:depmod xz-utils:xz zstd:zstd gcc:gcc make:make binutils:objcopy
	libc6-dev:/usr/include/stdio.h 'libelf1:/usr/lib*/libelf.so.1 /usr/lib/*-gnu/libelf.so.1'
	iproute2:rdma procps:pgrep jq:jq perftest:ib_write_bw rdmacm-utils:rping
	ibverbs-utils:ibv_devinfo ibverbs-providers:/etc/libibverbs.d/siw.driver
	libibverbs-dev:/usr/include/infiniband/verbs.h
	librdmacm-dev:/usr/include/rdma/rdma_cma.h libjson-c-dev:/usr/include/json-c/json.h
)
PACKAGES_LINT=(
	sparse:sparse shellcheck:shellcheck
	'perl:/usr/share/perl/*/Term/ANSIColor.pm /usr/share/perl5/*/Term/ANSIColor.pm'
)
# The compilers that Debian built its kernels with.
PACKAGES_CROSS=(
	gcc-12-aarch64-linux-gnu:aarch64-linux-gnu-gcc-12
	gcc-12-arm-linux-gnueabihf:arm-linux-gnueabihf-gcc-12
)
# The last has the types of Chart.js.
PACKAGES_WEB=(
	nodejs:node eslint:eslint node-typescript:tsc
	node-chart.js:/usr/share/nodejs/chart.js/package.json
)
PACKAGES_DEBUG=(flex:flex bison:bison bc:bc libelf-dev:/usr/include/gelf.h)
PACKAGES_BROWSER=(
	chromium:chromium chromium-driver:chromedriver curl:curl jq:jq
	libjs-chart.js:/usr/share/javascript/chart.js/chart.min.js
	fonts-dejavu-core:/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf
)
PACKAGES_FUZZ=(
	clang:clang libc6-dev:/usr/include/stdio.h make:make
	'libclang-rt-dev:/usr/lib*/clang/*/lib/*/libclang_rt.fuzzer*.a'
)

packages_present() {
	local file

	[[ $1 == /* ]] || { command -v "$1" >/dev/null; return; }
	for file in $1; do
		[[ ! -e $file ]] || return 0
	done
	return 1
}

# packages_apt ARG...: apt-get as root, with its chatter shown only on failure.
packages_apt() {
	local sudo=() output

	if ((EUID)); then
		command -v sudo >/dev/null || die "as root, run: apt-get $*"
		sudo=(sudo)
	fi
	output=$("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
		timeout --foreground 1800 \
		apt-get -q -o DPkg::Lock::Timeout=600 "$@" 2>&1) && return
	echo "$output" >&2
	say "failed, and needs root: apt-get $*"
	return 1
}

packages_update() {
	say "updating apt's package lists"
	# One unreachable third-party source fails this; the next step will tell.
	packages_apt update || true
}

packages_install() {
	packages_update
	say "installing $*"
	packages_apt install -y --no-install-recommends "$@" || die "could not install $*"
}

# packages_need PACKAGE:PROOF...
packages_need() {
	local entry missing=()

	for entry; do
		packages_present "${entry#*:}" || missing+=("${entry%%:*}")
	done
	((${#missing[@]})) || return 0
	command -v apt-get >/dev/null ||
		die "install these first (the names are Debian's): ${missing[*]}"
	locked "$CACHE/apt.lock" packages_install "${missing[@]}"
}
