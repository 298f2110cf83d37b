// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* test=conn: the client connects and sends one message, and the server disconnects. */
#include "core/fabric/slice.h"
#include "core/session/barrier.h"
#include "core/session/connect.h"
#include "modes/common/measure.h"
#include "modes/modes.h"

/* The message goes by the DMA key, so that no registration is timed with it. */
#define LONGEST		SZ_64K

struct churn {
	struct krping_session *s;
	struct krping_slice message;
	struct ib_sge sge;
	struct krping_plan plan;
	u64 n;
	struct krping_measurement *measurement;
};

static int conn_check(const struct krping_mode *mode, struct krping_opts *opts, struct seq_buf *why)
{
	return krping_timed_check(opts, true, why);
}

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

/* Returns 1 if there is to be no other, and sets *@since to when this one's latency starts. */
static int await_next(struct churn *c, u64 *since)
{
	struct krping_meter *meter = c->measurement->meters;
	struct krping_session *s = c->s;
	u64 now = *since;
	int err;

	if (!s->client) {
		err = krping_wait(&s->worker, krping_requested(s) || krping_ctl_pending(s),
				  "the client's next connection");
		return err ? err : !krping_requested(s);
	}
	if (krping_stop_at(&meter->stop, meter->over, now))
		return 1;
	if (!meter->period)
		return 0;
	*since = krping_meter_next(meter);
	return krping_meter_await_due(meter, &now);
}

static int churn(void *context)
{
	struct churn *c = context;
	struct krping_meter *meter = c->measurement->meters;
	int ret = krping_start_barrier(c->s);
	u64 now, since;

	if (ret)
		return ret;
	krping_measurement_start(c->measurement);
	krping_meter_enter(meter);
	now = krping_meter_start(meter);
	for (;;) {
		since = now;
		ret = await_next(c, &since);
		if (!ret)
			ret = one_connection(c);
		if (ret)
			break;
		now = ktime_get_ns();
		krping_meter_sample(meter, 0, c->sge.length, now - since, now);
		krping_count(c->s, c->s->client ? KRPING_SENDS : KRPING_RECVS, c->sge.length, 1);
	}
	krping_meter_stop(meter, now);
	krping_meter_leave(meter);
	return ret < 0 ? ret : krping_measurement_linger(c->measurement);
}

static int compare_counts(void *context, int err)
{
	struct churn *c = context;

	return err ? err : krping_same_count(c->s, c->n, "connections");
}

static int conn_run(struct krping_session *s)
{
	static const struct krping_timed_ops timed = { churn, compare_counts };
	u32 size = krping_size(&s->opts);
	struct krping_load load = {
		.meters = 1, .drivers = s->client, .op_bytes = size, .samples = 1
	};
	struct krping_measurement *m = krping_measurement_create(s, &load);
	struct churn *c = krping_alloc(&s->worker, sizeof(*c));
	int err = 0;

	if (c)
		c->message.buf = krping_buf_alloc(&s->worker, s->path.ib, size, KRPING_CONTIGUOUS);
	if (!c || !c->message.buf)
		return krping_error(&s->worker);
	/* The CM works in threads of its own, which spinning would only hold up. */
	krping_set_wait_policy(&s->worker, krping_policy_or(&s->opts, KRPING_SLEEPING));
	c->s = s;
	c->measurement = m;
	m->meters->w = &s->worker;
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
		err = krping_measure(m, &timed, c);
	krping_reap(&s->worker, true);
	return err;
}

const struct krping_mode krping_conn = {
	.name		= "conn",
	.options	= "size warmup " KRPING_TIMED_OPTIONS,
	.size		= 64,
	.check		= conn_check,
	.tune		= conn_tune,
	.client		= conn_run,
	.server		= conn_run,
};
