// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * send_lat and send_bw with ud or mcast=. Datagrams get lost and overtake each other, so
 * nothing here waits long for any one of them. Each carries its number as immediate data.
 */
#include <linux/bitmap.h>

#include "modes/perf/datagram.h"

#define IMM_NUMBER	GENMASK(23, 0)
#define IMM_TAG		GENMASK(30, 24)	/* tells streams apart in a group */
#define IMM_ECHO	BIT(31)
/* Silence after which the rest count as lost. */
#define SILENCE_MS	300
#define ECHO_SLACK_MS	50
/* How often a session looks whether a broadcast has lost its sender. */
#define STANDBY_MS	50
/* How long a sender waits for an acknowledgment. */
#define ACK_MS		200

/* What a stream's receiver sends back. The length tells which, and the number says: */
enum {
	ACK_LEN,	/* the newest datagram that has come */
	LOSS_LEN,	/* how many before that have not */
};

static u32 tag(const struct krping_stream *stream)
{
	return stream->key & IMM_TAG;
}

static bool is_of(const struct krping_stream *stream, const struct ib_wc *wc)
{
	return (wc->wc_flags & IB_WC_WITH_IMM) &&
	       (be32_to_cpu(wc->ex.imm_data) & IMM_TAG) == tag(stream) &&
	       (wc->src_qp == stream->qpn || stream->qpn == KRPING_ANY_QPN);
}

static struct krping_pattern pattern_of(const struct krping_stream *stream, u64 n, bool echo)
{
	return krping_noise(krping_mix(stream->key, 2 * n + echo));
}

/* The number nearest to @near that ends in these bits. */
static u64 widen(u32 imm, u64 near)
{
	return near + sign_extend32((imm - (u32)near) & IMM_NUMBER, 23);
}

int perf_ud_post_recv(struct datagrams *d, u32 buffer)
{
	const struct krping_slice *slice = &d->in.slices[buffer % d->in.nr_slices];
	struct ib_sge sge = krping_slice_sge(slice, slice->len);

	return krping_post_recv(d->conn, &d->conn->rq, buffer, &sge, 1);
}

static void check_payload(struct datagrams *d, u32 buffer, struct krping_pattern pattern, u64 n)
{
	const struct krping_slice *whole = &d->in.slices[buffer];
	struct krping_slice payload = { whole->buf, whole->offset + KRPING_GRH_BYTES, d->size };

	krping_slice_check(d->conn->cq->owner, &payload, d->size, pattern, "a datagram", n);
	krping_slice_fill(&payload, d->size, krping_flip(pattern, true));
}

static bool first_sight(struct datagrams *d, u64 n)
{
	if (n + HISTORY < d->next)
		return false;
	if (n >= d->next + HISTORY)
		d->next = n - HISTORY;
	for (; d->next <= n; d->next++)
		__clear_bit(d->next & (HISTORY - 1), d->seen);
	return !__test_and_set_bit(n & (HISTORY - 1), d->seen);
}

static void sample(struct datagrams *d, u64 round_trip_ns, u64 late_ns)
{
	d->longest_ns = max(d->longest_ns, round_trip_ns);
	krping_hist_add(d->group->threads->meter->hists, round_trip_ns / 2 + late_ns);
}

/* Give the meter the echoes, or else the peer's datagrams, that have come by @now. */
static void meter_arrivals(struct datagrams *d, u64 now)
{
	struct krping_meter *meter = d->group->threads->meter;
	u64 n = (d->latency ? d->echoes : d->got) - d->metered;

	if (!n)
		return;
	d->metered += n;
	/* Those that were lost are not waited for either. */
	meter->over = (d->latency ? d->echoed - d->first_sent : d->next - d->first_expected) - n;
	meter->end_ns = now;
	krping_meter_add(meter, 0, n, n * d->size, now);
}

static void take_echo(struct datagrams *d, u64 n)
{
	if (n < d->echoed || n >= d->sent)
		return;
	d->echoed = n + 1;
	d->echoes += n >= d->first_sent;
	if (!d->late_since || n < d->late)
		return;
	if (n == d->late)
		sample(d, ktime_get_ns() - d->late_since, 0);
	d->late_since = 0;
}

