# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# A dkms that is only unpacked, in $WORK/root, and builds for the kernel in $KDIR.

VERSION=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
# What the dkms package depends on.
# shellcheck disable=SC2034 # for the scripts that source this
PACKAGES_DKMS=(dpkg-dev:dpkg-buildpackage patch:patch lsb-release:lsb_release)

download_dkms() {
	(cd "$WORK" && timeout 600 apt-get -qq -o APT::Sandbox::User="$(id -un)" download dkms)
}

unpack_dkms() {
	download_dkms || { locked "$CACHE/apt.lock" packages_update && download_dkms; } || return
	dpkg-deb -x "$WORK"/dkms_*.deb "$WORK/root" && mkdir "$WORK/dkms"
}

host_dkms() {
	"$WORK/root/usr/sbin/dkms" "$@" -m krping -v "$VERSION" -k "$RELEASE" \
		--dkmstree "$WORK/dkms" --sourcetree "$WORK/root/usr/src" --kernelsourcedir "$KDIR"
}

# Leaves the module in $WORK.
dkms_build() {
	# Debugging information is a third of the work, and 20 MB for a guest to copy.
	KCFLAGS=-g0 host_dkms build || { cat "$WORK/dkms/krping/$VERSION/build/make.log"; return 1; }
	cp "$WORK/dkms/krping/$VERSION/$RELEASE"/*/module/rdma_krping.ko "$WORK"
}
