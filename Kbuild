# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
obj-m := rdma_krping.o
ccflags-y := -I$(src)

rdma_krping-y := krping.o command.o getopt.o
rdma_krping-y += $(addprefix lib/, errname.o hist.o number.o pattern.o record.o text.o value.o \
	window.o wire.o)
rdma_krping-y += $(addprefix core/, area.o barrier.o check.o cm.o conn.o connect.o cq.o ctl.o \
	dev.o fault.o listen.o mem.o mode.o mr.o netns.o own.o probe.o queue.o region.o report.o \
	run.o runs.o session.o srq.o suite.o team.o ud.o wait.o worker.o)
rdma_krping-y += $(addprefix modes/, conn.o fr.o ping.o txn.o)
rdma_krping-y += $(addprefix modes/mw/, access.o ask.o cases.o owner.o suite.o)
rdma_krping-y += $(addprefix modes/perf/, datagram.o flow.o loops.o setup.o tests.o verify.o)
rdma_krping-y += $(addprefix modes/verbs/, cell.o ledger.o link.o move.o suite.o talk.o)
rdma_krping-y += $(addprefix modes/verbs/cases/, atomic.o completion.o data.o datagram.o error.o \
	life.o limit.o notify.o order.o room.o)

# Mellanox OFED has an RDMA core of its own. Its headers must come before the kernel's,
# which ccflags-y is too late for.
ifneq ($(OFED),)
NOSTDINC_FLAGS += -I$(OFED)/include -I$(OFED)/include/uapi
ccflags-y += $(addprefix -include ,$(wildcard $(OFED)/include/linux/compat-2.6.h))
KBUILD_EXTRA_SYMBOLS += $(OFED)/Module.symvers
endif
