/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * krping-mw-peer has one thread and one client at a time. It sleeps only in poll().
 * The selftests' hostile peer links listen.c, conn.c and device.c, and has many threads.
 */
#ifndef KRPING_MW_PEER_H
#define KRPING_MW_PEER_H

#include <errno.h>
#include <linux/kernel.h>
#include <rdma/rdma_cma.h>
#include <string.h>

#include "lib/window.h"
#include "lib/wire.h"

#define NEVER		(~0ULL)

/* A work request's wr_id points to one of these. */
struct work {
	bool done;
	struct ibv_wc wc;
};

/* A connection that has been asked for, and not yet answered. */
struct caller {
	struct rdma_cm_id *id;
	u8 responder_resources, initiator_depth;
};

struct conn {
	struct rdma_cm_id *id;
	bool up, ended;
};

struct listener {
	const char *allow;	/* from --allow, or NULL */
	struct rdma_event_channel *events;
	struct rdma_cm_id *id;
	int signals;		/* a signalfd */
	bool stopped;
	bool busy;		/* refuse new clients */
	u64 token;		/* of the session; 0 between them */
	struct caller client, link;
};

struct device {
	struct ibv_context *verbs;
	struct ibv_device_attr attr;
	struct ibv_port_attr port;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;	/* for every queue of the session */
};

struct ctl {
	struct conn conn;
	struct ibv_mr *mr;
	struct {
		u8 in[KRPING_MSG_RING][KRPING_MSG_LEN], out[KRPING_MSG_RING][KRPING_MSG_LEN];
	} ring;
	struct work recvs[KRPING_MSG_RING], sends[KRPING_MSG_RING];
	u32 sent, peer_acked;	/* our messages */
	u32 told;		/* value of sent after the last that was no keep-alive */
	u32 taken, acked;	/* the client's */
	u32 passes;		/* rounds that the client has passed */
	bool ack_now, moved;
	bool peer_ended;	/* it has given its last verdict */
	bool lost;
	u64 heard_at, sent_at, period;
	bool in_full;
	struct krping_msg in;
};

/* Times are in milliseconds. */
struct session {
	struct listener *listener;
	struct device dev;
	struct ctl ctl;
	u64 timeout;
	u32 rounds;
	bool served;		/* the client has had the reply to its last request */
	int err;
	char reason[512];
};

/* listen.c */
u64 now(void);
int listener_open(struct listener *l, const struct sockaddr *addr);
void listener_close(struct listener *l);
bool listener_allows(struct listener *l, const struct sockaddr *client);
void listener_poll(struct listener *l, int fd, int ms);
void listener_take_events(struct listener *l);
void caller_refuse(struct caller *caller, const char *reason);

/* conn.c */
int conn_prepare(struct conn *conn, struct caller *caller, struct device *dev, struct ibv_pd *pd,
		 u32 depth);
int conn_accept(struct conn *conn, const struct caller *caller, const struct device *dev);
int conn_post_recv(struct conn *conn, struct work *work, struct ibv_mr *mr, void *buf, u32 len);
void conn_close(struct conn *conn);

/* device.c */
int device_open(struct device *dev, struct rdma_cm_id *id);
void device_close(struct device *dev);
void device_limits(const struct device *dev, u64 *limits);
u64 device_windows(const struct device *dev);
int device_reap(struct device *dev);

/* ctl.c */
__printf(3, 4) int fail(struct session *s, int err, const char *fmt, ...);
int broke_protocol(struct session *s, const char *expected);
int ctl_open(struct session *s);
void ctl_close(struct session *s);
void ctl_pace(struct session *s, u64 peer_timeout);
bool ctl_turn(struct session *s, u64 deadline);
int ctl_send(struct session *s, struct krping_msg *msg, u64 deadline);
int ctl_send_words(struct session *s, u8 type, const u64 *words, size_t n);
struct krping_msg *ctl_recv(struct session *s, u8 type, u64 deadline, const char *what);
int ctl_recv_words(struct session *s, u8 type, u64 *words, size_t n, u64 deadline,
		   const char *what);

/* Wait a little. False once there is no point in waiting more. */
static inline bool waiting(struct session *s, u64 deadline)
{
	return !s->err && ctl_turn(s, deadline);
}

/* session.c */
bool session_serve(struct listener *l, u64 timeout);

/* owner.c */
struct owner;
struct owner *owner_new(struct session *s);
int owner_serve(struct owner *o);
void owner_free(struct owner *o);

#endif
