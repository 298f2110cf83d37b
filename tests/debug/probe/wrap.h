/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The compiler puts this ahead of each of the module's files. Every call that can fail
 * then asks the probe first, and every object is counted. A macro does not expand
 * within itself, so there its name is the real function's.
 */
#ifndef KRPING_PROBE_WRAP_H
#define KRPING_PROBE_WRAP_H

#define pr_fmt(fmt) "krping: " fmt

#include <linux/kthread.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <linux/xarray.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_verbs.h>
#include <rdma/mr_pool.h>
#include <rdma/rdma_cm.h>
#include <rdma/rw.h>

#include "probe.h"

/* inject.c finds these strings in the module's file, to know all the calls that there are. */
#define SITE(name)	name " @" __FILE_NAME__ ":" __stringify(__LINE__)

/* The second call on a path has something to undo, which the first has not. */
#define FAILS(name)	probe_fails(THIS_MODULE, SITE(name), 2, UINT_MAX)

#define INT(fn, ...)	(FAILS(#fn) ? -PROBE_ERRNO : fn(__VA_ARGS__))
#define PTR(fn, ...)	(FAILS(#fn) ? ERR_PTR(-PROBE_ERRNO) : fn(__VA_ARGS__))
#define OR_NULL(fn, ...) (FAILS(#fn) ? NULL : fn(__VA_ARGS__))
/* For the calls of a wait, whose every round is like the first. */
#define ONCE(depth, fn, ...) \
	(probe_fails(THIS_MODULE, SITE(#fn), 1, depth) ? -PROBE_ERRNO : fn(__VA_ARGS__))

#define NEW(object, call)							\
({										\
	__auto_type __new = (call);						\
										\
	probe_count(PROBE_##object, !IS_ERR_OR_NULL((__force void *)__new));	\
	__new;									\
})

#define GONE(object, call)	(probe_count(PROBE_##object, -1), (call))

static inline int probe_made(enum probe_object object, int err)
{
	probe_count(object, !err);
	return err;
}

static inline void *probe_freed(const void *memory)
{
	probe_count(PROBE_MEMORY, -!!memory);
	return (void *)memory;
}

static inline u64 probe_map_page(struct ib_device *ib, struct page *page, unsigned long offset,
				 size_t size, enum dma_data_direction direction)
{
	if (FAILS("ib_dma_map_page"))
		return DMA_MAPPING_ERROR;
	probe_count(PROBE_DMA_MAP, 1);
	return ib_dma_map_page(ib, page, offset, size, direction);
}

static inline int probe_mapping_error(struct ib_device *ib, u64 dma)
{
	return dma == DMA_MAPPING_ERROR ? -ENOMEM : ib_dma_mapping_error(ib, dma);
}

/* A soft device's DMA address is a pointer, so KASAN sees a range that is not the module's. */
static inline void probe_sync(struct ib_device *ib, u64 dma, size_t size,
			      enum dma_data_direction direction)
{
	const u8 *bytes = (const u8 *)(uintptr_t)dma;

	READ_ONCE(bytes[0]);
	READ_ONCE(bytes[size - 1]);
}

static inline int probe_refuse(void *queue, const void *wr, void *bad)
{
	if (bad)
		*(const void **)bad = wr;
	return -PROBE_ERRNO;
}

#define POST(fn, ...)	(FAILS(#fn) ? probe_refuse(__VA_ARGS__) : fn(__VA_ARGS__))

/* Every slab, page and per-CPU allocator is a macro that ends in this one. */
#undef alloc_hooks
#define alloc_hooks(call)		NEW(MEMORY, FAILS("memory") ? NULL : (call))
#define kstrdup(...)			NEW(MEMORY, OR_NULL(kstrdup, __VA_ARGS__))
#define kfree(memory)			kfree(probe_freed(memory))
#define kvfree(memory)			kvfree(probe_freed(memory))
#define free_percpu(...)		GONE(MEMORY, free_percpu(__VA_ARGS__))
#define __free_pages(...)		GONE(MEMORY, __free_pages(__VA_ARGS__))
#define vmap(...)			NEW(VMAP, OR_NULL(vmap, __VA_ARGS__))
#define vunmap(...)			GONE(VMAP, vunmap(__VA_ARGS__))
#define xa_store(...)		(FAILS("xa_store") ? XA_ERROR(-ENOMEM) : xa_store(__VA_ARGS__))
#define sg_alloc_table(...)	(FAILS("sg_alloc_table") ? -ENOMEM : sg_alloc_table(__VA_ARGS__))
#define single_open(...)		(FAILS("single_open") ? -ENOMEM : single_open(__VA_ARGS__))
#define copy_from_user(...)		INT(copy_from_user, __VA_ARGS__)

#define kthread_create_on_node(...)	NEW(THREAD, PTR(kthread_create_on_node, __VA_ARGS__))
#define kthread_stop(...)		GONE(THREAD, kthread_stop(__VA_ARGS__))
#define set_cpus_allowed_ptr(...)	INT(set_cpus_allowed_ptr, __VA_ARGS__)
#define alloc_workqueue(...)		NEW(WORKQUEUE, OR_NULL(alloc_workqueue, __VA_ARGS__))
#define destroy_workqueue(...)		GONE(WORKQUEUE, destroy_workqueue(__VA_ARGS__))
#define proc_create(...)		NEW(PROC_FILE, OR_NULL(proc_create, __VA_ARGS__))
#define proc_create_seq_private(...) NEW(PROC_FILE, OR_NULL(proc_create_seq_private, __VA_ARGS__))
#define remove_proc_entry(...)		GONE(PROC_FILE, remove_proc_entry(__VA_ARGS__))

#define ib_register_client(...)	probe_made(PROBE_IB_CLIENT, INT(ib_register_client, __VA_ARGS__))
#define ib_unregister_client(...)	GONE(IB_CLIENT, ib_unregister_client(__VA_ARGS__))
#define ib_dma_map_page			probe_map_page
#define ib_dma_mapping_error		probe_mapping_error
/* Have the module sync its buffers, as it does for a card. */
#define ib_uses_virt_dma(...) (strcmp(__FILE_NAME__, "mem.h") && ib_uses_virt_dma(__VA_ARGS__))
#define ib_dma_sync_single_for_cpu	probe_sync
#define ib_dma_sync_single_for_device	probe_sync
#define ib_dma_unmap_page(...)		GONE(DMA_MAP, ib_dma_unmap_page(__VA_ARGS__))
#define __ib_alloc_pd(...)		NEW(PD, PTR(__ib_alloc_pd, __VA_ARGS__))
#define ib_dealloc_pd_user(...)		GONE(PD, ib_dealloc_pd_user(__VA_ARGS__))
#define __ib_create_cq(...)		NEW(CQ, PTR(__ib_create_cq, __VA_ARGS__))
#define ib_destroy_cq(...)		GONE(CQ, ib_destroy_cq(__VA_ARGS__))
#define ib_destroy_cq_user(...)		GONE(CQ, ib_destroy_cq_user(__VA_ARGS__))
#define ib_alloc_cq(...)		NEW(CQ, PTR(ib_alloc_cq, __VA_ARGS__))
#define ib_free_cq(...)			GONE(CQ, ib_free_cq(__VA_ARGS__))
#define ib_cq_pool_get(...)		NEW(CQ, PTR(ib_cq_pool_get, __VA_ARGS__))
#define ib_cq_pool_put(...)		GONE(CQ, ib_cq_pool_put(__VA_ARGS__))
#define rdma_create_qp(...)		probe_made(PROBE_QP, INT(rdma_create_qp, __VA_ARGS__))
#define ib_create_qp(...)		NEW(QP, PTR(ib_create_qp, __VA_ARGS__))
#define ib_destroy_qp(...)		GONE(QP, ib_destroy_qp(__VA_ARGS__))
#define ib_create_srq(...)		NEW(SRQ, PTR(ib_create_srq, __VA_ARGS__))
#define ib_destroy_srq(...)		GONE(SRQ, ib_destroy_srq(__VA_ARGS__))
#define ib_destroy_srq_user(...)	GONE(SRQ, ib_destroy_srq_user(__VA_ARGS__))
#define ib_alloc_mr(...)		NEW(MR, PTR(ib_alloc_mr, __VA_ARGS__))
#define ib_dereg_mr(...)		GONE(MR, ib_dereg_mr(__VA_ARGS__))
#define rdma_create_ah(...)		NEW(AH, PTR(rdma_create_ah, __VA_ARGS__))
#define ib_create_ah_from_wc(...)	NEW(AH, PTR(ib_create_ah_from_wc, __VA_ARGS__))
#define rdma_destroy_ah_user(...)	GONE(AH, rdma_destroy_ah_user(__VA_ARGS__))
#define ib_attach_mcast(...)	probe_made(PROBE_ATTACHMENT, INT(ib_attach_mcast, __VA_ARGS__))
#define ib_detach_mcast(...)		GONE(ATTACHMENT, ib_detach_mcast(__VA_ARGS__))

#define ib_query_port(...)		INT(ib_query_port, __VA_ARGS__)
#define ib_query_qp(...)		INT(ib_query_qp, __VA_ARGS__)
#define ib_query_srq(...)		INT(ib_query_srq, __VA_ARGS__)
#define ib_query_pkey(...)		INT(ib_query_pkey, __VA_ARGS__)
#define rdma_query_gid(...)		INT(rdma_query_gid, __VA_ARGS__)
#define rdma_query_ah(...)		INT(rdma_query_ah, __VA_ARGS__)
#define rdma_modify_ah(...)		INT(rdma_modify_ah, __VA_ARGS__)
#define ib_modify_srq(...)		INT(ib_modify_srq, __VA_ARGS__)
#define ib_resize_cq(...)		INT(ib_resize_cq, __VA_ARGS__)
#define rdma_set_cq_moderation(...)	INT(rdma_set_cq_moderation, __VA_ARGS__)
#define ib_mr_pool_init(...)		INT(ib_mr_pool_init, __VA_ARGS__)
#define rdma_rw_ctx_init(...)		INT(rdma_rw_ctx_init, __VA_ARGS__)
#define rdma_rw_ctx_post(...)		INT(rdma_rw_ctx_post, __VA_ARGS__)
#define ib_dma_map_sg(...)		(FAILS("ib_dma_map_sg") ? 0 : ib_dma_map_sg(__VA_ARGS__))
#define ib_modify_qp(...)		INT(ib_modify_qp, __VA_ARGS__)
#define ib_map_mr_sg(...)		INT(ib_map_mr_sg, __VA_ARGS__)
#define ib_post_send(...)		POST(ib_post_send, __VA_ARGS__)
#define ib_post_recv(...)		POST(ib_post_recv, __VA_ARGS__)
#define ib_post_srq_recv(...)		POST(ib_post_srq_recv, __VA_ARGS__)
#define ib_poll_cq(...)			ONCE(UINT_MAX, ib_poll_cq, __VA_ARGS__)
/* Its callers' callers are those of the poll, and see the same. */
#define ib_req_notify_cq(...)		ONCE(2, ib_req_notify_cq, __VA_ARGS__)

/* The CM makes ids of its own for a listener, so "rdma resource" has to count them. */
#define __rdma_create_kernel_id(...)	PTR(__rdma_create_kernel_id, __VA_ARGS__)
#define rdma_set_afonly(...)		INT(rdma_set_afonly, __VA_ARGS__)
#define rdma_set_ack_timeout(...)	INT(rdma_set_ack_timeout, __VA_ARGS__)
#define rdma_set_min_rnr_timer(...)	INT(rdma_set_min_rnr_timer, __VA_ARGS__)
#define rdma_bind_addr(...)		INT(rdma_bind_addr, __VA_ARGS__)
#define rdma_listen(...)		INT(rdma_listen, __VA_ARGS__)
#define rdma_resolve_addr(...)		INT(rdma_resolve_addr, __VA_ARGS__)
#define rdma_resolve_route(...)		INT(rdma_resolve_route, __VA_ARGS__)
#define rdma_connect(...)		INT(rdma_connect, __VA_ARGS__)
#define rdma_accept(...)		INT(rdma_accept, __VA_ARGS__)
#define rdma_reject(...)		INT(rdma_reject, __VA_ARGS__)
#define rdma_disconnect(...)		INT(rdma_disconnect, __VA_ARGS__)
#define rdma_init_qp_attr(...)		INT(rdma_init_qp_attr, __VA_ARGS__)
#define rdma_join_multicast(...)	INT(rdma_join_multicast, __VA_ARGS__)

#endif