/* Returns false if it is no such report. */
static bool take_report(struct datagrams *d, u32 imm, u32 len)
{
	/* A session that stands by for a broadcast does not know how far the sender is. */
	if (len == ACK_LEN)
		krping_receiver_ack(d->receiver, widen(imm, d->receiver->acked) + 1);
	else if (len == LOSS_LEN)
		d->loss_heard = widen(imm, d->loss_heard);
	return len <= LOSS_LEN;
}

static void take(struct datagrams *d, u32 buffer, const struct ib_wc *wc)
{
	struct krping_worker *w = d->conn->cq->owner;
	u32 imm = be32_to_cpu(wc->ex.imm_data);
	bool echo = imm & IMM_ECHO;
	u64 n = widen(imm, echo ? d->sent : d->next);

	if (echo && d->receiver && is_of(&d->theirs, wc) &&
	    take_report(d, imm, wc->byte_len - KRPING_GRH_BYTES))
		return;
	if (!is_of(&d->theirs, wc) || (s64)n < 0) {
		/* A group has other senders, ourselves among them. */
		if (!*d->s->opts.mcast)
			krping_fail(w, -EBADMSG,
				    "a datagram came with a wrong source or immediate data");
		return;
	}
	if (wc->byte_len != KRPING_GRH_BYTES + d->size) {
		krping_fail(w, -EBADMSG,
			    "datagram %llu came with %u bytes, not %u and a header of %u", n,
			    wc->byte_len, d->size, KRPING_GRH_BYTES);
		return;
	}
	if (d->s->opts.validate)
		check_payload(d, buffer, pattern_of(&d->theirs, n, echo), n);
	if (echo)
		take_echo(d, n);
	else if (n >= d->first_expected && first_sight(d, n))
		d->got++;
	if (d->group->timed)
		krping_count(d->s, KRPING_RECVS, d->size, 1);
}

void perf_ud_on_recv(struct krping_queue *rq, u64 buffer, const struct ib_wc *wc)
{
	take(rq->context, buffer, wc);
	perf_ud_post_recv(rq->context, buffer);
}

static struct ib_send_wr *build(struct datagrams *d, u32 i, u64 n, u32 len, bool echo)
{
	const struct krping_slice *slice = &d->out.slices[d->slice];
	const struct krping_dest *dest = echo ? &d->peer : &d->to;
	u32 imm = (echo ? IMM_ECHO : 0) | tag(&d->mine) | (n & IMM_NUMBER);

	if (++d->slice == d->out.nr_slices)
		d->slice = 0;
	if (d->s->opts.validate && len)
		krping_slice_fill(slice, len, pattern_of(&d->mine, n, echo));
	d->sges[i] = krping_slice_sge(slice, len);
	d->wrs[i] = (struct ib_ud_wr) {
		.wr = {
			.opcode		= IB_WR_SEND_WITH_IMM,
			.sg_list	= &d->sges[i],
			.num_sge	= !!len,
			.ex.imm_data	= cpu_to_be32(imm),
		},
		.ah		= dest->ah,
		.remote_qpn	= dest->qpn,
		.remote_qkey	= dest->qkey,
	};
	return &d->wrs[i].wr;
}

/* Send @count datagrams of @len bytes, numbered from @n. */
static int post(struct datagrams *d, u64 n, u32 count, u32 len, bool echo)
{
	struct krping_chain chain = {};
	int err;
	u32 i;

	/* With validate, there is a slice for each slot, and only a free one may be filled. */
	err = krping_wait(d->conn->cq->owner, krping_room(&d->conn->sq) >= count,
			  "room in the send queue");
	if (err)
		return err;
	for (i = 0; i < count; i++)
		krping_chain_add(&chain, build(d, i, n + i, len, echo));
	chain.last->send_flags = IB_SEND_SIGNALED;
	if (d->group->timed && (!echo || d->latency))
		krping_count(d->s, KRPING_SENDS, (u64)count * len, count);
	return krping_post(d->conn, chain.first);
}

