// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * test=fr: register and invalidate at full queue depth, with random lengths and offsets.
 * With validate the server READs each range, and WRITEs it back with every bit flipped.
 */
#include "core/fabric/slice.h"
#include "core/task/resource.h"
#include "modes/common/threads.h"
#include "modes/modes.h"

#define DEFAULT_DEPTH	128
#define OFFSETS		SZ_4K
#define GUARD		0xa7
/* Each message has a cache line of its own. */
#define MSG_STRIDE	256

struct fr_key {
	struct krping_buf *buf;
	struct krping_mr *mr;
};

struct fr {
	struct krping_session *s;
	struct krping_conn *conn;
	struct krping_buf *msgs;	/* for each key, a receive and a send */
	struct fr_key *keys;		/* the server has one */
	u32 window;			/* registrations in flight */
	u64 begun, used, ended;
};

/* The bytes of registration number n. Both ends work them out from the seed. */
struct fr_range {
	struct krping_pattern pattern;
	u32 offset, len;
};

static int fr_check(const struct krping_mode *mode, struct krping_opts *opts, struct seq_buf *why)
{
	return krping_timed_check(opts, false, why);
}

static int fr_tune(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		   struct seq_buf *why)
{
	u32 depth = opts->validate ? clamp(SZ_16M / krping_size(opts), 3U, 3U * DEFAULT_DEPTH / 4) :
				     DEFAULT_DEPTH;
	int err;

	krping_timed_defaults(opts, 0);
	krping_default(&opts->txdepth, min(depth, limits[KRPING_LIMIT_DEPTH] - 1));
	err = krping_needs_fast_reg(limits, why);
	if (!err)
		err = krping_needs(limits[KRPING_LIMIT_LOCAL_INV], "LOCAL_INV", why);
	if (err)
		return err;
	return krping_within("size", krping_size(opts), limits[KRPING_LIMIT_MR_BYTES], why);
}

static struct fr_range range_of(const struct fr *fr, u64 n)
{
	const struct krping_session *s = fr->s;
	u64 random = krping_mix(s->opts.seed, n);
	u32 len = 1 + (u32)random % krping_size(&s->opts);
	u32 offsets = min_t(u32, s->limits[KRPING_LIMIT_MR_BYTES] - len + 1, OFFSETS);

	return (struct fr_range){ krping_noise(random), PAGE_SIZE + (u32)(random >> 32) % offsets,
				  len };
}

static u32 slot_of(const struct fr *fr, u64 n)
{
	return do_div(n, fr->window);
}

static size_t msg_at(u32 slot, bool send)
{
	return (2 * slot + send) * MSG_STRIDE;
}

static struct ib_sge msg_sge(const struct fr *fr, u32 slot, bool send)
{
	return krping_buf_sge(fr->msgs, fr->s->pd, msg_at(slot, send),
			      sizeof(struct krping_advert));
}

static int post_recv(struct fr *fr, u32 slot)
{
	struct ib_sge sge = msg_sge(fr, slot, false);

	return krping_post_recv(fr->conn, &fr->conn->rq, slot, &sge, 1);
}

static void fill(struct krping_buf *buf, const struct fr_range *range, bool flip)
{
	struct krping_slice slice = { buf, range->offset, range->len, GUARD };

	krping_slice_set_guards(&slice);
	krping_slice_fill(&slice, slice.len, krping_flip(range->pattern, flip));
}

static int check(struct fr *fr, struct krping_buf *buf, const struct fr_range *range,
		 const char *name)
{
	struct krping_slice slice = { buf, range->offset, range->len, GUARD };

	return krping_slice_check(fr->conn->cq->owner, &slice, slice.len, range->pattern, name,
				  fr->used);
}

/* A cookie is the number of registrations that have been invalidated with its request. */
static void on_send(struct krping_queue *sq, u64 cookie, const struct ib_wc *wc)
{
	struct fr *fr = sq->context;

	fr->ended = max(fr->ended, cookie);
}

static struct ib_send_wr *invalidation(struct fr *fr)
{
	struct ib_send_wr *wr = krping_mr_unbind(fr->keys[slot_of(fr, fr->used)].mr);

	wr->wr_id = ++fr->used;
	wr->send_flags = IB_SEND_SIGNALED;
	return wr;
}

