// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a connect and a reject must carry. test=verbs and test=explore both judge by this. */
#include "core/task/resource.h"
#include "modes/common/handshake.h"

/* The most private data in the messages of InfiniBand's CM. */
#define CONNECT_MOST	56
#define ACCEPT_MOST	196

/* How many of @len bytes of private data the @client or the server can send behind its greeting. */
u32 krping_extra_len(struct krping_session *s, bool client, u32 len)
{
	if (!rdma_protocol_iwarp(s->path.ib, s->path.port))
		len = min_t(u32, len, client ? CONNECT_MOST : ACCEPT_MOST);
	return len - KRPING_GREETING_LEN;
}

/* The peer of @conn has sent @len bytes of @pattern behind its greeting. They may arrive padded. */
void krping_extra_check(struct krping_session *s, const struct krping_conn *conn,
			const struct krping_pattern *pattern, u32 len)
{
	const struct krping_cm_state *cm = &conn->cm;
	struct krping_mismatch bad;

	if (cm->extra_len < len)
		krping_fail(&s->worker, -EIO, "only %u of %u bytes of private data arrived",
			    cm->greeted ? cm->extra_len + KRPING_GREETING_LEN : 0,
			    len + KRPING_GREETING_LEN);
	else if (!krping_pattern_check(pattern, cm->extra, 0, len, &bad))
		krping_fail(&s->worker, -EBADMSG,
			    "%zu of %u bytes of private data are wrong, first byte %zu",
			    bad.wrong, len + KRPING_GREETING_LEN, bad.offset + KRPING_GREETING_LEN);
}

/* Connect to a server that rejects it with @text. */
void krping_be_rejected(struct krping_session *s, const char *text)
{
	struct krping_worker *w = &s->worker;
	struct krping_catch *try = krping_alloc(w, sizeof(*try));
	struct krping_conn *conn = NULL;

	if (!try)
		return;
	krping_catch_begin(w, try);
	krping_connect(s, &(struct krping_plan){ .shape = { 1, 1, 1, 1 }, .refused = &conn });
	if (!krping_catch_end(w, try))
		krping_fail(w, -EIO, "a connect succeeded, although it was rejected");
	else if (!conn || conn->cm.event != RDMA_CM_EVENT_REJECTED)
		krping_error_forward(&try->error, w->error);
	else if (*text && strcmp(conn->cm.refusal, text))
		krping_fail(w, -EIO,
			    "a reject should have carried \"%s\", but had \"%s\"", text,
			    conn->cm.refusal);
	else if (!*text && !conn->cm.by_consumer)
		krping_fail(w, -EIO,
			    "a reject came with status %d (%s), which is not a consumer's",
			    conn->cm.status, rdma_reject_msg(conn->id, conn->cm.status));
}

/* The client has asked for a connection. With no @text, its request is only destroyed. */
void krping_reject_next(struct krping_session *s, const char *text)
{
	int err = krping_refuse_requests(s, &s->worker, text);

	if (err)
		krping_fail_call(&s->worker, err, "reject a connection");
	s->path.next_index++;
}
