# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Build rdma_krping.ko away from its sources, so that each kernel keeps its own
# objects. Before 6.13 Kbuild cannot do that itself, hence a tree of links.

# Prints the module's sources, relative to the top of the checkout.
module_sources() {
	(cd "$TOP" && find . -regextype posix-extended \
		-type d ! -regex '\.|\./(core|lib|modes)(/.*)?' -prune -o \
		-type f \( -name Kbuild -o -name '*.[ch]' \) ! -name '*.mod.c' -printf '%P\n')
}

# module_link DIR
module_link() {
	local file

	mkdir -p "$1"
	find "$1" -xtype l -delete
	for file in $(module_sources); do
		[[ ! $1/$file -ef $TOP/$file ]] || continue
		mkdir -p "$(dirname "$1/$file")"
		ln -sfr "$TOP/$file" "$1/$file"
	done
}

# module_build DIR COPY
module_build() {
	module_link "$1"
	kbuild "$KERNEL_KDIR" "$1" || die "the module does not build for $KERNEL_RELEASE"
	objcopy --strip-debug "$1/rdma_krping.ko" "$2"
}

# module_provide COPY: a copy of our own, which no later build can change.
module_provide() {
	local dir=$TOP/build/$KERNEL_NAME

	if [[ $opt_module ]]; then
		cp "$opt_module" "$1"
	else
		locked "$dir.lock" module_build "$dir" "$1"
	fi
}
