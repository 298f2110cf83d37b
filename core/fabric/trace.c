// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The last requests, completions and events of a session: for a failure's record, and ftrace. */
#include <rdma/rdma_cm.h>

#include "core/fabric/trace.h"
#include "core/task/resource.h"

#define CREATE_TRACE_POINTS
#include "core/fabric/tracepoints.h"

const char *krping_opcode_name(enum ib_wr_opcode opcode)
{
	static const char * const names[] = {
		[IB_WR_RDMA_WRITE]		= "WRITE",
		[IB_WR_RDMA_WRITE_WITH_IMM]	= "WRITE_WITH_IMM",
		[IB_WR_SEND]			= "SEND",
		[IB_WR_SEND_WITH_IMM]		= "SEND_WITH_IMM",
		[IB_WR_SEND_WITH_INV]		= "SEND_WITH_INV",
		[IB_WR_RDMA_READ]		= "READ",
		[IB_WR_RDMA_READ_WITH_INV]	= "READ_WITH_INV",
		[IB_WR_ATOMIC_CMP_AND_SWP]	= "CMP_AND_SWP",
		[IB_WR_ATOMIC_FETCH_AND_ADD]	= "FETCH_AND_ADD",
		[IB_WR_LOCAL_INV]		= "LOCAL_INV",
		[IB_WR_REG_MR]			= "REG_MR",
	};

	return opcode < ARRAY_SIZE(names) && names[opcode] ? names[opcode] : "request";
}

const char *krping_qp_state_name(enum ib_qp_state state)
{
	static const char *const names[] = {
		[IB_QPS_RESET] = "RESET", [IB_QPS_INIT] = "INIT", [IB_QPS_RTR] = "RTR",
		[IB_QPS_RTS] = "RTS",	  [IB_QPS_SQD] = "SQD",	  [IB_QPS_SQE] = "SQE",
		[IB_QPS_ERR] = "ERR",
	};

	return (unsigned int)state < ARRAY_SIZE(names) ? names[state] : "no state";
}

static void describe_send(const struct krping_trace_entry *e, struct seq_buf *out)
{
	seq_buf_printf(out, "post %s qp=%u len=%u", krping_opcode_name(e->code), e->qpn, e->len);
	if (e->word)
		seq_buf_printf(out, " key=%#x", e->word);
	seq_buf_printf(out, "%s%s%s%s", e->detail & IB_SEND_SIGNALED ? " signalled" : "",
		       e->detail & IB_SEND_FENCE ? " fenced" : "",
		       e->detail & IB_SEND_SOLICITED ? " solicited" : "",
		       e->detail & IB_SEND_INLINE ? " inline" : "");
}

/* The entry may be a peer's, with any numbers in it. */
static void describe(const struct krping_trace_entry *e, char *buf, size_t size)
{
	struct seq_buf out = krping_text(buf, size);

	switch (e->kind) {
	case KRPING_TRACE_SEND:
		describe_send(e, &out);
		break;
	case KRPING_TRACE_RECV:
		seq_buf_printf(&out, "post RECV qp=%u len=%u", e->qpn, e->len);
		break;
	case KRPING_TRACE_SENT:
		seq_buf_printf(&out, "completion %s qp=%u: %s", krping_opcode_name(e->code), e->qpn,
			       ib_wc_status_msg(e->detail));
		break;
	case KRPING_TRACE_RECEIVED:
		seq_buf_printf(&out, "completion RECV qp=%u", e->qpn);
		if (!e->detail)
			seq_buf_printf(&out, " len=%u flags=%#x", e->len, e->code);
		seq_buf_printf(&out, ": %s", ib_wc_status_msg(e->detail));
		break;
	case KRPING_TRACE_CM_EVENT:
		seq_buf_printf(&out, "CM event qp=%u status=%d: %s", e->qpn, e->word,
			       rdma_event_msg(e->code));
		break;
	case KRPING_TRACE_EVENT:
		seq_buf_printf(&out, "event qp=%u: %s", e->qpn, ib_event_msg(e->code));
		break;
	default:
		seq_buf_printf(&out, "modify qp=%u to %s: %d", e->qpn,
			       krping_qp_state_name(e->code), e->word);
	}
	if (e->more)
		seq_buf_printf(&out, " (and %u%s before it)", e->more,
			       e->more == U8_MAX ? " or more" : "");
}

