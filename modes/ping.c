// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The krping loop. The client advertises its source, and the server READs it and says
 * go ahead; the client advertises its sink, and the server WRITEs the data back and
 * says go ahead. A payload that one registration cannot cover goes piece by piece.
 */
#include "core/session/barrier.h"
#include "core/session/report.h"
#include "modes/common/measure.h"
#include "modes/common/payload.h"
#include "modes/modes.h"

#define DEFAULT_DEPTH	64
#define SIGNAL_EVERY	16
#define ACCEPT_MS	50
/* The two messages do not share a cache line: the device writes one, and we the other. */
#define RECV_AT		0
#define SEND_AT		(PAGE_SIZE / 2)

struct ping {
	struct krping_session *s;
	struct krping_conn *conn;
	struct krping_buf *msgs;
	struct krping_payload *source, *sink;	/* at the server, the same pieces */
	u32 size, piece, pieces;
	u64 n;					/* pings finished */
	struct krping_pattern pattern;
	struct krping_chain chain;
	struct ib_send_wr send;
	struct ib_sge send_sge;
	u32 messages;
	struct krping_measurement *measurement;
	struct krping_meter *meter;
	bool ramp;
	struct ib_rdma_wr rdma;
	struct krping_advert advert;		/* the server's copy of the latest */
};

static int ping_check(const struct krping_mode *mode, struct krping_opts *opts, struct seq_buf *why)
{
	return krping_timed_check(opts, true, why);
}

static int ping_tune(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		     struct seq_buf *why)
{
	if (krping_given(opts->latency_target_ns))
		krping_timed_duration(opts);
	if (!krping_given(opts->count))
		opts->count = 0;
	krping_default(&opts->txdepth, min_t(u32, DEFAULT_DEPTH, limits[KRPING_LIMIT_DEPTH] - 1));
	return krping_payload_tune(opts, limits, why);
}

static int post_recv(struct krping_session *s, struct krping_conn *conn, void *arg)
{
	struct ping *p = arg;
	struct ib_sge sge = krping_buf_sge(p->msgs, s->pd, RECV_AT, sizeof(struct krping_advert));

	return krping_post_recv(conn, &conn->rq, 0, &sge, 1);
}

static struct ping *ping_open(struct krping_session *s)
{
	struct krping_plan plan = {
		.shape = { .send = s->opts.txdepth, .recv = 1, .send_sge = 1, .recv_sge = 1 },
		.prepare = s->client ? NULL : post_recv,
	};
	struct krping_load load = {
		.meters = 1, .drivers = s->client, .op_bytes = krping_size(&s->opts),
		.samples = s->client, .one_by_one = true,
	};
	struct krping_measurement *m = krping_measurement_create(s, &load);
	struct ping *p = krping_alloc(&s->worker, sizeof(*p));

	if (!p)
		return NULL;
	p->s = s;
	p->measurement = m;
	p->meter = m->meters;
	p->meter->w = &s->worker;
	p->ramp = krping_peer_has(s, KRPING_RAMPS);
	p->msgs = krping_buf_alloc(&s->worker, s->path.ib, PAGE_SIZE, KRPING_CONTIGUOUS);
	if (!p->msgs)
		return NULL;
	p->send_sge = krping_buf_sge(p->msgs, s->pd, SEND_AT, sizeof(struct krping_advert));
	plan.arg = p;
	p->conn = krping_connect(s, &plan);
	return p->conn ? p : NULL;
}

static struct krping_payload *alloc_pieces(struct ping *p, unsigned int uses)
{
	struct krping_payload *pieces = krping_alloc(&p->s->worker, p->pieces * sizeof(*pieces));
	u32 i;

	for (i = 0; pieces && i < p->pieces; i++)
		if (krping_payload_init(&pieces[i], p->s, min(p->piece, p->size - i * p->piece),
					uses))
			return NULL;
	return pieces;
}