static int begin_one(struct fr *fr, struct krping_thread *thread)
{
	u32 slot = slot_of(fr, fr->begun);
	struct fr_range range = range_of(fr, fr->begun++);
	struct ib_sge sge = msg_sge(fr, slot, true);
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 }, *reg;
	struct fr_key *key = &fr->keys[slot];
	bool validate = fr->s->opts.validate;
	struct krping_advert advert;

	/* Nobody uses the keys without validate, so nobody is given rights. */
	reg = krping_mr_bind(&thread->worker, key->mr, key->buf, range.offset, range.len,
			     IB_ACCESS_LOCAL_WRITE |
			     (validate ? IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE : 0));
	if (!reg)
		return krping_error(&thread->worker);
	reg->next = validate ? &send : invalidation(fr);
	if (validate) {
		fill(key->buf, &range, false);
		advert = krping_advert(key->mr->ib->iova, key->mr->ib->rkey, range.len);
		krping_buf_write(fr->msgs, msg_at(slot, true), &advert, sizeof(advert));
		krping_count(fr->s, KRPING_SENDS, sizeof(advert), 1);
	}
	return krping_post(fr->conn, reg);
}

static bool message_came(const struct fr *fr)
{
	return fr->conn->rq.done != (u32)fr->used;
}

/* The server has used the oldest registration. */
static int end_one(struct fr *fr)
{
	struct fr_range range = range_of(fr, fr->used);
	u32 slot = slot_of(fr, fr->used);
	int err;

	range.pattern.inverted = true;
	krping_count(fr->s, KRPING_RECVS, sizeof(struct krping_advert), 1);
	err = check(fr, fr->keys[slot].buf, &range, "the data that the server wrote");
	if (!err)
		err = post_recv(fr, slot);
	if (err)
		return err;
	return krping_post(fr->conn, invalidation(fr));
}

/* Count the registrations from number *@counted on that have ended. */
static void count_ended(struct fr *fr, struct krping_meter *meter, u64 *counted, u64 now)
{
	for (; *counted < fr->ended; ++*counted) {
		if (meter->period)
			krping_hist_add(meter->hists, krping_meter_late(meter, meter->over, now));
		krping_meter_add(meter, 0, 1, range_of(fr, *counted).len, now);
	}
}

static bool has_news(const struct fr *fr, u64 counted)
{
	return counted < fr->ended || (fr->s->opts.validate && message_came(fr));
}

static int register_loop(struct krping_thread *thread)
{
	static const char what[] = "a registration to be used and invalidated";
	struct krping_meter *meter = thread->meter;
	struct fr *fr = thread->context;
	u64 counted = fr->begun, now = krping_meter_start(meter);
	bool more = true;
	int err = 0;

	while (!err && (more || fr->ended < fr->begun)) {
		bool room = more && fr->begun - fr->ended < fr->window;

		if (fr->s->opts.validate && message_came(fr)) {
			err = end_one(fr);
		} else if (!room) {
			err = krping_wait(&thread->worker, has_news(fr, counted), what);
		} else if (meter->period && now < krping_meter_next(meter)) {
			err = krping_meter_wait(meter, has_news(fr, counted),
						krping_meter_next(meter), what);
		} else {
			err = begin_one(fr, thread);
			meter->begun++;
		}
		now = ktime_get_ns();
		count_ended(fr, meter, &counted, now);
		more = !krping_stop_at(&meter->stop, meter->begun, now) &&
		       !(meter->period && krping_meter_over(meter, now));
	}
	krping_meter_stop(meter, now);
	return err;
}

static int move_range(struct fr *fr, enum ib_wr_opcode opcode, const struct fr_range *range,
		      const struct krping_advert *advert)
{
	struct ib_mr *mr = fr->keys->mr->ib;
	struct ib_sge sge = { mr->iova, range->len, mr->lkey };
	struct ib_rdma_wr wr = {
		.wr		= { .opcode = opcode, .sg_list = &sge, .num_sge = 1 },
		.remote_addr	= be64_to_cpu(advert->addr),
		.rkey		= be32_to_cpu(advert->rkey),
	};
	bool read = opcode == IB_WR_RDMA_READ;

	krping_count(fr->s, read ? KRPING_READS : KRPING_WRITES, range->len, 1);
	return krping_post_wait(fr->conn, &wr.wr, "a transfer with the client's new key");
}