static bool owes_answer(const struct datagrams *d)
{
	if (d->latency)
		return d->next > d->answered;
	return d->paced && d->next - d->answered >= krping_ack_every(d->window);
}

static int acknowledge(struct datagrams *d)
{
	u64 lost = d->next - d->first_expected - d->got;
	int err = 0;

	d->answered = d->next;
	if (lost != d->loss_told)
		err = post(d, lost, 1, LOSS_LEN, true);
	d->loss_told = lost;
	if (err)
		return err;
	return post(d, d->answered - 1, 1, ACK_LEN, true);
}

static int answer(struct datagrams *d)
{
	int err = 0;

	if (!owes_answer(d))
		return 0;
	if (!d->latency)
		return acknowledge(d);
	if (d->next - d->answered > HISTORY)
		d->answered = d->next - HISTORY;
	for (; !err && d->answered < d->next; d->answered++)
		if (test_bit(d->answered & (HISTORY - 1), d->seen))
			err = post(d, d->answered, 1, d->size, true);
	return err;
}

int perf_ud_all_lost(struct datagrams *d, struct krping_worker *w, int err)
{
	return krping_fail(w, err, "%s; check the MTU%s", err == -ETIMEDOUT ?
			   "no datagram has come for as long as timeout=" :
			   "every datagram was lost",
			   *d->s->opts.mcast ? ", and that there is a route for the group" : "");
}

/* When a peer that is silent from @since on counts as gone. A paced one pauses for a period. */
static unsigned long give_up_at(const struct krping_thread *thread, unsigned long since)
{
	return since + thread->worker.timeout +
	       nsecs_to_jiffies(krping_periods_ns(1, thread->meter->schedule->period));
}

static int await_echo(struct datagrams *d, struct krping_worker *w, unsigned long deadline)
{
	int err = 0;

	while (!err && d->echoed < d->sent) {
		err = krping_wait_until(w, d->echoed >= d->sent || owes_answer(d), 0, deadline);
		if (!err)
			err = answer(d);
	}
	return err;
}

/* Returns -ETIME if the datagram or its echo seems lost. */
static int round_trip(struct datagrams *d, struct krping_thread *thread)
{
	struct krping_worker *w = &thread->worker;
	unsigned long patience = w->timeout / 8, deadline;
	int err = post(d, d->sent++, 1, d->size, false);

	if (d->longest_ns)
		patience = min(patience, nsecs_to_jiffies(4 * d->longest_ns) +
						 msecs_to_jiffies(ECHO_SLACK_MS));
	deadline = jiffies + patience + 1;
	if (err)
		return err;
	return await_echo(d, w, deadline);
}

/* Answer the peer until the next datagram is due. Returns 1 if there is to be none. */
static int await_due(struct datagrams *d, struct krping_meter *meter, u64 *now)
{
	int err = 0;

	meter->begun = d->sent - d->first_sent;
	if (krping_meter_over(meter, *now))
		return 1;
	while (!err && *now < krping_meter_next(meter)) {
		u64 got = d->got;

		err = krping_wait_as(meter->w, d->got != got || owes_answer(d),
				     .what = "the next datagram to be due",
				     .flags = KRPING_WAIT_IDLE,
				     .alarm_ns = krping_alarm_for(d->s, krping_meter_next(meter)));
		krping_moved(meter->w);
		if (!err || err == -ETIME)
			err = answer(d);
		*now = ktime_get_ns();
		meter_arrivals(d, *now);
	}
	return err;
}