static int alloc_payload(struct ping *p, u32 size)
{
	struct krping_session *s = p->s;
	u64 cost;

	p->size = size;
	p->piece = min(size, krping_payload_most(&s->opts, s->limits));
	p->pieces = DIV_ROUND_UP(size, p->piece);
	cost = size + p->pieces * krping_payload_cost(0);
	if (krping_check_memory(&s->worker, s->client ? 2 * cost : cost))
		return krping_error(&s->worker);
	if (s->client) {
		p->source = alloc_pieces(p, KRPING_PEER_READS);
		p->sink = alloc_pieces(p, KRPING_PEER_WRITES);
	} else {
		p->sink = alloc_pieces(p, KRPING_OUR_SINK | KRPING_OUR_SOURCE);
		p->source = p->sink;
	}
	return krping_error(&s->worker);
}

static void begin_ping(struct ping *p)
{
	p->pattern = krping_ping_pattern(p->s->opts.seed, p->n, p->size, p->s->old_peer);
	p->pattern.ramp = p->ramp;
}

static struct krping_pattern pattern_of(const struct ping *p, u32 i)
{
	struct krping_pattern pattern = p->pattern;

	pattern.origin = (size_t)i * p->piece;
	return pattern;
}

static void prepare_piece(struct ping *p, struct krping_payload *payload, u32 i, bool poison)
{
	krping_payload_move(payload, krping_mix(p->pattern.key, payload->uses + ((u64)i << 8)));
	if (!poison || p->s->opts.validate || p->s->client)
		krping_slice_fill(&payload->slice, payload->slice.len,
				  krping_flip(pattern_of(p, i), poison));
}

static int check_piece(struct ping *p, struct krping_payload *payload, u32 i, const char *name)
{
	if (!p->s->opts.validate)
		return 0;
	return krping_slice_check(&p->s->worker, &payload->slice, payload->slice.len,
				  pattern_of(p, i), name, p->n);
}

static void log_payload(struct ping *p)
{
	size_t len = min_t(size_t, p->size, KRPING_PING_TEXT);
	struct krping_payload *payload = p->sink;
	char line[4 * KRPING_PING_TEXT + 1];
	struct seq_buf text = krping_text(line, sizeof(line));

	krping_text_escape(&text,
			   krping_buf_sync_to_read(payload->slice.buf, payload->slice.offset, len),
			   len);
	krping_log("%sping data (%uB max): |%s|", p->s->client ? "" : "server ", KRPING_PING_TEXT,
		   line);
}

static struct ib_send_wr *take_chain(struct ping *p)
{
	struct ib_send_wr *first = p->chain.first;

	p->chain.first = NULL;
	return first;
}

/*
 * Post the chain, ending in our 16-byte message. The peer's answer shows that all of it
 * has run, so few need a completion. It is not inline, as no storage protocol's is.
 */
static int post_message(struct ping *p, enum ib_wr_opcode opcode, unsigned int flags,
			u32 invalidate)
{
	p->send = (struct ib_send_wr) {
		.opcode			= opcode,
		.send_flags		= (p->messages++ % SIGNAL_EVERY ? 0 : IB_SEND_SIGNALED) |
					  flags,
		.sg_list		= &p->send_sge,
		.num_sge		= 1,
		.ex.invalidate_rkey	= invalidate,
	};
	krping_chain_add(&p->chain, &p->send);
	krping_count(p->s, KRPING_SENDS, sizeof(struct krping_advert), 1);
	return krping_post(p->conn, take_chain(p));
}

static bool exchanged(struct ping *p)
{
	return krping_idle(&p->conn->rq) && krping_answered(&p->conn->sq);
}

static int take_message(struct ping *p, const char *what)
{
	u32 len = p->conn->rq.slots[0].byte_len;

	if (len != sizeof(struct krping_advert))
		return krping_fail(&p->s->worker, -EPROTO, "%s has %u bytes instead of %zu", what,
				   len, sizeof(struct krping_advert));
	krping_count(p->s, KRPING_RECVS, len, 1);
	return 0;
}

/* An old server invalidates or not as its own command says. */
static int check_invalidation(struct ping *p, struct krping_payload *payload)
{
	const struct krping_slot *slot = &p->conn->rq.slots[0];
	struct krping_session *s = p->s;
	bool invalidated = slot->wc_flags & IB_WC_WITH_INVALIDATE;

	if (invalidated && slot->invalidated != payload->slice.rkey)
		return krping_fail(&s->worker, -EIO,
				   "the go-ahead invalidated key %#x, not the advertised %#x",
				   slot->invalidated, payload->slice.rkey);
	if (!s->old_peer && invalidated != s->opts.server_inv)
		return krping_fail(&s->worker, -EIO,
				   "the go-ahead's completion %s IB_WC_WITH_INVALIDATE",
				   invalidated ? "wrongly has" : "lacks");
	s->opts.server_inv = invalidated;
	if (invalidated)
		krping_payload_invalidated(payload);
	return 0;
}

