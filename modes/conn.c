// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* test=conn: the client connects and sends one message, and the server disconnects. */
#include "core/fabric/slice.h"
#include "core/session/barrier.h"
#include "modes/common/threads.h"
#include "modes/modes.h"

/* The message goes by the DMA key, so that no registration is timed with it. */
#define LONGEST		SZ_64K

struct churn {
	struct krping_session *s;
	struct krping_slice message;
	struct ib_sge sge;
	struct krping_plan plan;
	u64 n;
	struct krping_hist hist;
};

static int conn_tune(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		     struct seq_buf *why)
{
	krping_timed_defaults(opts, 1);
	if (krping_size(opts) <= LONGEST)
		return 0;
	return krping_reason(why, -EINVAL, "test=conn takes size=%u or less", LONGEST);
}

static struct krping_pattern pattern_of(const struct churn *c)
{
	return krping_noise(krping_mix(c->s->opts.seed, c->n));
}

static int post_recv(struct krping_session *s, struct krping_conn *conn, void *arg)
{
	struct churn *c = arg;

	return krping_post_recv(conn, &conn->rq, 0, &c->sge, 1);
}

static int say(struct churn *c, struct krping_conn *conn)
{
	struct ib_send_wr wr = {
		.opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED, .sg_list = &c->sge,
		.num_sge = 1
	};
	int err;

	/* Whether the message came is the server's to say. */
	krping_conn_expect(conn, KRPING_MAY_CLOSE);
	err = krping_post(conn, &wr);
	if (err)
		return err;
	return krping_wait(&c->s->worker, krping_conn_broken(conn), "the server to disconnect");
}

static int hear(struct churn *c, struct krping_conn *conn)
{
	struct krping_worker *w = &c->s->worker;
	int err = krping_wait(w, krping_idle(&conn->rq), "the client's message");
	u32 len = conn->rq.slots->byte_len;

	if (!err && len != c->sge.length)
		return krping_fail(w, -EBADMSG, "message %llu arrived with %u bytes, not %u", c->n,
				   len, c->sge.length);
	if (err || !c->s->opts.validate)
		return err;
	return krping_slice_check(w, &c->message, len, pattern_of(c), "the message", c->n);
}

static int one_connection(struct churn *c)
{
	struct krping_session *s = c->s;
	struct krping_scope scope = krping_scope(&s->worker);
	struct krping_conn *conn;
	int err;

	if (s->opts.validate)
		krping_slice_fill(&c->message, c->message.len,
				  krping_flip(pattern_of(c), !s->client));
	conn = krping_connect(s, &c->plan);
	if (!conn)
		return krping_error(&s->worker);
	/* On iWARP, send only when the accept is over: see krping_cm_accept(). */
	err = krping_conn_iwarp(conn) ? krping_sync(s, "the connection to be accepted") : 0;
	if (!err)
		err = s->client ? say(c, conn) : hear(c, conn);
	if (err)
		return err;
	conn->cq->on_the_clock = true;
	krping_release(&s->worker, scope);
	krping_reap(&s->worker, false);
	c->n++;
	return 0;
}

/* Returns 1 if there is to be another. */
static int more(struct krping_session *s, const struct krping_stop *stop, u64 now)
{
	int err;

	if (s->client)
		return !krping_stop_at(stop, s->stats.iters, now);
	err = krping_wait(&s->worker, krping_requested(s) || krping_ctl_pending(s),
			  "the client's next connection");
	return err ? err : krping_requested(s);
}

static int churn(struct churn *c)
{
	u64 before = ktime_get_ns(), now, delay = krping_run_delay();
	struct krping_stop stop = krping_stop_for(&c->s->opts);
	struct krping_stats *stats = &c->s->stats;
	int ret;

	krping_stats_start(stats, before);
	krping_stop_arm(&stop, before);
	while ((ret = more(c->s, &stop, before)) > 0) {
		ret = one_connection(c);
		if (ret)
			break;
		now = ktime_get_ns();
		krping_hist_add(&c->hist, now - before);
		before = now;
		stats->iters++;
		stats->bytes += c->sge.length;
		krping_stats_until(stats, now);
		krping_count(c->s, c->s->client ? KRPING_SENDS : KRPING_RECVS, c->sge.length, 1);
	}
	krping_note_off_cpu(stats, krping_run_delay() - delay);
	krping_hist_summarise(&c->hist, stats);
	return ret;
}

static int conn_run(struct krping_session *s)
{
	struct churn *c = krping_alloc(&s->worker, sizeof(*c));
	u32 size = krping_size(&s->opts);
	int err = 0;

	if (c)
		c->message.buf = krping_buf_alloc(&s->worker, s->path.ib, size, KRPING_CONTIGUOUS);
	if (!c || !c->message.buf)
		return krping_error(&s->worker);
	/* The CM works in threads of its own, which spinning would only hold up. */
	if (!s->opts.poll)
		krping_set_wait_policy(&s->worker, KRPING_SLEEPING);
	c->s = s;
	c->message.len = size;
	c->sge = krping_buf_sge(c->message.buf, s->pd, 0, size);
	c->plan = (struct krping_plan) {
		.shape = { .send = 1, .recv = 1, .send_sge = 1, .recv_sge = 1 },
		.prepare = s->client ? NULL : post_recv,
		.arg = c,
	};
	while (!err && c->n < s->opts.warmup)
		err = one_connection(c);
	if (!err)
		err = krping_start_barrier(s);
	if (!err)
		err = churn(c);
	krping_reap(&s->worker, true);
	if (err)
		return err;
	return krping_same_count(s, c->n, "connections");
}

const struct krping_mode krping_conn = {
	.name		= "conn",
	.options	= "size count duration warmup validate seed",
	.size		= 64,
	.tune		= conn_tune,
	.client		= conn_run,
	.server		= conn_run,
};