static noinline void to_ftrace(const struct krping_trace_entry *e)
{
	char what[KRPING_WHAT_LEN];

	describe(e, what, sizeof(what));
	if (e->kind <= KRPING_TRACE_RECV)
		trace_krping_post(what);
	else if (e->kind <= KRPING_TRACE_RECEIVED)
		trace_krping_completion(what);
	else if (e->kind == KRPING_TRACE_CM_EVENT)
		trace_krping_cm_event(what);
	else if (e->kind == KRPING_TRACE_EVENT)
		trace_krping_async_event(what);
	else
		trace_krping_modify_qp(what);
}

static inline void add(struct krping_trace *trace, struct krping_trace_entry *e)
{
	if (!trace)
		return;
	e->ns = trace->now;
	trace->ring[trace->next++ % KRPING_TRACE_RING] = *e;
}

static inline u32 length_of(const struct ib_sge *sge, int n)
{
	u32 len = 0;

	while (n-- > 0)
		len += sge++->length;
	return len;
}

static inline u32 key_of(const struct ib_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		return 0;
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		return wr->ex.invalidate_rkey;
	case IB_WR_REG_MR:
		return reg_wr(wr)->key;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		return atomic_wr(wr)->rkey;
	default:
		return rdma_wr(wr)->rkey;
	}
}

static inline struct krping_trace_entry send_entry(const struct ib_qp *qp,
						   const struct ib_send_wr *wr)
{
	return (struct krping_trace_entry) {
		.kind = KRPING_TRACE_SEND, .qpn = qp->qp_num, .code = wr->opcode,
		.detail = wr->send_flags, .len = length_of(wr->sg_list, wr->num_sge),
		.word = key_of(wr),
	};
}

/* Call it before the post. The ring gets one entry for a chain, and ftrace one for a request. */
void krping_trace_send(struct krping_worker *w, const struct ib_qp *qp,
		       const struct ib_send_wr *first)
{
	const struct ib_send_wr *wr;
	struct krping_trace_entry e;
	u32 more = 0;

	for (wr = first; trace_krping_post_enabled() && wr; wr = wr->next) {
		e = send_entry(qp, wr);
		to_ftrace(&e);
	}
	for (wr = first; wr->next; wr = wr->next)
		more++;
	e = send_entry(qp, wr);
	e.more = min_t(u32, more, U8_MAX);
	krping_trace_tick(w);
	add(w->trace, &e);
}

/* @qp is NULL for a shared receive queue, here and below. */
void krping_trace_recv(struct krping_worker *w, const struct ib_qp *qp,
		       const struct ib_recv_wr *wr)
{
	struct krping_trace_entry e = {
		.kind = KRPING_TRACE_RECV, .qpn = qp ? qp->qp_num : 0,
		.len = length_of(wr->sg_list, wr->num_sge),
	};

	if (trace_krping_post_enabled())
		to_ftrace(&e);
	add(w->trace, &e);
}

/* A run of flushes takes one entry, so that it leaves room for its cause. */
static void merge_flush(struct krping_trace *trace, struct krping_trace_entry *e)
{
	const struct krping_trace_entry *last = &trace->ring[(trace->next - 1) % KRPING_TRACE_RING];

	if (last->kind == e->kind && last->qpn == e->qpn && last->detail == e->detail) {
		e->more = min(last->more + 1, (int)U8_MAX);
		trace->next--;
	}
}

/* @qp and @opcode are those of the request, since a faulty driver may put anything in @wc. */
void krping_trace_wc(struct krping_worker *w, const struct ib_qp *qp, const struct ib_wc *wc,
		     bool recv, enum ib_wr_opcode opcode)
{
	struct krping_trace_entry e = {
		.kind = recv ? KRPING_TRACE_RECEIVED : KRPING_TRACE_SENT,
		.qpn = qp ? qp->qp_num : 0,
		.code = recv ? wc->wc_flags : opcode,
		.detail = wc->status,
		.len = wc->byte_len,
	};

	if (trace_krping_completion_enabled())
		to_ftrace(&e);
	if (unlikely(wc->status == IB_WC_WR_FLUSH_ERR) && w->trace)
		merge_flush(w->trace, &e);
	add(w->trace, &e);
}