/* Let the server at @payload, and wait until it says that it has finished. */
static int offer(struct ping *p, struct krping_payload *payload, const char *what)
{
	struct krping_session *s = p->s;
	struct krping_advert advert;
	int err = post_recv(s, p->conn, p);

	if (!err)
		err = krping_payload_open(payload, payload->uses, &p->chain);
	if (err)
		return err;
	advert = krping_advert(payload->sge.addr, payload->slice.rkey, payload->slice.len);
	krping_buf_write(p->msgs, SEND_AT, &advert, sizeof(advert));

	err = post_message(p, IB_WR_SEND, 0, 0);
	if (!err)
		err = krping_wait(&s->worker, exchanged(p), what);
	if (!err)
		err = take_message(p, "the go-ahead");
	if (!err)
		err = check_invalidation(p, payload);
	/* This goes out ahead of the next advertisement. */
	krping_payload_close(payload, &p->chain);
	return err;
}

static int ping_once(struct ping *p)
{
	int err = 0;
	u32 i;

	begin_ping(p);
	for (i = 0; i < p->pieces && !err; i++) {
		prepare_piece(p, &p->source[i], i, false);
		err = offer(p, &p->source[i], "the server's go-ahead after its READ");
		if (!err)
			err = check_piece(p, &p->source[i], i, "the client's source");
	}
	for (i = 0; i < p->pieces && !err; i++) {
		prepare_piece(p, &p->sink[i], i, true);
		err = offer(p, &p->sink[i], "the server's go-ahead after its WRITE");
		if (!err)
			err = check_piece(p, &p->sink[i], i, "the data that the server wrote back");
	}
	if (err)
		return err;
	if (p->s->opts.verbose)
		log_payload(p);
	p->n++;
	return 0;
}

static int send_pings(struct ping *p, u64 now)
{
	struct krping_meter *meter = p->meter;
	u64 before;
	int ret = 0;

	do {
		before = now;
		if (meter->period) {
			before = krping_meter_next(meter);
			ret = krping_meter_await_due(meter, &now);
		}
		if (!ret)
			ret = ping_once(p);
		if (ret)
			return min(ret, 0);
		now = ktime_get_ns();
		krping_meter_sample(meter, 0, p->size, now - before, now);
	} while (!krping_stop_at(&meter->stop, meter->over, now));
	return 0;
}

/* Copy the advertisement that has come, and be ready for the next. */
static int take_advert(struct ping *p)
{
	int err;

	krping_buf_read(p->msgs, RECV_AT, &p->advert, sizeof(p->advert));
	err = take_message(p, "the advertisement");
	if (err)
		return err;
	return post_recv(p->s, p->conn, p);
}

static int await_advert(struct ping *p, const char *what)
{
	int err = krping_wait(&p->s->worker, exchanged(p), what);

	if (err)
		return err;
	return take_advert(p);
}

/* Chain the transfer of piece @i. An old client advertises all the pieces at once. */
static int add_transfer(struct ping *p, u32 i, enum ib_wr_opcode opcode)
{
	bool write = opcode == IB_WR_RDMA_WRITE;
	struct krping_payload *payload = &p->sink[i];
	u64 skip = p->s->old_peer ? (u64)i * p->piece : 0;
	u32 len = be32_to_cpu(p->advert.len);
	int err;

	if (p->s->old_peer ? len < p->size : len != payload->slice.len)
		return krping_fail(&p->s->worker, -EPROTO, "the client advertised %u bytes, not %u",
				   len, p->s->old_peer ? p->size : payload->slice.len);
	err = krping_payload_open(payload, write ? KRPING_OUR_SOURCE : KRPING_OUR_SINK, &p->chain);
	p->rdma = (struct ib_rdma_wr) {
		.wr		= { .opcode = opcode, .sg_list = &payload->sge, .num_sge = 1 },
		.remote_addr	= be64_to_cpu(p->advert.addr) + skip,
		.rkey		= be32_to_cpu(p->advert.rkey),
	};
	p->rdma.wr.ex.invalidate_rkey = payload->sge.lkey;
	krping_chain_add(&p->chain, &p->rdma.wr);
	krping_count(p->s, write ? KRPING_WRITES : KRPING_READS, payload->slice.len, 1);
	return err;
}

