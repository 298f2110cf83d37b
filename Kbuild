# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
obj-m := rdma_krping.o
ccflags-y := -I$(src)

rdma_krping-y := krping.o command.o getopt.o
rdma_krping-y += $(addprefix lib/, errname.o hist.o number.o pattern.o record.o text.o value.o \
	window.o wire.o)
rdma_krping-y += $(addprefix core/, area.o barrier.o check.o cm.o conn.o connect.o cq.o ctl.o \
	dev.o fault.o listen.o mem.o mode.o mr.o own.o queue.o region.o report.o run.o runs.o \
	session.o srq.o suite.o team.o ud.o wait.o worker.o)
rdma_krping-y += $(addprefix modes/, conn.o fr.o ping.o txn.o)
rdma_krping-y += $(addprefix modes/mw/, access.o ask.o cases.o owner.o suite.o)
rdma_krping-y += $(addprefix modes/perf/, datagram.o flow.o loops.o setup.o tests.o verify.o)