static int ping_pong(struct datagrams *d, struct krping_thread *thread)
{
	struct krping_meter *meter = thread->meter;
	u64 now = meter->start_ns, before, late = 0;
	unsigned long heard = jiffies;
	int ret = 0;

	do {
		if (meter->period) {
			ret = await_due(d, meter, &now);
			if (ret)
				break;
			late = krping_meter_late(meter, meter->begun, now);
		}
		before = now;
		ret = round_trip(d, thread);
		now = ktime_get_ns();
		if (!ret) {
			sample(d, now - before, late);
			heard = jiffies;
		} else if (ret == -ETIME) {
			if (!d->late_since) {
				d->late = d->sent - 1;
				d->late_since = before;
			}
			if (time_after(jiffies, give_up_at(thread, heard)))
				return perf_ud_all_lost(d, &thread->worker, -ETIMEDOUT);
			ret = 0;
		}
		meter_arrivals(d, now);
	} while (!ret && !krping_stop_at(&meter->stop, d->sent - d->first_sent, now));
	if (ret >= 0)
		ret = await_echo(d, &thread->worker, krping_in_ms(SILENCE_MS));
	return ret == -ETIME ? 0 : ret;
}

/* Returns 0 when another datagram may be sent. */
static int await_window(struct datagrams *d, struct krping_worker *w)
{
	unsigned long deadline = krping_in_ms(ACK_MS);
	int err = answer(d);

	while (!err && krping_pacer_limit(d->pacer) <= d->sent) {
		err = krping_wait_until(w, krping_pacer_limit(d->pacer) > d->sent || owes_answer(d),
					0, deadline);
		if (err == -ETIME) {
			krping_pacer_give_slack(d->pacer, d->sent);
			return 0;
		}
		if (!err)
			err = answer(d);
	}
	return err;
}

static int send_batch(struct datagrams *d, struct krping_meter *meter, u64 now)
{
	u64 count = meter->stop.count, n = d->batch, limit;
	int err = await_window(d, meter->w);

	limit = krping_pacer_limit(d->pacer);
	if (meter->period)
		limit = min(limit, d->first_sent + krping_meter_due_by(meter, now));
	if (err || limit <= d->sent)
		return err;
	n = min(n, limit - d->sent);
	if (count)
		n = min(n, count - (d->sent - d->first_sent));
	err = post(d, d->sent, n, d->size, false);
	if (!err)
		d->sent += n;
	return err;
}

static int stream(struct datagrams *d, struct krping_thread *thread)
{
	struct krping_meter *meter = thread->meter;
	u64 now = ktime_get_ns();
	int ret;

	krping_pacer_set_sender(d->pacer, &thread->worker);
	do {
		ret = meter->period ? await_due(d, meter, &now) : 0;
		if (!ret)
			ret = send_batch(d, meter, now);
		now = ktime_get_ns();
		meter_arrivals(d, now);
	} while (!ret && !krping_stop_at(&meter->stop, d->sent - d->first_sent, now));
	krping_pacer_set_sender(d->pacer, NULL);
	if (ret < 0)
		return ret;
	return krping_wait(&thread->worker, krping_idle(&d->conn->sq), "the last send");
}

static void start_clock(struct datagrams *d, struct krping_meter *meter)
{
	krping_meter_start(meter);
	if (!d->latency && !d->answers)
		krping_meter_blind(meter);
}

static void end_sending(struct datagrams *d, struct krping_meter *meter, u64 end)
{
	meter_arrivals(d, end);
	meter->begun = d->sent - d->first_sent;
	meter->end_ns = end;
	if (d->latency)
		krping_meter_stop(meter, end);
}

static int drive(struct datagrams *d, struct krping_thread *thread)
{
	int err;

	start_clock(d, thread->meter);
	err = d->latency ? ping_pong(d, thread) : stream(d, thread);
	end_sending(d, thread->meter, ktime_get_ns());
	return err;
}

/* Go on from where the last sender, if any, has left off. */
static int send_for_all(struct datagrams *d, struct krping_thread *thread)
{
	struct krping_broadcast *broadcast = d->broadcast;
	const struct krping_queue *sq = &d->conn->sq;
	struct krping_meter *meter = thread->meter;
	u64 count = meter->schedule->stop.count;
	int err;

	broadcast->start = broadcast->start ?: ktime_get_ns();
	atomic64_set(&meter->schedule->first_start, broadcast->start);
	start_clock(d, meter);
	meter->start_ns = broadcast->start;
	d->sent = broadcast->sent;
	err = stream(d, thread);
	/* What has not completed may be flushed, so the next sender repeats it. */
	d->sent -= min_t(u64, sq->posted - sq->done, d->sent - broadcast->sent);
	end_sending(d, meter, ktime_get_ns());
	broadcast->sent = d->sent;
	broadcast->end = meter->end_ns;
	krping_broadcast_put_down(broadcast, !err || (count && d->sent == count));
	return err;
}