static int go_ahead(struct ping *p, unsigned int flags)
{
	if (p->s->opts.server_inv)
		return post_message(p, IB_WR_SEND_WITH_INV, flags, be32_to_cpu(p->advert.rkey));
	return post_message(p, IB_WR_SEND, flags, 0);
}

/* The fence holds the go-ahead until the READ is over, so one post takes both. */
static int read_piece(struct ping *p, u32 i)
{
	bool invalidate = p->s->opts.read_inv, last = i + 1 == p->pieces;
	struct krping_payload *payload = &p->sink[i];
	int err;

	prepare_piece(p, payload, i, true);
	err = add_transfer(p, i, invalidate ? IB_WR_RDMA_READ_WITH_INV : IB_WR_RDMA_READ);
	if (!err && p->s->old_peer)
		err = krping_post_wait(p->conn, take_chain(p), "the READ of the client's source");
	if (invalidate)
		krping_payload_invalidated(payload);
	if (!err && (last || !p->s->old_peer)) {
		err = go_ahead(p, p->s->old_peer ? 0 : IB_SEND_FENCE | IB_SEND_SIGNALED);
		if (!err)
			err = await_advert(p, last ? "the advertisement of the client's sink" :
						     "the next piece of the client's source");
	}
	if (err)
		return err;
	return check_piece(p, payload, i, "the data that the server read");
}

/*
 * The go-ahead follows the WRITE on the wire, so one post takes both. But an old client
 * may disconnect on seeing it, and a flush must not be mistaken for a finished WRITE.
 */
static int write_piece(struct ping *p, u32 i)
{
	int err = 0;

	if (i && !p->s->old_peer) {
		err = go_ahead(p, 0);
		if (!err)
			err = await_advert(p, "the next piece of the client's sink");
	}
	if (!err)
		err = add_transfer(p, i, IB_WR_RDMA_WRITE);
	if (!err && p->s->old_peer)
		err = krping_post_wait(p->conn, take_chain(p), "the WRITE to the client's sink");
	return err;
}

static int serve_once(struct ping *p)
{
	int err = 0;
	u32 i;

	begin_ping(p);
	for (i = 0; i < p->pieces && !err; i++)
		err = read_piece(p, i);
	if (!err && p->s->opts.verbose)
		log_payload(p);
	for (i = 0; i < p->pieces && !err; i++)
		err = write_piece(p, i);
	if (err)
		return err;
	if (p->s->old_peer)
		krping_conn_expect(p->conn, KRPING_MAY_CLOSE);
	p->n++;
	krping_meter_add(p->meter, 0, 1, p->size, ktime_get_ns());
	/* Its completion says that the WRITEs are over, and so that their keys may end. */
	return go_ahead(p, p->s->old_peer ? 0 : IB_SEND_SIGNALED);
}

/* An old client's advertisement is all that tells us the size. */
static int fit_old_client(struct ping *p, struct krping_scope scope)
{
	u32 size = be32_to_cpu(p->advert.len);
	struct krping_session *s = p->s;

	krping_conn_expect(p->conn, KRPING_STAYS_UP);
	if (!size || size > min_t(u32, KRPING_MAX_SIZE, s->limits[KRPING_LIMIT_MSG_BYTES]))
		return krping_fail(&s->worker, -EPROTO, "the client advertised %u bytes, %s", size,
				   "which no message on this device can have");
	if (size == p->size)
		return 0;
	krping_release(&s->worker, scope);
	krping_set_size(&s->opts, size);
	return alloc_payload(p, size);
}

/* An old client ends by disconnecting between two pings; ours says so. */
static bool client_finished(struct ping *p)
{
	if (krping_idle(&p->conn->rq))
		return false;
	if (p->s->old_peer)
		return p->conn->expect == KRPING_MAY_CLOSE && krping_conn_broken(p->conn);
	return krping_ctl_pending(p->s);
}

