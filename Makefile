# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The commands for people. What goes into the module is in Kbuild.

KSRC ?= /lib/modules/$(shell uname -r)/build
KDIR ?= $(KSRC)
# Debian's include/config/kernel.release is not what uname says.
KRELEASE ?= $(or $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' \
	"$(KDIR)/include/generated/utsrelease.h" 2>/dev/null),$(shell uname -r))
RELEASE := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)

PREFIX ?= /usr/local
SBIN_DIR = $(DESTDIR)$(PREFIX)/sbin
MAN_DIR = $(DESTDIR)$(PREFIX)/share/man/man8
COMPLETION_DIR = $(DESTDIR)$(PREFIX)/share/bash-completion/completions
MODULE_DIR = $(DESTDIR)/lib/modules/$(KRELEASE)/extra
DKMS_DIR = $(DESTDIR)/usr/src/krping-$(RELEASE)
# A staged tree is for its packager to index.
DEPMOD = $(if $(DESTDIR),@true,PATH="$$PATH:/usr/sbin:/sbin" depmod "$(KRELEASE)")

MODULE_SOURCES = Kbuild $(filter-out %.mod.c,$(wildcard *.[ch])) \
	$(shell find core lib modes -name '*.[ch]')

.PHONY: modules tools install install-module install-tools install-dkms uninstall deb \
	clean demo test test-long test-cards test-faults test-debug fuzz lint bench help

# The module has a krping.c and a krping.o, from which make must not try to link the command.
.SUFFIXES:

modules:
	@test -f "$(KDIR)/Makefile" || { \
		echo "No kernel headers in $(KDIR)."; \
		echo "Install them (Debian: apt install linux-headers-$$(uname -r)),"; \
		echo "name another kernel with KDIR=DIR, or try 'make demo', which needs neither."; \
		exit 1; } >&2
	@test -z "$(OFED)" || test -f "$(OFED)/Module.symvers" || { \
		echo "No Module.symvers in $(OFED); OFED is usually /usr/src/ofa_kernel/default."; \
		exit 1; } >&2
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" $(if $(OFED),OFED="$(abspath $(OFED))") modules

tools:
	$(MAKE) -C tools/krping
	$(MAKE) -C tools/mw-peer

krping krping-mw-peer: tools ;

install: install-module install-tools

install-module: modules
	install -D -m 644 -t "$(MODULE_DIR)" rdma_krping.ko
	$(DEPMOD)

install-tools: tools
	install -D -t "$(SBIN_DIR)" krping krping-mw-peer
	install -D -m 644 -t "$(MAN_DIR)" tools/krping/krping.8
	ln -sf krping.8 "$(MAN_DIR)/krping-mw-peer.8"
	install -D -m 644 tools/krping/completion.sh "$(COMPLETION_DIR)/krping"

install-dkms:
	@for file in dkms.conf $(MODULE_SOURCES); do \
		install -D -m 644 "$$file" "$(DKMS_DIR)/$$file" || exit; \
	done

uninstall:
	rm -f "$(SBIN_DIR)/krping" "$(SBIN_DIR)/krping-mw-peer" "$(COMPLETION_DIR)/krping" \
		"$(MAN_DIR)/krping.8" "$(MAN_DIR)/krping-mw-peer.8"
	@test ! -e "$(MODULE_DIR)/rdma_krping.ko" || $(MAKE) --no-print-directory uninstall-module

.PHONY: uninstall-module
uninstall-module:
	rm -f "$(MODULE_DIR)/rdma_krping.ko"
	$(DEPMOD)

deb:
	@tools/deb

# Not Kbuild's own clean, which cannot run without kernel headers.
clean:
	rm -rf build krping krping-mw-peer Module.symvers modules.order
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.o.d' \) -exec rm -f {} +

demo:
	@tools/demo $(if $(KERNEL),--kernel "$(KERNEL)")

test:
	@tests/run $(SUITES)

test-long:
	@tests/run long

test-cards:
	@KRPING_CARDS="$(CARDS)" tests/run cards-all

test-faults:
	@KRPING_FAULTS="$(FAULTS)" tests/run faults

test-debug:
	@tests/debug/run.sh $(PARTS)

fuzz:
	@tests/fuzz/run.sh $(or $(FUZZ_SECONDS),600)

lint:
	@tools/lint

bench:
	@tools/bench $(BENCH)

help:
	@echo 'make           build rdma_krping.ko for the running kernel'
	@echo 'make KDIR=DIR  build it for the kernel in DIR (KSRC=DIR is the same)'
	@echo 'make OFED=DIR  build it against Mellanox OFED (tested only with a mock one)'
	@echo 'make tools     build the krping command, and krping-mw-peer for real memory windows'
	@echo 'make install   install all three, under DESTDIR and PREFIX; also "make uninstall"'
	@echo 'make deb       build Debian packages in build/deb/'
	@echo 'make demo      ping and check rxe and siw in a QEMU guest; KERNEL=latest picks the kernel'
	@echo 'make test      run the tests; SUITES=all is what CI runs, SUITES="unit 6.12" picks'
	@echo 'make test-long run the suites that are too long for CI'
	@echo 'make test-cards'
	@echo '               check a soft device under the profile of each card; CARDS="mlx5 hns" picks'
	@echo 'make test-faults'
	@echo '               show that faults planted in rxe and siw are caught; FAULTS=WORD picks'
	@echo 'make test-debug'
	@echo "               look for the module's own crashes, hangs and leaks; PARTS=chaos picks"
	@echo 'make fuzz      fuzz the parsers and the wire decoders, each for FUZZ_SECONDS=600'
	@echo 'make lint      run checkpatch, shellcheck, the check of layers, sparse, W=1 and two cross builds'
	@echo 'make bench     compare with perftest and rping; BENCH=--help lists the choices'
	@echo 'make clean     remove what was built; downloaded kernels stay in the cache'
	@echo
	@echo 'deb, demo and the tests install what they lack through apt. See docs/dev/testing.md.'
