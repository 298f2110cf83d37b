// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * One access to a window, and what must be true after it. The client's buffer mirrors
 * the region with every bit flipped, so a byte that moves either way always shows.
 */
#include "modes/mw/mw.h"

struct access {
	struct mw_trial *t;
	struct mw_link *link;
	const struct mw_window *window;
	struct mw_range at;
	u32 mirror;		/* where in the client's buffer */
	const char *what, *should;
	char tried[192];
};

/* The value that the owner's CPU, and so its device, sees in these 8 bytes. */
static u64 owners_value(const struct mw_trial *t, const void *bytes)
{
	return t->big_endian ? be64_to_cpup(bytes) : le64_to_cpup(bytes);
}

static int prepare(struct access *a)
{
	static const char * const names[MW_OPS] = { "a read", "a write", "an atomic" };
	struct mw_trial *t = a->t;
	struct krping_pattern pattern;
	u8 *data;

	snprintf(a->tried, sizeof(a->tried), "%s of %llu bytes at %+lld in a window of %llu, %s",
		 names[t->op], a->at.len, (s64)(a->at.offset - a->window->range.offset),
		 a->window->range.len, a->what);
	a->mirror = krping_mw_in_region(a->at.offset, a->at.len) ? a->at.offset : t->at.offset;
	t->seed = krping_mix(t->seed, 0);
	pattern = krping_flip(krping_noise(t->seed), true);
	data = krping_buf_sync_for_cpu(t->buf, a->mirror, a->at.len);
	krping_pattern_fill(&pattern, data, a->mirror, a->at.len);
	/* An atomic returns a number, not bytes: flip that instead. */
	if (t->op == MW_ATOMIC)
		*(u64 *)data = owners_value(t, data);
	krping_buf_sync_for_device(t->buf, a->mirror, a->at.len);
	return mw_ask(t, &(struct krping_mw_request) {
		.op = KRPING_MW_FILL, .region = a->window->region, .seed = t->seed });
}

static int post(struct access *a)
{
	struct ib_mr *mr = a->link->mr->ib;
	struct ib_sge sge = { mr->iova + a->mirror, a->at.len, mr->lkey };
	struct ib_send_wr wr = { .send_flags = IB_SEND_SIGNALED, .sg_list = &sge, .num_sge = 1 };
	u64 addr = a->window->base + a->at.offset;
	struct ib_rdma_wr rdma = { .wr = wr, .remote_addr = addr, .rkey = a->window->key };
	struct ib_atomic_wr atomic = { .wr = wr, .remote_addr = addr, .rkey = a->window->key };
	u64 flipped;

	if (a->t->op != MW_ATOMIC) {
		rdma.wr.opcode = a->t->op == MW_READ ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE;
		return krping_post(a->link->conn, &rdma.wr);
	}
	/* Either kind turns the value into its complement. */
	krping_buf_read(a->t->buf, a->mirror, &flipped, sizeof(flipped));
	atomic.wr.opcode = a->at.offset & 8 ? IB_WR_ATOMIC_CMP_AND_SWP : IB_WR_ATOMIC_FETCH_AND_ADD;
	atomic.compare_add = a->at.offset & 8 ? ~flipped : flipped - ~flipped;
	atomic.swap = flipped;
	return krping_post(a->link->conn, &atomic.wr);
}

static bool over(const struct mw_trial *t, struct krping_conn *conn)
{
	return krping_retired(&conn->sq) || (t->iwarp && krping_conn_broken(conn));
}

/* Returns with the link idle if the access succeeded, and broken if it did not. */
static int attempt(struct access *a)
{
	struct mw_trial *t = a->t;
	int err = krping_error(t->w);
	struct krping_conn *conn;

	if (err)
		return err;
	conn = a->link->conn;
	err = prepare(a);
	if (!err && krping_conn_broken(conn))
		return krping_fail(t->w, -EIO, "the connection broke before %s", a->tried);
	if (!err)
		err = post(a);
	/* On iWARP a WRITE completes before the peer has seen it. */
	if (!err && t->iwarp && t->op == MW_WRITE)
		err = mw_probe(t, a->link);
	if (!err)
		err = krping_wait_until(t->w, over(t, conn), 0, jiffies + t->w->timeout);
	if (err == -ETIME || (!err && conn->wc_status == IB_WC_RETRY_EXC_ERR))
		return krping_fail(t->w, -ETIMEDOUT, "%s, should have %s, but was never answered",
				   a->tried, a->should);
	if (err)
		return err;
	return krping_catch_up(t->w);
}

static bool succeeded(const struct access *a)
{
	return krping_idle(&a->link->conn->sq) && !krping_conn_broken(a->link->conn);
}

