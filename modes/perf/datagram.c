// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * send_lat and send_bw with ud or mcast=. Datagrams get lost and overtake each other, so
 * nothing here waits long for any one of them. Each carries its number as immediate data.
 */
#include <linux/bitmap.h>
#include <linux/jhash.h>

#include "core/session/barrier.h"
#include "core/task/wait.h"
#include "lib/number.h"
#include "modes/common/ud.h"
#include "modes/perf/perf.h"

#define IMM_NUMBER	GENMASK(23, 0)
#define IMM_TAG		GENMASK(30, 24)	/* tells streams apart in a group */
#define IMM_ECHO	BIT(31)
/* How far back a datagram that comes twice is recognised. */
#define HISTORY		4096
/* Silence after which the rest count as lost. */
#define SILENCE_MS	300
#define ECHO_SLACK_MS	50
/* How often a session looks whether a broadcast has lost its sender. */
#define STANDBY_MS	50
/* Enough for a card's round trip, and less than a soft device's backlog of packets. */
#define WINDOW_MOST	512U
/* How long a sender waits for an acknowledgment. */
#define ACK_MS		200
#define DEFAULT_MAX_LOSS	KRPING_ONE_PERCENT

/* What a stream's receiver sends back. The length tells which, and the number says: */
enum {
	ACK_LEN,	/* the newest datagram that has come */
	LOSS_LEN,	/* how many before that have not */
};

struct datagrams {
	struct krping_session *s;
	struct krping_threads *group;
	struct krping_conn *conn;
	bool latency, drives, answers;
	u32 size, batch;
	struct krping_pool out, in;
	struct krping_stream mine, theirs;
	struct krping_dest to, peer;
	struct krping_broadcast *broadcast;	/* only at a server that has barrier */
	struct ib_ud_wr *wrs;
	struct ib_sge *sges;
	u32 slice;

	u64 sent, first_sent;
	u64 echoed;		/* the number of the newest of ours that came back, plus one */
	u64 echoes;		/* that have come back, in time or not */
	u64 late, late_since;	/* the first whose echo is overdue, and when it was sent or 0 */
	u64 next, got;		/* the peer's: the newest number plus one, and how many */
	DECLARE_BITMAP(seen, HISTORY);
	u64 answered;		/* as far as it has been echoed or acknowledged */
	u64 expected, first_expected;