static int use_one(struct fr *fr)
{
	struct fr_range range = range_of(fr, fr->used);
	u32 slot = slot_of(fr, fr->used);
	struct ib_sge sge = msg_sge(fr, slot, true);
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 };
	struct krping_buf *buf = fr->keys->buf;
	struct krping_advert advert;
	int err;

	krping_buf_read(fr->msgs, msg_at(slot, false), &advert, sizeof(advert));
	range.offset = PAGE_SIZE;
	fill(buf, &range, true);
	err = move_range(fr, IB_WR_RDMA_READ, &range, &advert);
	if (!err)
		err = check(fr, buf, &range, "the data that the server read");
	if (err)
		return err;
	fill(buf, &range, true);
	fr->used++;
	err = move_range(fr, IB_WR_RDMA_WRITE, &range, &advert);
	if (!err)
		err = post_recv(fr, slot);
	if (err)
		return err;
	return krping_post(fr->conn, &send);
}

/* The client has been driven only when every key has come back. */
static int use_loop(struct krping_thread *thread)
{
	struct fr *fr = thread->context;
	int err = 0;

	krping_thread_driven(thread);
	while (fr->s->opts.validate && !err && !krping_threads_settled(thread->group)) {
		err = krping_wait(&thread->worker, message_came(fr) ||
				  krping_threads_settled(thread->group),
				  "the client's next key");
		if (!err && message_came(fr))
			err = use_one(fr);
	}
	return err;
}

static int alloc_keys(struct fr *fr)
{
	struct krping_session *s = fr->s;
	u32 span = min_t(u32, krping_size(&s->opts) + OFFSETS, s->limits[KRPING_LIMIT_MR_BYTES]);
	u32 n = s->client ? fr->window : 1, i;
	size_t size = PAGE_SIZE + span + KRPING_GUARD_BYTES;
	struct krping_worker *w = &s->worker;

	if (krping_check_memory(w, (u64)size * (s->opts.validate ? n : 1)))
		return krping_error(w);
	fr->keys = krping_alloc(w, n * sizeof(*fr->keys));
	fr->msgs = krping_buf_alloc(w, s->path.ib, msg_at(fr->window, false), KRPING_SCATTERED);
	for (i = 0; i < n && !krping_error(w); i++) {
		fr->keys[i].buf = i && !s->opts.validate ? fr->keys->buf :
				  krping_buf_alloc(w, s->path.ib, size, KRPING_SCATTERED);
		fr->keys[i].mr = krping_mr_alloc(w, s->pd, span);
	}
	return krping_error(w);
}

static int fr_setup(struct fr *fr)
{
	struct krping_session *s = fr->s;
	struct krping_plan plan = {
		.shape = { .send = s->opts.txdepth, .recv = fr->window, .send_sge = 1,
			   .recv_sge = 1 },
	};
	struct ib_send_wr *reg;
	int err;
	u32 i;

	fr->conn = krping_connect(s, &plan);
	err = alloc_keys(fr);
	for (i = 0; s->opts.validate && i < fr->window && !err; i++)
		err = post_recv(fr, i);
	if (err || s->client)
		return err;
	reg = krping_mr_bind(&s->worker, fr->keys->mr, fr->keys->buf, PAGE_SIZE,
			     krping_size(&s->opts),
			     krping_read_sink_access(s->path.ib, s->path.port));
	if (!reg)
		return krping_error(&s->worker);
	return krping_post_wait(fr->conn, reg, "a buffer to be registered");
}

static int fr_run(struct krping_session *s)
{
	struct krping_load load = {
		.meters = 1, .drivers = s->client, .op_bytes = (krping_size(&s->opts) + 1) / 2,
		.samples = s->client && krping_paced(&s->opts),
	};
	struct krping_threads *group = krping_threads_create(s, &load, KRPING_STREAMING);
	struct fr *fr = krping_alloc(&s->worker, sizeof(*fr));
	struct krping_phase_ops ops = { .thread = s->client ? register_loop : use_loop };

	if (!fr)
		return krping_error(&s->worker);
	fr->s = s;
	/* A registration and its invalidation, and with validate the key's message. */
	fr->window = max(s->opts.txdepth / (s->opts.validate ? 3 : 2), 1U);
	if (fr_setup(fr))
		return krping_error(&s->worker);
	fr->conn->sq.on_done = on_send;
	fr->conn->sq.context = fr;
	group->threads->cq = fr->conn->cq;
	group->threads->context = fr;
	return krping_threads_run(group, &ops);
}

const struct krping_mode krping_fr = {
	.name		= "fr",
	.options	= "size warmup txdepth " KRPING_TIMED_OPTIONS,
	.invalidates	= true,
	.size		= 64,
	.check		= fr_check,
	.tune		= fr_tune,
	.client		= fr_run,
	.server		= fr_run,
};
