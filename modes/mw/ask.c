// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The client's requests to the windows' owner. */
#include "modes/mw/mw.h"

static int hear(void *trial)
{
	struct mw_trial *t = trial;
	/* The owner has a time-out of its own, and either replies or ends the session. */
	int err = krping_recv_words(t->s, KRPING_MSG_TEST, (u64 *)&t->reply, KRPING_MW_REPLY_WORDS,
				    KRPING_WAIT_FOREVER, "the owner's reply");

	t->asked = err;
	return err;
}

static int tell(struct mw_trial *t, struct krping_mw_request *request)
{
	int err = krping_error(t->w);

	/* A case that failed while it waited has left its reply behind. */
	if (!err && t->asked)
		err = hear(t);
	request->kind = t->kind;
	if (!err)
		err = krping_send_words(t->s, KRPING_MSG_TEST, (u64 *)request,
					KRPING_MW_REQUEST_WORDS);
	t->asked |= !err;
	return err;
}

/* End the case if the owner could not even try. */
static int check_able(struct mw_trial *t)
{
	if (t->reply.status == KRPING_MW_NO_MEMORY)
		return krping_fail(t->w, -ENOMEM, "the server has no memory for the case");
	if (t->reply.status == KRPING_MW_UNSUPPORTED)
		return krping_fail(t->w, -EOPNOTSUPP,
				   "the device, or the peer's, has no LOCAL_INV");
	return 0;
}

/* The reply is in @t->reply, whatever its status. */
int mw_ask(struct mw_trial *t, struct krping_mw_request *request)
{
	int err = tell(t, request);

	if (!err)
		err = hear(t);
	return err ? err : check_able(t);
}

int mw_settle(void *trial, struct krping_watch *watch)
{
	struct mw_trial *t = trial;
	int err = tell(t, &(struct krping_mw_request){ .op = KRPING_MW_SETTLE });

	t->asked = false;
	return err ? err : krping_watch_hear(watch);
}

/* Fail unless the owner's last reply, to the request to do @what, has @status. */
int mw_expect(struct mw_trial *t, enum krping_mw_status status, const char *what)
{
	static const char * const outcomes[] = {
		[KRPING_MW_DONE]	= "succeeded",
		[KRPING_MW_REFUSED]	= "was refused",
		[KRPING_MW_STUCK]	= "never completed",
		[KRPING_MW_TROUBLE]	= "could not be carried out; see the server's log",
	};

	if (krping_error(t->w) || t->reply.status == status)
		return krping_error(t->w);
	return krping_fail(t->w, -EIO, "the owner tried to %s; that should have %s, but it %s",
			   what, status == KRPING_MW_DONE ? "succeeded" : "been refused",
			   outcomes[min_t(u64, t->reply.status, KRPING_MW_TROUBLE)]);
}

/* Hear the reply to KRPING_MW_CONNECT, also after a failure: it may give the cause of that. */
static int hear_accept(struct mw_trial *t)
{
	if (!krping_uncaught(t->w, hear, t) && !check_able(t))
		mw_expect(t, KRPING_MW_DONE, "accept a connection");
	return krping_error(t->w);
}

/* A READ that the link always allows. It is answered only after all before it. */
int mw_probe(struct mw_trial *t, struct mw_link *link)
{
	struct ib_mr *mr = link->mr->ib;
	struct ib_sge sge = { mr->iova + mr->length - KRPING_MW_PROBE_LEN, KRPING_MW_PROBE_LEN,
			      mr->lkey };
	struct ib_rdma_wr read = {
		.wr = {
			.opcode		= IB_WR_RDMA_READ,
			.send_flags	= IB_SEND_SIGNALED,
			.sg_list	= &sge,
			.num_sge	= 1,
		},
		.remote_addr	= link->probe_addr,
		.rkey		= link->probe_key,
	};

	return krping_post(link->conn, &read.wr);
}

/* A new connection, whose far end is in the windows' protection domain unless @foreign. */
struct mw_link *mw_connect(struct mw_trial *t, bool foreign)
{
	static const struct krping_plan plan = {
		.shape = { .send = 4, .recv = 1, .send_sge = 1, .recv_sge = 1 },
	};
	struct krping_mw_request request = { .op = KRPING_MW_CONNECT, .flag = foreign };
	struct mw_link *link = &t->links[t->nr_links];
	struct krping_session *s = t->s;
	struct ib_send_wr *reg;

