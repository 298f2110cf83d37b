// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Queue pairs: what they are granted, what they refuse, and when their slots are free again. */
#include <linux/hrtimer.h>

#include "card.h"

struct slot {
	u64 wr_id;
	u32 source;	/* the key of a WRITE's or a SEND's first segment, or 0 */
};

/* It follows the driver's own object. One with no @slots passes straight through. */
struct card_qp {
	struct ib_qp *ib;
	struct slot *slots;
	u32 depth;
	u64 posted, polled;
	ktime_t flush_time;
	struct hrtimer doorbell;
};

/* By address, since a completion may name one that is gone. */
static DEFINE_XARRAY(live);
static atomic_t nr_live;
static const struct ib_qp *gsi;

static struct card_qp *to_card(struct ib_qp *ib)
{
	return (void *)ib + soft->size_ib_qp;
}

static unsigned long index_of(const struct ib_qp *ib)
{
	return (unsigned long)ib / sizeof(*ib);
}

static struct slot *slot_at(const struct card_qp *qp, u64 n)
{
	return &qp->slots[n % qp->depth];
}

static enum hrtimer_restart on_doorbell(struct hrtimer *timer)
{
	soft_fetch(container_of(timer, struct card_qp, doorbell)->ib);
	return HRTIMER_NORESTART;
}

bool card_fetch_later(struct ib_qp *ib)
{
	struct card_qp *qp = to_card(ib);

	if (!way_late_fetch || !qp->slots)
		return false;
	if (!hrtimer_is_queued(&qp->doorbell))
		hrtimer_start(&qp->doorbell, way_late_fetch * NSEC_PER_USEC, HRTIMER_MODE_REL);
	return true;
}

static int check_wish(const struct ib_device *ib, const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;

	if (way_no_ud && init->qp_type == IB_QPT_UD)
		return -EOPNOTSUPP;
	if (way_no_rc && init->qp_type == IB_QPT_RC)
		return -EINVAL;
	if (max(cap->max_send_wr, cap->max_recv_wr) > ib->attrs.max_qp_wr ||
	    cap->max_send_sge > ib->attrs.max_send_sge ||
	    cap->max_recv_sge > ib->attrs.max_recv_sge)
		return -EINVAL;
	if (way_most_qps && atomic_read(&nr_live) >= way_most_qps)
		return -ENOMEM;
	if (way_wqe_room && cap->max_inline_data > way_wqe_room &&
	    cap->max_send_wr > ib->attrs.max_qp_wr / 2)
		return -ENOMEM;
	return 0;
}

static u32 inline_granted(u32 bytes)
{
	if (way_no_inline)
		return 0;
	return way_inline_most ? min(bytes, way_inline_most) : bytes;
}

static int card_create_qp(struct ib_qp *ib, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOFAIL;
	struct card_qp *qp = to_card(ib);
	struct ib_qp_cap wish = init->cap;
	int err;

	if (init->qp_type == IB_QPT_GSI)
		gsi = ib;
	if (udata || init->qp_type == IB_QPT_GSI)
		return soft->create_qp(ib, init, udata);
	card_check_node("a thread that makes a queue pair", numa_node_id());
	err = check_wish(ib->device, init);
	if (err)
		return err;
	qp->slots = kvcalloc(wish.max_send_wr, sizeof(*qp->slots), GFP_KERNEL);
	if (!qp->slots)
		return -ENOMEM;
	init->cap.max_send_sge += way_spare_sges;
	init->cap.max_inline_data = inline_granted(wish.max_inline_data);
	err = soft->create_qp(ib, init, udata);
	if (err) {
		kvfree(qp->slots);
		return err;
	}
	init->cap.max_send_sge -= way_spare_sges;
	init->cap.max_send_wr = wish.max_send_wr;
	init->cap.max_inline_data = inline_granted(init->cap.max_inline_data);

	qp->ib = ib;
	qp->depth = wish.max_send_wr;
	hrtimer_init(&qp->doorbell, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	qp->doorbell.function = on_doorbell;
	xa_store(&live, index_of(ib), qp, gfp);
	atomic_inc(&nr_live);
	return 0;
}

static int card_query_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask,
			 struct ib_qp_init_attr *init)
{
	int err = soft->query_qp(ib, attr, mask, init);