/* The break may have overtaken a last message, or the failed receive that caused it. */
static int await_last_receive(struct ping *p)
{
	krping_conn_flush(p->conn);
	krping_wait(&p->s->worker, krping_retired(&p->conn->rq), "the last receive to be flushed");
	return krping_error(&p->s->worker);
}

static int serve_pings(struct ping *p)
{
	struct krping_session *s = p->s;
	struct krping_scope scope = krping_scope(&s->worker);
	int err;

	do {
		err = krping_wait(&s->worker, exchanged(p) || client_finished(p) ||
				  (krping_idle(&p->conn->rq) && krping_conn_broken(p->conn)),
				  "the advertisement of the client's source");
		if (!err && s->old_peer && client_finished(p))
			err = await_last_receive(p);
		if (!err && krping_conn_violated(p->conn))
			err = krping_conn_blame(p->conn, "the client's next ping");
		if (err || client_finished(p))
			return err;
		err = take_advert(p);
		if (!err && s->old_peer)
			err = fit_old_client(p, scope);
		if (!err)
			err = serve_once(p);
	} while (!err);
	return err;
}

static int run_pings(void *context)
{
	struct ping *p = context;
	int err = krping_start_barrier(p->s);
	u64 now;

	if (err)
		return err;
	krping_measurement_start(p->measurement);
	krping_meter_enter(p->meter);
	now = krping_meter_start(p->meter);
	err = p->s->client ? send_pings(p, now) : serve_pings(p);
	krping_meter_stop(p->meter, ktime_get_ns());
	krping_meter_leave(p->meter);
	if (err)
		return err;
	return krping_measurement_linger(p->measurement);
}

static int compare_counts(void *context, int err)
{
	struct ping *p = context;

	if (err || p->s->old_peer)
		return err;
	err = krping_wait(&p->s->worker, krping_answered(&p->conn->sq),
			  "the last message to complete");
	if (err)
		return err;
	return krping_same_count(p->s, p->n, "pings");
}

static const struct krping_timed_ops timed = { run_pings, compare_counts };

static int ping_client(struct krping_session *s)
{
	u32 size = krping_size(&s->opts), most = krping_payload_most(&s->opts, s->limits);
	struct ping *p;

	if (s->old_peer && size > most)
		return krping_fail(&s->worker, -EINVAL,
				   "an old server needs the payload under one key; use size=%u or less",
				   most);
	p = ping_open(s);
	if (!p || alloc_payload(p, size))
		return krping_error(&s->worker);
	/* These are an old server's own business: the record names only what was seen. */
	if (s->old_peer) {
		s->opts.read_inv = false;
		s->opts.reads = 1;
	}
	/* An old server sees all the sizes of a sweep as one run. */
	p->n = s->old_peer ? p->conn->rq.done / 2 : 0;
	/* An old server cannot say when its accept is over: see krping_cm_accept(). */
	if (s->old_peer && !p->n && krping_conn_iwarp(p->conn))
		krping_wait_until(&s->worker, false, 0, krping_in_ms(ACCEPT_MS));
	return krping_measure(p->measurement, &timed, p);
}

static int ping_server(struct krping_session *s)
{
	struct krping_worker *w = &s->worker;
	struct ping *p;
	int err = 0;

	if (s->opts.read_inv && !rdma_cap_read_inv(s->path.ib, s->path.port))
		return krping_fail(w, -EOPNOTSUPP,
				   "read_inv: the transport of %s has no READ_WITH_INV",
				   s->path.dev.name);
	p = ping_open(s);
	if (!p)
		return krping_error(w);
	if (s->old_peer)
		krping_set_size(&s->opts, 0);
	else
		err = alloc_payload(p, krping_size(&s->opts));
	if (err)
		return err;
	return krping_measure(p->measurement, &timed, p);
}

const struct krping_mode krping_ping = {
	.name		= "ping",
	.options	= KRPING_PAYLOAD_OPTIONS
			  " size verbose txdepth " KRPING_TIMED_OPTIONS,
	.old_peer	= true,
	.invalidates	= true,
	.size		= 64,
	.check		= ping_check,
	.tune		= ping_tune,
	.client		= ping_client,
	.server		= ping_server,
};
