/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_H
#define KRPING_CORE_SESSION_H

#include <linux/percpu.h>

#include "core/ctl.h"
#include "core/dev.h"
#include "core/mode.h"
#include "lib/record.h"

struct krping_run;

/* In the order of /proc/krping. */
enum krping_counter {
	KRPING_SENDS,
	KRPING_RECVS,
	KRPING_WRITES,
	KRPING_READS,
	KRPING_COUNTERS,
};

struct krping_counters {
	u64 bytes[KRPING_COUNTERS];
	u64 msgs[KRPING_COUNTERS];
};

/* Where a session's connections run. */
struct krping_path {
	struct ib_device *ib;	/* NULL until the CM has picked one */
	u32 port;
	struct krping_dev_info dev;
	char local[KRPING_ADDR_LEN], peer[KRPING_ADDR_LEN];
	u64 token;		/* ties the test's connections to this session */
	u32 next_index;
	struct list_head requests;	/* a server's, under the run's lock */
	struct krping_conn *first;	/* a client's, until an old server's ping takes it */
};

/**
 * struct krping_session - one end of one client's run
 * @worker: its thread, which runs the test and owns all that the test creates
 * @fault: its verdict
 * @run: what it belongs to
 * @node: in the run's sessions
 * @ended: in the run's ended
 * @client: which end it is
 * @old_peer: the peer speaks only the old wire format, so there is no @ctl
 * @decided: its last record is written; only its teardown remains
 * @rounds: how many sizes it runs
 * @mode: the test
 * @opts: the settings of this round, defaults included
 * @limits: by enum krping_limit, the lesser of the two ends'; then those in core/dev.h
 * @path: the device and the addresses
 * @pd: for the test's connections and keys
 * @ctl: the control connection
 * @pulse: progress, for the keep-alives
 * @figures: what the test has measured in this round; it sets them however it ends
 * @tally: how many cases of a suite have had each verdict
 * @tallied: all of them have their records, which stand for the session's own
 * @tally_err: the verdict that those add up to
 * @counters: for /proc/krping
 */
struct krping_session {
	struct krping_worker worker;
	struct krping_fault fault;
	struct krping_run *run;
	struct list_head node;
	struct llist_node ended;
	bool client;
	bool old_peer;
	bool decided;
	u32 rounds;
	const struct krping_mode *mode;
	struct krping_opts opts;
	u32 limits[KRPING_ALL_LIMITS];
	struct krping_path path;
	struct ib_pd *pd;
	struct krping_ctl *ctl;
	struct krping_pulse pulse;
	struct krping_figures figures;
	u32 tally[KRPING_VERDICTS];
	bool tallied;
	int tally_err;
	struct krping_counters __percpu *counters;
};

static inline const char *krping_peer_role(const struct krping_session *s)
{
	return s->client ? "server" : "client";
}

static inline void krping_count(struct krping_session *s, enum krping_counter counter, u64 bytes,
				u32 msgs)
{
	this_cpu_add(s->counters->bytes[counter], bytes);
	this_cpu_add(s->counters->msgs[counter], msgs);
}

/* @ns is a difference of krping_run_delay(). The thread that was kept off longest counts. */
static inline void krping_note_off_cpu(struct krping_figures *figures, u64 ns)
{
	figures->has_off_cpu = IS_ENABLED(CONFIG_SCHED_INFO);
	figures->off_cpu_ns = max(figures->off_cpu_ns, ns);
}

/* Whether a server's krping_connect() would find its client waiting. */
static inline bool krping_requested(struct krping_session *s)
{
	return !list_empty_careful(&s->path.requests);
}

/* session.c */
struct krping_session *krping_session_new(struct krping_run *run, struct krping_conn *request);
void krping_session_main(struct krping_worker *w);
void krping_session_free(struct krping_session *s);
int krping_session_tune(struct krping_session *s, const struct krping_opts *asked, u32 round);
void krping_session_describe(const struct krping_session *s, struct krping_record *record);
void krping_session_report(struct krping_session *s, const struct krping_cause *cause);

/* connect.c */
extern bool krping_allow_global_rkey;

typedef int krping_prepare_fn(struct krping_session *s, struct krping_conn *conn, void *arg);

/**
 * struct krping_plan - the connection that a test wants
 * @shape: its queues
 * @cq: one that was made with room for it, or NULL for one of its own
 * @recv_cq: another for its receives, or NULL
 * @pd: NULL for the session's
 * @srq: a shared receive queue, or NULL
 * @prepare: optional; posts receives before the peer can send, at the server
 * @adjust: optional; changes what the CM is told
 * @arg: for those two
 * @refused: optional; is set to a client's connection if that could not be made
 */
struct krping_plan {
	struct krping_shape shape;
	struct krping_cq *cq, *recv_cq;
	struct ib_pd *pd;
	struct ib_srq *srq;
	krping_prepare_fn *prepare;
	void (*adjust)(struct krping_link *link, void *arg);
	void *arg;
	struct krping_conn **refused;
};

int krping_use_device(struct krping_session *s, struct rdma_cm_id *id);
struct krping_conn *krping_connect_first(struct krping_session *s);
struct krping_conn *krping_connect(struct krping_session *s, const struct krping_plan *plan);
int krping_refuse_requests(struct krping_session *s, struct krping_worker *w, const char *reason);

#endif
