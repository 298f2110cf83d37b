# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The commands for people. What goes into the module is in Kbuild.

KSRC ?= /lib/modules/$(shell uname -r)/build
KDIR ?= $(KSRC)

.PHONY: modules tools clean demo test test-faults lint bench help

modules:
	@test -f "$(KDIR)/Makefile" || { \
		echo "No kernel headers in $(KDIR)."; \
		echo "Install them (Debian: apt install linux-headers-$$(uname -r)),"; \
		echo "name another kernel with KDIR=DIR, or try 'make demo', which needs neither."; \
		exit 1; } >&2
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

tools:
	$(MAKE) -C tools/mw-peer

# Not Kbuild's own clean, which cannot run without kernel headers.
clean:
	rm -rf build krping-mw-peer Module.symvers modules.order
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.o.d' \) -exec rm -f {} +

demo:
	@tools/demo

test:
	@tests/run $(SUITES)

test-faults:
	@tests/faults/run.sh $(FAULTS)

lint:
	@tools/lint

bench:
	@tools/bench $(BENCH)

help:
	@echo 'make           build rdma_krping.ko for the running kernel'
	@echo 'make KDIR=DIR  build it for the kernel in DIR (KSRC=DIR is the same)'
	@echo 'make tools     build krping-mw-peer, which owns real memory windows for test=mw'
	@echo 'make demo      ping over rxe and siw in a QEMU guest'
	@echo 'make test      run every test, or those in SUITES="lint unit harness 6.1 6.12 wire"'
	@echo 'make test-faults'
	@echo '               show that faults planted in rxe and siw are caught; FAULTS=WORD picks'
	@echo 'make lint      run checkpatch, shellcheck, sparse and W=1'
	@echo 'make bench     compare with perftest and rping; BENCH=--help lists the choices'
	@echo 'make clean     remove what was built; downloaded kernels stay in the cache'
	@echo
	@echo 'demo, test, lint and bench install what they lack through apt. See docs/testing.md.'