	link->index = t->nr_links++;
	link->mr = krping_mr_alloc(t->w, s->pd, t->buf->size);
	request.link = link->index;
	if (tell(t, &request))
		return NULL;
	link->conn = krping_connect(s, &plan);
	if (hear_accept(t))
		return NULL;
	link->probe_addr = t->reply.addr;
	link->probe_key = t->reply.key;
	reg = krping_mr_bind(t->w, link->mr, t->buf, 0, t->buf->size,
			     krping_read_sink_access(s->path.ib, s->path.port));
	if (!reg || krping_post_wait(link->conn, reg, "the client's buffer to be registered") ||
	    mw_probe(t, link) ||
	    krping_wait(t->w, krping_idle(&link->conn->sq), "a READ on a new connection"))
		return NULL;
	link->conn->expect = KRPING_MAY_FAIL;
	return link;
}

/* Give the case fresh regions, unbound windows and one connection. */
int mw_begin(struct mw_trial *t)
{
	u32 i;

	t->nr_links = 0;
	for (i = 0; i < KRPING_MW_WINDOWS; i++)
		t->windows[i] = (struct mw_window){ .index = i };
	mw_ask(t, &(struct krping_mw_request){ .op = KRPING_MW_BEGIN });
	if (mw_expect(t, KRPING_MW_DONE, "allocate regions and windows"))
		return krping_error(t->w);
	t->big_endian = t->reply.flag;
	t->home = mw_connect(t, false);
	return krping_error(t->w);
}

/*
 * Ask for a bind through @link; with @over, without unbinding first. @window then
 * describes what was asked for, whether or not @t->reply says that it was done.
 */
void mw_try_bind(struct mw_trial *t, struct mw_link *link, struct mw_window *window,
		 struct mw_range range, u32 rights, bool over)
{
	if (krping_error(t->w))
		return;
	mw_ask(t, &(struct krping_mw_request) {
		.op	= KRPING_MW_BIND,
		.link	= link->index,
		.window	= window->index,
		.region	= window->region,
		.offset	= range.offset,
		.len	= range.len,
		.rights	= rights,
		.flag	= over,
	});
	if (krping_error(t->w) || !range.len)
		return;
	window->base = t->reply.addr ?: window->base;
	window->key = t->reply.key;
	window->range = range;
}

void mw_bind(struct mw_trial *t, struct mw_window *window, struct mw_range range, u32 rights)
{
	mw_try_bind(t, t->home, window, range, rights, false);
	mw_expect(t, KRPING_MW_DONE, range.len ? "bind a window" : "unbind a window");
}

/* @window keeps the key that it had. */
void mw_unbind(struct mw_trial *t, struct mw_window *window)
{
	mw_bind(t, window, (struct mw_range){}, 0);
}

void mw_try_invalidate(struct mw_trial *t, struct mw_link *link, const struct mw_window *window)
{
	if (krping_error(t->w))
		return;
	mw_ask(t, &(struct krping_mw_request) {
		.op = KRPING_MW_INVALIDATE, .link = link->index, .window = window->index });
}

/*
 * @t->reply tells of the owner's receive. The SEND's own completion says nothing: it may
 * be acknowledged before the key is looked at.
 */
void mw_send_invalidate(struct mw_trial *t, struct mw_link *link, u32 key)
{
	struct ib_sge sge;
	struct ib_send_wr wr = {
		.opcode			= IB_WR_SEND_WITH_INV,
		.send_flags		= IB_SEND_SIGNALED,
		.sg_list		= &sge,
		.num_sge		= 1,
		.ex.invalidate_rkey	= key,
	};

	if (krping_error(t->w))
		return;
	sge = (struct ib_sge){ link->mr->ib->iova, KRPING_MW_SEND_LEN, link->mr->ib->lkey };
	krping_post(link->conn, &wr);
	mw_ask(t, &(struct krping_mw_request){ .op = KRPING_MW_RECEIVE, .link = link->index });
}