	attr->cap.max_inline_data = inline_granted(attr->cap.max_inline_data);
	init->cap.max_inline_data = attr->cap.max_inline_data;
	return err;
}

static int card_modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	struct card_qp *qp = to_card(ib);
	int err;

	if (mask & IB_QP_RETRY_CNT) {
		seen.retry = attr->retry_cnt;
		seen.rnr_retry = attr->rnr_retry;
		seen.ack_timeout = attr->timeout;
	}
	err = soft->modify_qp(ib, attr, mask, udata);
	if (!err && qp->slots && (mask & IB_QP_STATE) && attr->qp_state == IB_QPS_RESET) {
		guard(spinlock_irqsave)(&card_lock);
		qp->polled = qp->posted;
		qp->flush_time = 0;
	}
	return err;
}

static int card_destroy_qp(struct ib_qp *ib, struct ib_udata *udata)
{
	struct card_qp *qp = to_card(ib);

	if (qp->slots) {
		hrtimer_cancel(&qp->doorbell);
		xa_erase(&live, index_of(ib));
		atomic_dec(&nr_live);
		/* A poll that has found it holds the lock. */
		spin_lock_irq(&card_lock);
		spin_unlock_irq(&card_lock);
		kvfree(qp->slots);
		qp->slots = NULL;
	}
	return soft->destroy_qp(ib, udata);
}

static bool is_atomic(const struct ib_send_wr *wr)
{
	return wr->opcode == IB_WR_ATOMIC_CMP_AND_SWP || wr->opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
}

static bool fetches(const struct ib_send_wr *wr)
{
	return is_atomic(wr) || wr->opcode == IB_WR_RDMA_READ ||
	       wr->opcode == IB_WR_RDMA_READ_WITH_INV;
}

static int check_inline(const struct ib_send_wr *wr)
{
	u32 len = 0;
	int i;

	if (way_no_inline)
		return card_complain("no inline data was granted, so its pointer is wild");
	for (i = 0; i < wr->num_sge; i++) {
		if (wr->sg_list[i].addr < PAGE_OFFSET)
			return card_complain("inline data is not named by a pointer");
		len += wr->sg_list[i].length;
	}
	return inline_granted(len) < len ? -EINVAL : 0;
}

static int check_segments(const struct card_qp *qp, const struct ib_send_wr *wr)
{
	bool writes = fetches(wr) || (way_inv_needs_write && wr->opcode == IB_WR_SEND_WITH_INV);
	const struct ib_pd *pd = qp->ib->pd;
	const struct ib_sge *sge;

	if (wr->send_flags & IB_SEND_INLINE)
		return check_inline(wr);
	if (wr->opcode == IB_WR_RDMA_READ && wr->num_sge > pd->device->attrs.max_sge_rd)
		return -EINVAL;
	for (sge = wr->sg_list; sge < wr->sg_list + wr->num_sge; sge++) {
		if (way_bounce && sge->lkey == pd->local_dma_lkey && sge->addr >= PAGE_OFFSET)
			return card_complain("a segment has a pointer for a bus address");
		if (way_checks_lkey &&
		    !card_key_allows(pd, sge, writes ? IB_ACCESS_LOCAL_WRITE : 0))
			return -EINVAL;
	}
	return 0;
}

/* As if every ACK were lost until its completion is polled. */
static int check_invalidation(const struct card_qp *qp, u32 key)
{
	u64 n;

	if (way_no_local_inv)
		return -EINVAL;
	for (n = qp->polled; way_rereads_source && n < qp->posted; n++)
		if (slot_at(qp, n)->source == key)
			return card_complain("a source's key ends before its request does");
	return 0;
}

