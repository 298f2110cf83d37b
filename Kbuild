# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
obj-m := rdma_krping.o
ccflags-y := -I$(src)
CFLAGS_core/fabric/trace.o := -I$(src)/core/fabric

rdma_krping-y := krping.o command.o getopt.o
rdma_krping-y += $(addprefix lib/, address.o cases.o completion.o errname.o hist.o line.o number.o \
	pattern.o rate.o record.o text.o value.o window.o wire.o)
rdma_krping-y += $(addprefix lib/explore/, blame.o draw.o events.o fate.o finding.o fit.o \
	generate.o hazard.o judge.o layout.o memory.o plan.o post.o program.o queue.o reset.o \
	settle.o shrink.o theme.o writer.o)
rdma_krping-y += $(addprefix core/task/, budget.o error.o klog.o netns.o resource.o soft.o \
	wait.o worker.o)
rdma_krping-y += $(addprefix core/fabric/, address.o cm.o conn.o cq.o dev.o hw_stats.o \
	mem.o mr.o port_stats.o probe.o qp.o slice.o srq.o trace.o tracker.o)
rdma_krping-y += $(addprefix core/session/, barrier.o connect.o ctl.o evidence.o limits.o \
	listen.o mode.o pacer.o report.o run.o runs.o session.o settings.o store.o verdict.o)
rdma_krping-y += $(addprefix modes/common/, handshake.o intervals.o mapping.o measure.o \
	meter.o object.o path.o payload.o pool.o suite.o threads.o totals.o ud.o watch.o)
rdma_krping-y += $(addprefix modes/, conn.o fr.o ping.o)
rdma_krping-y += $(addprefix modes/explore/, await.o campaign.o create.o datagram.o drain.o \
	failures.o handler.o inquiry.o key.o link.o mode.o open.o post.o run.o setup.o talk.o)
rdma_krping-y += $(addprefix modes/mw/, access.o ask.o cases.o owner.o suite.o)
rdma_krping-y += $(addprefix modes/perf/, datagram.o datagram_setup.o flow.o loops.o \
	plan.o setup.o tests.o verify.o)
rdma_krping-y += $(addprefix modes/txn/, client.o message.o mover.o script.o server.o setup.o \
	tests.o)
rdma_krping-y += $(addprefix modes/verbs/, drain.o handler.o keys.o link.o memory.o move.o \
	sgl.o states.o suite.o talk.o tracker.o)
rdma_krping-y += $(addprefix modes/verbs/cases/, atomic.o cm.o completion.o cq.o data.o \
	datagram.o error.o event.o handler.o life.o limit.o map.o notify.o object.o order.o qp.o \
	recovery.o room.o rw.o srq.o)

# Mellanox OFED has an RDMA core of its own. Its headers must come before the kernel's,
# which ccflags-y is too late for.
ifneq ($(OFED),)
NOSTDINC_FLAGS += -I$(OFED)/include -I$(OFED)/include/uapi
ccflags-y += $(addprefix -include ,$(wildcard $(OFED)/include/linux/compat-2.6.h))
KBUILD_EXTRA_SYMBOLS += $(OFED)/Module.symvers
endif

# For compat.h: $(call have,FUNCTION,HEADER). OFED's rdma/ headers replace the kernel's,
# and its others add to them.
copies = $(wildcard $(addsuffix /include/$(1),$(OFED) $(srctree)))
headers = $(if $(filter rdma/%,$(1)),$(firstword $(copies)),$(copies))
have = $(shell grep -qsw $(1) $(call headers,$(2)) /dev/null && echo -DKRPING_HAVE_$(1))

ccflags-y += -include $(src)/compat.h
ccflags-y += $(call have,hex_to_bin,linux/hex.h)
ccflags-y += $(call have,usleep_range_state,linux/delay.h)
ccflags-y += $(call have,rdma_set_min_rnr_timer,rdma/rdma_cm.h)
ccflags-y += $(call have,ibdev_to_node,rdma/ib_verbs.h)
ccflags-y += $(call have,ib_uses_virt_dma,rdma/ib_verbs.h)
ccflags-y += $(call have,kmsg_dump_iter,linux/kmsg_dump.h)
ccflags-y += $(call have,rdma_stat_desc,rdma/ib_verbs.h)
ccflags-y += $(call have,alloc_hw_port_stats,rdma/ib_verbs.h)
ccflags-y += $(call have,IBK_SG_GAPS_REG,rdma/ib_verbs.h)
ccflags-y += $(call have,ib_resize_cq,rdma/ib_verbs.h)
ccflags-y += $(shell grep -qsw stack_trace_save_tsk $(objtree)/Module.symvers && \
	echo -DKRPING_EXPORTS_stack_trace_save_tsk)