/* From any context. @w may be NULL. */
void krping_trace_event(struct krping_worker *w, enum krping_trace_kind kind, u32 qpn, u8 code,
			int status)
{
	struct krping_trace_entry e = { .kind = kind, .qpn = qpn, .code = code, .word = status };
	struct krping_trace *trace = w ? READ_ONCE(w->trace) : NULL;
	unsigned long flags;

	to_ftrace(&e);
	if (!trace)
		return;
	spin_lock_irqsave(&trace->all->lock, flags);
	trace->all->events.now = local_clock();
	add(&trace->all->events, &e);
	spin_unlock_irqrestore(&trace->all->lock, flags);
}

/* @w is the session's worker. */
void krping_traces_init(struct krping_traces *all, struct krping_worker *w)
{
	spin_lock_init(&all->lock);
	INIT_LIST_HEAD(&all->rings);
	list_add(&all->own.node, &all->rings);
	list_add(&all->events.node, &all->rings);
	all->own.all = all;
	w->trace = &all->own;
}

static void trace_free(void *object)
{
	struct krping_trace *trace = object;

	spin_lock_irq(&trace->all->lock);
	list_del(&trace->node);
	spin_unlock_irq(&trace->all->lock);
}

static const struct krping_resource_ops trace_ops = { .free = trace_free };

/* Give @thread a ring beside that of @owner, so that the two share no cache line. */
void krping_trace_thread(struct krping_worker *owner, struct krping_worker *thread)
{
	struct krping_trace *trace = krping_resource_alloc(owner, sizeof(*trace), &trace_ops);

	if (!trace)
		return;
	trace->all = owner->trace->all;
	spin_lock_irq(&trace->all->lock);
	list_add(&trace->node, &trace->all->rings);
	spin_unlock_irq(&trace->all->lock);
	thread->trace = trace;
}

/* The snapshot is kept in order, with its empty places first and clock readings for times. */
static void insert(struct krping_snapshot *snapshot, struct krping_trace_entry e)
{
	u64 *at = snapshot->words, *last = at + ARRAY_SIZE(snapshot->words) - 3;

	if (e.ns < at[0])
		return;
	for (; at < last && at[3] <= e.ns; at += 3)
		memcpy(at, at + 3, 3 * sizeof(*at));
	at[0] = e.ns;
	at[1] = (u64)e.qpn << 32 | e.len;
	at[2] = (u64)e.word << 32 | (u32)e.kind << 24 | e.code << 16 | e.detail << 8 | e.more;
}

/* A thread that is still running may tear the entry that it is writing, and no more. */
void krping_traces_snapshot(struct krping_traces *all, struct krping_snapshot *snapshot)
{
	struct krping_trace_entry e;
	struct krping_trace *trace;
	u64 now;
	u32 i;

	memset(snapshot, 0, sizeof(*snapshot));
	spin_lock_irq(&all->lock);
	list_for_each_entry(trace, &all->rings, node) {
		for (i = 0; i < KRPING_TRACE_RING; i++) {
			e = trace->ring[(READ_ONCE(trace->next) + i) % KRPING_TRACE_RING];
			if (e.kind && e.ns >= READ_ONCE(all->since))
				insert(snapshot, e);
		}
	}
	spin_unlock_irq(&all->lock);

	now = local_clock();
	for (i = 0; i < ARRAY_SIZE(snapshot->words); i += 3)
		snapshot->words[i] = snapshot->words[i + 2] ? now - min(now, snapshot->words[i]) :
							      0;
}

/* Add the lines of one end to @evidence. */
void krping_snapshot_describe(const struct krping_snapshot *snapshot, const char *role,
			      struct krping_evidence *evidence)
{
	const u64 *at;

	for (at = snapshot->words; at < snapshot->words + ARRAY_SIZE(snapshot->words); at += 3) {
		struct krping_trace_line *line = &evidence->lines[evidence->nr_lines];
		struct krping_trace_entry e = {
			.qpn = at[1] >> 32, .len = at[1], .word = at[2] >> 32, .kind = at[2] >> 24,
			.code = at[2] >> 16, .detail = at[2] >> 8, .more = at[2],
		};

		if (!e.kind || e.kind > KRPING_TRACE_MODIFY)
			continue;
		line->role = role;
		line->ago_ns = min_t(u64, at[0], S64_MAX);
		describe(&e, line->what, sizeof(line->what));
		evidence->nr_lines++;
	}
}