	bool paced;		/* both ends know of acknowledgments */
	u32 window;
	struct krping_pacer own_pacer, *pacer;
	struct krping_receiver *receiver;	/* the peer, if this end sends a paced stream */
	u64 loss_told, loss_heard;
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

static int post_recv(struct datagrams *d, u32 buffer)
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

static void take_echo(struct datagrams *d, u64 n)
{
	if (n < d->echoed || n >= d->sent)
		return;
	d->echoed = n + 1;
	d->echoes += n >= d->first_sent;
	if (!d->late_since || n < d->late)
		return;
	if (n == d->late)
		krping_hist_add(d->group->threads->hist, (ktime_get_ns() - d->late_since) / 2);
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

static void on_recv(struct krping_queue *rq, u64 buffer, const struct ib_wc *wc)
{
	take(rq->context, buffer, wc);
	post_recv(rq->context, buffer);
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

static int all_lost(struct datagrams *d, struct krping_worker *w, int err)
{
	return krping_fail(w, err, "%s; check the MTU%s", err == -ETIMEDOUT ?
			   "no datagram has come for as long as timeout=" :
			   "every datagram was lost",
			   *d->s->opts.mcast ? ", and that there is a route for the group" : "");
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

	if (thread->hist->samples)
		patience = min(patience, nsecs_to_jiffies(8 * thread->hist->max) +
						 msecs_to_jiffies(ECHO_SLACK_MS));
	deadline = jiffies + patience + 1;
	if (err)
		return err;
	return await_echo(d, w, deadline);
}

static int ping_pong(struct datagrams *d, struct krping_thread *thread)
{
	unsigned long heard = jiffies;
	u64 before = thread->stats.start_ns, now;
	int err;

	do {
		err = round_trip(d, thread);
		now = ktime_get_ns();
		if (!err) {
			krping_hist_add(thread->hist, (now - before) / 2);
			heard = jiffies;
		} else if (err == -ETIME) {
			if (!d->late_since) {
				d->late = d->sent - 1;
				d->late_since = before;
			}
			err = time_after(jiffies, heard + thread->worker.timeout) ?
			      all_lost(d, &thread->worker, -ETIMEDOUT) : 0;
		}
		before = now;
	} while (!err && !krping_stop_at(&thread->stop, d->sent - d->first_sent, now));
	if (!err)
		err = await_echo(d, &thread->worker, krping_in_ms(SILENCE_MS));
	return err == -ETIME ? 0 : err;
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

static int send_batch(struct datagrams *d, struct krping_thread *thread)
{
	u64 count = thread->group->stop.count, n = d->batch, limit;
	int err = await_window(d, &thread->worker);

	limit = krping_pacer_limit(d->pacer);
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
	int err;

	krping_pacer_set_sender(d->pacer, &thread->worker);
	do
		err = send_batch(d, thread);
	while (!err && !krping_stop_at(&thread->stop, d->sent - d->first_sent, ktime_get_ns()));
	krping_pacer_set_sender(d->pacer, NULL);
	if (err)
		return err;
	return krping_wait(&thread->worker, krping_idle(&d->conn->sq), "the last send");
}

static void add_up(struct datagrams *d, struct krping_thread *thread, u64 end)
{
	krping_stats_until(&thread->stats, end);
	thread->stats.iters = d->sent - d->first_sent;
	thread->stats.bytes = thread->stats.iters * d->size;
}

static int drive(struct datagrams *d, struct krping_thread *thread)
{
	int err;

	krping_thread_start(thread);
	err = d->latency ? ping_pong(d, thread) : stream(d, thread);
	add_up(d, thread, ktime_get_ns());
	return err;
}

/* Go on from where the last sender, if any, has left off. */
static int send_for_all(struct datagrams *d, struct krping_thread *thread)
{
	struct krping_broadcast *broadcast = d->broadcast;
	const struct krping_queue *sq = &d->conn->sq;
	u64 count = thread->group->stop.count;
	int err;

	broadcast->start = broadcast->start ?: ktime_get_ns();
	atomic64_set(&thread->group->first_start, broadcast->start);
	krping_thread_start(thread);
	thread->stats.start_ns = broadcast->start;
	d->sent = broadcast->sent;
	err = stream(d, thread);
	/* What has not completed may be flushed, so the next sender repeats it. */
	d->sent -= min_t(u64, sq->posted - sq->done, d->sent - broadcast->sent);
	add_up(d, thread, ktime_get_ns());
	broadcast->sent = d->sent;
	broadcast->end = broadcast->start + thread->stats.elapsed_ns;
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
	krping_stats_start(&thread->stats, broadcast->start);
	add_up(d, thread, broadcast->end);
	return 0;
}

/* A stream is over when its last datagram has arrived, not when it was sent. */
static void note_arrival(struct datagrams *d, struct krping_thread *thread, u64 got)
{
	if (d->got != got && !d->latency)
		krping_stats_until(&thread->stats, ktime_get_ns());
}

static int listen_to_the_end(struct datagrams *d, struct krping_thread *thread)
{
	struct krping_worker *w = &thread->worker;
	int err = 0;

	if (!d->drives && !d->latency)
		krping_thread_start(thread);
	while (!err && !krping_threads_settled(d->group)) {
		u64 got = d->got;

		err = krping_wait_until(w, d->got != got || owes_answer(d) ||
					krping_threads_settled(d->group), 0, jiffies + w->timeout);
		note_arrival(d, thread, got);
		if (!err)
			err = answer(d);
	}
	if (err == -ETIME)
		return all_lost(d, w, -ETIMEDOUT);
	while (!err && !d->latency && d->got < d->expected - d->first_expected) {
		u64 got = d->got;

		err = krping_wait_until(w, d->got != got, 0, krping_in_ms(SILENCE_MS));
		note_arrival(d, thread, got);
	}
	return err == -ETIME ? 0 : err;
}

static int datagram_loop(struct krping_thread *thread)
{
	struct datagrams *d = thread->context;
	struct krping_worker *w = &thread->worker;
	int err = 0;

	d->first_sent = d->sent;
	d->echoes = 0;
	d->late_since = 0;
	d->loss_heard = 0;
	if (d->drives)
		err = d->broadcast ? drive_together(d, thread) : drive(d, thread);
	if (err)
		return err;
	krping_thread_driven(thread);
	if (d->answers)
		err = listen_to_the_end(d, thread);
	else
		err = krping_wait_as(w, krping_threads_settled(d->group), .what = "the end",
				     .flags = KRPING_WAIT_FOREVER);
	thread->answered = d->got;
	thread->answered_bytes = d->got * d->size;
	/* What is still to come of the warm-up is not the test's. */
	if (!thread->group->timed) {
		d->first_expected = d->expected;
		d->got = 0;
		d->loss_told = 0;
	}
	return err;
}

static int swap_counts(void *context)
{
	struct datagrams *d = context;

	return krping_exchange(d->s, &d->sent, &d->expected, 1, "the peer's count");
}

/* Only what has arrived counts. */
static void take_off(struct datagrams *d, u64 lost)
{
	struct krping_stats *stats = &d->s->stats;

	stats->iters -= min(lost, stats->iters);
	stats->bytes = stats->iters * d->size;
}

/* For a test that was cut short: those of this end's that are not known to have arrived. */
static u64 unconfirmed(struct datagrams *d)
{
	u64 sent = d->sent - d->first_sent;

	if (d->latency)
		return sent - d->echoes;
	if (!d->receiver)
		return 0;
	return d->sent - clamp(d->receiver->acked, d->first_sent, d->sent) +
	       min(d->loss_heard, sent);
}

static int judge_loss(struct datagrams *d, u64 lost, u64 sent)
{
	u32 max_loss = d->s->opts.max_loss;
	char percent[16];
	struct seq_buf text = krping_text(percent, sizeof(percent));

	if (!krping_given(max_loss) ||
	    lost <= mul_u64_u32_div(sent, max_loss, 100 * KRPING_ONE_PERCENT))
		return 0;
	krping_number_format(&text, KRPING_PERCENT, max_loss);
	return krping_fail(&d->s->worker, -EIO,
			   "%llu of %llu datagrams were lost, which is past max_loss=%s percent; %s",
			   lost, sent, percent,
			   d->paced || d->latency ? "check the link, or raise max_loss=" :
			   "release 1.0 cannot pace them: upgrade it, or give the newer end max_loss=");
}

/* A round trip's loss is seen by its sender, a stream's by its receiver. */
static int count_lost(struct datagrams *d)
{
	u64 ours = d->sent - d->first_sent, theirs = d->expected - d->first_expected;
	u64 of = d->latency ? ours : theirs, lost = of - (d->latency ? d->echoes : d->got), peers;
	struct krping_session *s = d->s;
	int err;

	if (!d->latency && d->got > of)
		return krping_fail(&s->worker, -EBADMSG,
				   "%llu datagrams came, of %llu that were sent", d->got, of);
	s->stats.has_sent = true;
	s->stats.sent = s->stats.iters;
	s->stats.has_lost = true;
	s->stats.lost = lost;
	take_off(d, lost);
	err = krping_exchange(s, &lost, &peers, 1, "the peer's losses");
	if (err)
		return err;
	s->stats.lost += peers;
	take_off(d, peers);
	if (s->opts.validate && krping_pool_check_guards(&s->worker, &d->in, "a datagram", of))
		return krping_error(&s->worker);
	if ((of && lost == of) || (peers && peers == ours + theirs - of))
		return all_lost(d, &s->worker, -EIO);
	err = judge_loss(d, lost, of);
	if (err)
		return err;
	return judge_loss(d, peers, ours + theirs - of);
}

static int find_stream(struct datagrams *d)
{
	struct krping_session *s = d->s;
	const struct krping_opts *opts = &s->opts;
	struct krping_stream mine = {
		.qpn	= d->conn->qp->qp_num,
		/* The two ends' tags differ, since their queue pairs' numbers may not. */
		.key	= (krping_mix(opts->seed, s->client) & ~BIT_ULL(24)) | (u64)s->client << 24,
		.size	= d->size,
		.terms	= krping_mix(krping_mix(opts->count, opts->duration),
				     jhash(opts->mcast, strlen(opts->mcast), opts->validate)),
	};

	d->mine = mine;
	if (!s->client && s->run->opts.barrier && perf_fans_out(s->mode->data, opts)) {
		if (opts->warmup)
			return krping_fail(&s->worker, -EINVAL,
					   "one sender for several clients needs warmup=0");
		mine.qpn = KRPING_ANY_QPN;
		d->broadcast = krping_broadcast_join(s, &mine);
		if (!d->broadcast)
			return krping_error(&s->worker);
		d->mine = d->broadcast->stream;
		if (d->mine.size != mine.size || d->mine.terms != mine.terms)
			return krping_fail(&s->worker, -EINVAL,
					   "all clients of one sender must ask for the same group, size, count, duration and validate");
	}
	return 0;
}

/* Returns the peer's queue pair in *@qpn, which a stream that several share does not name. */
static int start_pacing(struct datagrams *d, u64 *qpn)
{
	struct krping_session *s = d->s;
	u64 own = d->conn->qp->qp_num;

	krping_pacer_init(&d->own_pacer);
	d->pacer = d->broadcast ? &d->broadcast->pacer : &d->own_pacer;
	d->paced = !d->latency && (s->ctl->conn->cm.greeting.features & KRPING_PACED_DATAGRAMS);
	*qpn = d->theirs.qpn;
	if (!d->paced)
		return 0;
	/* With duplex the receives also take acknowledgments, and a group's copy of our own. */
	d->window = clamp(s->opts.rxdepth / (s->opts.duplex ? 4 : 2), 1U, WINDOW_MOST);
	if (d->drives) {
		d->receiver = krping_receiver_add(&s->worker, d->pacer, d->window);
		if (!d->receiver)
			return krping_error(&s->worker);
	}
	return krping_exchange(s, &own, qpn, 1, "the queue pair for acknowledgments");
}

static int setup(struct datagrams *d)
{
	struct krping_session *s = d->s;
	const struct krping_opts *opts = &s->opts;
	struct krping_shape shape = {
		.send = opts->txdepth, .recv = opts->rxdepth, .send_sge = 1, .recv_sge = 1
	};
	struct krping_worker *w = &s->worker;
	u64 qpn;
	int err;
	u32 i;

	d->wrs = krping_alloc(w, array_size(d->batch, sizeof(*d->wrs)));
	d->sges = krping_alloc(w, array_size(d->batch, sizeof(*d->sges)));
	d->conn = krping_ud_open(s, &shape);
	if (!d->conn)
		return krping_error(w);
	d->conn->rq.on_done = on_recv;
	d->conn->rq.context = d;
	err = krping_pool_create(&d->out, s, NULL, opts->validate ? shape.send : 1, d->size, 0,
				 false);
	if (!err)
		err = krping_pool_create(&d->in, s, NULL, opts->validate ? shape.recv : 1,
					 KRPING_GRH_BYTES + d->size, IB_ACCESS_LOCAL_WRITE, false);
	for (i = 0; i < shape.recv && !err; i++)
		err = post_recv(d, i);
	if (!err)
		err = find_stream(d);
	if (!err)
		err = krping_exchange(s, (u64 *)&d->mine, (u64 *)&d->theirs,
				      sizeof(d->mine) / sizeof(u64), "the peer's queue pair");
	if (!err)
		err = start_pacing(d, &qpn);
	if (!err)
		err = krping_ud_peer(s, qpn, &d->peer);
	d->to = d->peer;
	if (!err && *opts->mcast)
		err = krping_ud_join(s, opts->mcast, d->answers ? d->conn : NULL, &d->to);
	return err;
}

int perf_run_datagrams(struct krping_session *s)
{
	const struct perf_test *test = s->mode->data;
	struct krping_threads *group = krping_threads_create(s, 1, test->latency);
	struct datagrams *d = krping_alloc(&s->worker, sizeof(*d));
	struct krping_phase_ops ops = {
		.thread = datagram_loop, .settle = swap_counts, .context = d
	};
	const struct krping_opts *opts = &s->opts;
	int err;

	if (!d)
		return krping_error(&s->worker);
	d->s = s;
	d->group = group;
	d->latency = test->latency;
	d->drives = opts->duplex || s->client != opts->reverse;
	d->answers = opts->duplex || s->client == opts->reverse;
	d->size = krping_size(opts);
	d->batch = test->latency ? 1 : opts->batch;
	if (setup(d))
		return krping_error(&s->worker);
	group->threads->cq = d->conn->cq;
	group->threads->context = d;
	/* Each end has a limit of its own, and a server leaves the default to its client. */
	if (s->client || !(s->ctl->conn->cm.greeting.features & KRPING_PACED_DATAGRAMS))
		krping_default(&s->opts.max_loss, DEFAULT_MAX_LOSS);
	err = krping_threads_run(group, &ops);
	if (!err)
		return count_lost(d);
	if (s->stats.valid)
		take_off(d, unconfirmed(d));
	return err;
}