static int check_request(const struct card_qp *qp, const struct ib_send_wr *wr)
{
	if (way_polled_slots && qp->posted - qp->polled == qp->depth)
		return -ENOMEM;
	if (wr->opcode == IB_WR_LOCAL_INV)
		return check_invalidation(qp, wr->ex.invalidate_rkey);
	if (wr->opcode == IB_WR_REG_MR)
		return way_user_atomics && (reg_wr(wr)->access & IB_ACCESS_REMOTE_ATOMIC) ?
		       -EINVAL : 0;
	if (way_user_atomics && is_atomic(wr))
		return -EOPNOTSUPP;
	/* Only the index can count: rdma_rw changes the key byte after it has set this. */
	if (way_read_inv_key && wr->opcode == IB_WR_RDMA_READ_WITH_INV &&
	    wr->ex.invalidate_rkey >> 8 != wr->sg_list->lkey >> 8)
		return card_complain("a READ_WITH_INV ends key %#x", wr->ex.invalidate_rkey);
	return check_segments(qp, wr);
}

static int admit(struct card_qp *qp, const struct ib_send_wr *wr)
{
	struct slot slot = { wr->wr_id };
	int err;

	guard(spinlock_irqsave)(&card_lock);
	err = check_request(qp, wr);
	if (err)
		return err;
	card_key_posted(wr);
	seen.inline_posts += !!(wr->send_flags & IB_SEND_INLINE);
	if (wr->num_sge && !fetches(wr) && !(wr->send_flags & IB_SEND_INLINE))
		slot.source = wr->sg_list->lkey;
	if (qp->posted - qp->polled == qp->depth)
		qp->polled++;
	*slot_at(qp, qp->posted++) = slot;
	return 0;
}

static int card_post_send(struct ib_qp *ib, const struct ib_send_wr *first,
			  const struct ib_send_wr **bad)
{
	struct ib_send_wr *wr = (struct ib_send_wr *)first, *last = NULL;
	struct card_qp *qp = to_card(ib);
	const struct ib_send_wr *unposted;
	int err = 0, soft_err = 0;

	if (!qp->slots)
		return soft->post_send(ib, first, bad);
	card_check_node("a thread that posts", numa_node_id());
	for (; wr; last = wr, wr = wr->next) {
		err = admit(qp, wr);
		if (err)
			break;
	}
	/* The driver gets the chain up to the request that the card refuses. */
	if (last) {
		last->next = NULL;
		soft_err = soft->post_send(ib, first, bad);
		last->next = wr;
	}
	if (!soft_err) {
		*bad = wr;
		return err;
	}
	guard(spinlock_irqsave)(&card_lock);
	for (unposted = *bad; unposted != wr && qp->posted > qp->polled; unposted = unposted->next)
		qp->posted--;
	return soft_err;
}

/* When @wc may be seen, or 0 for at once. */
ktime_t card_flush_time(const struct ib_wc *wc)
{
	struct card_qp *qp = xa_load(&live, index_of(wc->qp));

	if (!qp || wc->status != IB_WC_WR_FLUSH_ERR)
		return 0;
	if (!qp->flush_time)
		qp->flush_time = ktime_add_ms(ktime_get(), way_late_flush);
	return qp->flush_time;
}

/* A completion frees its own slot, and those of the unsignalled requests before it. */
void card_retire(const struct ib_wc *wc)
{
	struct card_qp *qp = xa_load(&live, index_of(wc->qp));
	u64 n;

	if (!qp) {
		if (way_stale_entries && wc->qp != gsi)
			card_complain("a completion is polled whose queue pair has been freed");
		return;
	}
	if (!wc->status && (wc->opcode & IB_WC_RECV)) {
		if (wc->wc_flags & IB_WC_WITH_INVALIDATE)
			card_key_ended(wc->ex.invalidate_rkey);
		return;
	}
	for (n = qp->polled; n < qp->posted; n++) {
		if (slot_at(qp, n)->wr_id == wc->wr_id) {
			qp->polled = n + 1;
			return;
		}
	}
}

void card_wrap_qp(struct ib_device *ib)
{
	ib->ops.size_ib_qp += sizeof(struct card_qp);
	ib->ops.create_qp = card_create_qp;
	ib->ops.query_qp = card_query_qp;
	ib->ops.modify_qp = card_modify_qp;
	ib->ops.destroy_qp = card_destroy_qp;
	ib->ops.post_send = card_post_send;
}