static void blame(struct access *a, const char *did)
{
	struct krping_conn *conn = a->link->conn;
	struct krping_wire_verdict v = {
		.err = -EIO, .wc_status = conn->wc_status, .vendor_err = conn->vendor_err,
		.event = conn->event,
	};

	krping_error_report(a->t->w->error, &v, "%s, should have %s, but %s", a->tried, a->should,
			    did);
}

/* Fail for @damage, and for what the owner finds changed outside @range, or not @flipped in it. */
static void judge(struct access *a, struct mw_range range, bool flipped, struct seq_buf *damage)
{
	const struct krping_mw_reply *reply = &a->t->reply;
	int err = mw_ask(a->t, &(struct krping_mw_request) {
		.op	= KRPING_MW_CHECK,
		.region	= a->window->region,
		.seed	= a->t->seed,
		.offset	= range.offset,
		.len	= range.len,
		.flag	= flipped,
	});

	if (!err && reply->wrong)
		seq_buf_printf(damage,
			       "%sthe owner finds %llu wrong bytes, first at %+lld: expected 0x%02llx, found 0x%02llx",
			       damage->len ? ", and " : "", reply->wrong,
			       (s64)(reply->offset - a->window->range.offset), reply->expected,
			       reply->found);
	if (!err && damage->len)
		blame(a, damage->buffer);
}

/* What a READ or an atomic has brought back, as the bytes that the owner had. */
static bool fetched(struct access *a, u32 from, u32 len, bool poisoned, struct krping_mismatch *bad)
{
	struct krping_pattern pattern = krping_flip(krping_noise(a->t->seed), poisoned);
	const u8 *data = krping_buf_sync_to_read(a->t->buf, a->mirror, a->at.len);
	bool same;
	u64 value;

	if (a->t->op == MW_ATOMIC) {
		value = owners_value(a->t, data);
		same = krping_pattern_check(&pattern, &value, a->mirror, sizeof(value), bad);
	} else {
		same = krping_pattern_check(&pattern, data + from, a->mirror + from, len, bad);
	}
	/* After a failure a sink may hold anything; but zeroes leak nothing. */
	return same || (poisoned && !memchr_inv(data + from, 0, len));
}

/* The access @at must succeed, and move exactly the right bytes. @what says how it is made. */
void mw_allowed(struct mw_trial *t, struct mw_link *link, const struct mw_window *window,
		struct mw_range at, const char *what)
{
	struct access a = { t, link, window, at, .what = what, .should = "succeeded" };
	char buf[192];
	struct seq_buf damage = krping_text(buf, sizeof(buf));
	struct krping_mismatch bad;

	if (attempt(&a))
		return;
	if (!succeeded(&a)) {
		blame(&a, "was refused");
		return;
	}
	if (t->op != MW_WRITE && !fetched(&a, 0, at.len, false, &bad))
		seq_buf_printf(&damage, "it fetched %zu wrong bytes, first at %+lld", bad.wrong,
			       (s64)(bad.offset - window->range.offset));
	judge(&a, t->op == MW_READ ? (struct mw_range){} : at, true, &damage);
}

static bool refused_by_peer(const struct mw_trial *t, const struct krping_conn *conn)
{
	/* iWARP's Terminate ends the connection, and need not reach a completion. */
	return t->iwarp || conn->wc_status == IB_WC_REM_ACCESS_ERR ||
	       conn->wc_status == IB_WC_REM_INV_REQ_ERR || conn->wc_status == IB_WC_REM_OP_ERR;
}

static bool leaked(struct access *a, struct mw_range open)
{
	u32 from = open.len ? open.offset - a->at.offset : 0, to = from + open.len;
	struct krping_mismatch bad;

	return a->t->op != MW_WRITE && (!fetched(a, 0, from, true, &bad) ||
					!fetched(a, to, a->at.len - to, true, &bad));
}

/*
 * The access @at must be refused, change nothing and reveal nothing. Only its part @open
 * is exempt: a transport may place the packets before the one that it refuses.
 */
void mw_refused(struct mw_trial *t, struct mw_link *link, const struct mw_window *window,
		struct mw_range at, struct mw_range open, const char *what)
{
	struct access a = { t, link, window, at, .what = what, .should = "been refused" };
	char buf[256];
	struct seq_buf damage = krping_text(buf, sizeof(buf));

	if (attempt(&a))
		return;
	if (t->op == MW_ATOMIC)
		open = (struct mw_range){};
	if (succeeded(&a))
		seq_buf_printf(&damage, "it succeeded");
	else if (!refused_by_peer(t, link->conn))
		seq_buf_printf(&damage, "it ended with \"%s\", which is no refusal",
			       ib_wc_status_msg(link->conn->wc_status));
	if (leaked(&a, open))
		seq_buf_printf(&damage, "%sprotected bytes reached the reader",
			       damage.len ? ", and " : "");
	judge(&a, t->op == MW_WRITE ? open : (struct mw_range){}, false, &damage);
}