/* Send for all the server's clients, or stand by while another session does. */
static int drive_together(struct datagrams *d, struct krping_thread *thread)
{
	struct krping_broadcast *broadcast = d->broadcast;
	struct krping_worker *w = &thread->worker;
	enum krping_wait_policy policy = w->policy;
	int err;

	krping_set_wait_policy(w, KRPING_SLEEPING);
	do {
		if (krping_broadcast_take_up(broadcast)) {
			krping_set_wait_policy(w, policy);
			return send_for_all(d, thread);
		}
		err = krping_wait_until(w, krping_broadcast_over(broadcast), 0,
					krping_in_ms(STANDBY_MS));
	} while (err == -ETIME);
	if (err)
		return err;
	d->sent = broadcast->sent;
	thread->meter->start_ns = broadcast->start;
	end_sending(d, thread->meter, broadcast->end);
	return 0;
}

/* A stream is over when its last datagram has arrived, not when it was sent. */
static void note_arrivals(struct datagrams *d)
{
	if (!d->latency)
		meter_arrivals(d, ktime_get_ns());
}

static int listen_to_the_end(struct datagrams *d, struct krping_thread *thread)
{
	struct krping_worker *w = &thread->worker;
	struct krping_meter *meter = thread->meter;
	u64 all_sent;
	int err = 0;

	while (!err && !krping_threads_settled(d->group)) {
		u64 got = d->got;

		/* Some come before the start, and some while we answer. */
		note_arrivals(d);
		err = krping_wait_until(w, d->got != got || owes_answer(d) ||
					krping_threads_settled(d->group), 0,
					give_up_at(thread, jiffies));
		if (!err)
			err = answer(d);
	}
	note_arrivals(d);
	if (err == -ETIME)
		return perf_ud_all_lost(d, w, -ETIMEDOUT);
	all_sent = min(ktime_get_ns(), meter->stop.deadline);
	while (!err && !d->latency && d->got < d->expected - d->first_expected) {
		u64 got = d->got;

		err = krping_wait_until(w, d->got != got, 0, krping_in_ms(SILENCE_MS));
		note_arrivals(d);
	}
	/* A link that is dead at the end has stalled for as long as the sender went on. */
	if (!d->latency && d->next < d->expected && all_sent > meter->end_ns)
		krping_meter_add(meter, 0, 0, 0, all_sent);
	return err == -ETIME ? 0 : err;
}

/* What is still to come of one phase is not the next one's. */
void perf_ud_end_phase(struct datagrams *d)
{
	d->first_expected = d->expected;
	d->got = 0;
	d->loss_told = 0;
}

int perf_ud_loop(struct krping_thread *thread)
{
	struct datagrams *d = thread->context;
	struct krping_worker *w = &thread->worker;
	int err = 0;

	d->first_sent = d->sent;
	d->echoes = 0;
	d->late_since = 0;
	d->loss_heard = 0;
	d->longest_ns = 0;
	d->metered = 0;
	if (d->drives)
		err = d->broadcast ? drive_together(d, thread) : drive(d, thread);
	else if (!d->latency)
		start_clock(d, thread->meter);
	if (err)
		return err;
	krping_thread_driven(thread);
	if (d->answers)
		err = listen_to_the_end(d, thread);
	else
		err = krping_wait_as(w, krping_threads_settled(d->group), .what = "the end",
				     .flags = KRPING_WAIT_FOREVER);
	if (d->answers && !d->latency)
		krping_meter_stop(thread->meter, thread->meter->end_ns);
	thread->answered = d->got;
	thread->answered_bytes = d->got * d->size;
	if (!thread->group->timed)
		perf_ud_end_phase(d);
	return err;
}
