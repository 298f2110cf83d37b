// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The datagram tests off the clock: agreeing on the streams, and counting what was lost. */
#include <linux/jhash.h>

#include "lib/number.h"
#include "modes/perf/datagram.h"

/* Enough for a card's round trip, and less than a soft device's backlog of packets. */
#define WINDOW_MOST	512U
#define DEFAULT_MAX_LOSS	KRPING_ONE_PERCENT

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
		return perf_ud_all_lost(d, &s->worker, -EIO);
	err = judge_loss(d, lost, of);
	if (err)
		return err;
	return judge_loss(d, peers, ours + theirs - of);
}

/* The ends tell each other what they have sent, and then take off what was lost. */
static int conclude(void *context, int err)
{
	struct datagrams *d = context;
	struct krping_stats *stats = &d->s->stats;

	stats->iters = d->sent - d->first_sent;
	stats->bytes = stats->iters * d->size;
	err = krping_threads_conclude(d->group, err);
	if (!err)
		err = count_lost(d);
	else if (stats->valid)
		take_off(d, unconfirmed(d));
	perf_ud_end_phase(d);
	return err;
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
		.terms	= krping_mix(krping_mix(opts->count + opts->rate.v[0], opts->duration),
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
					   "all clients of one sender must ask for the same group, size, count, duration, rate and validate");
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
	d->paced = !d->latency && krping_peer_has(s, KRPING_PACED_DATAGRAMS);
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
	d->conn->rq.on_done = perf_ud_on_recv;
	d->conn->rq.context = d;
	err = krping_pool_create(&d->out, s, NULL, opts->validate ? shape.send : 1, d->size, 0,
				 false);
	if (!err)
		err = krping_pool_create(&d->in, s, NULL, opts->validate ? shape.recv : 1,
					 KRPING_GRH_BYTES + d->size, IB_ACCESS_LOCAL_WRITE, false);
	for (i = 0; i < shape.recv && !err; i++)
		err = perf_ud_post_recv(d, i);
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
	const struct krping_opts *opts = &s->opts;
	bool drives = opts->duplex || s->client != opts->reverse;
	/* The receiver of a stream keeps its sender's schedule, to tell a pause from a stall. */
	struct krping_load load = {
		.meters = 1, .drivers = drives || !test->latency, .op_bytes = krping_size(opts),
		.samples = test->latency, .counts_arrivals = !test->latency,
		.one_by_one = test->latency,
	};
	struct krping_threads *group = krping_threads_create(s, &load, test->latency ?
							     KRPING_PROMPT : KRPING_STREAMING);
	struct datagrams *d = krping_alloc(&s->worker, sizeof(*d));
	struct krping_phase_ops ops = {
		.thread = perf_ud_loop, .settle = swap_counts, .conclude = conclude, .context = d
	};

	if (!d)
		return krping_error(&s->worker);
	d->s = s;
	d->group = group;
	d->latency = test->latency;
	d->drives = drives;
	d->answers = opts->duplex || s->client == opts->reverse;
	d->size = krping_size(opts);
	d->batch = test->latency ? 1 : opts->batch;
	if (setup(d))
		return krping_error(&s->worker);
	group->threads->cq = d->conn->cq;
	group->threads->context = d;
	/* Each end has a limit of its own, and a server leaves the default to its client. */
	if (s->client || !krping_peer_has(s, KRPING_PACED_DATAGRAMS))
		krping_default(&s->opts.max_loss, DEFAULT_MAX_LOSS);
	return krping_threads_run(group, &ops);
}
