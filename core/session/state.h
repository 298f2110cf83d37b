/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the files of this folder share: a run, and its sessions. */
#ifndef KRPING_CORE_SESSION_STATE_H
#define KRPING_CORE_SESSION_STATE_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/workqueue.h>

#include "core/fabric/address.h"
#include "core/fabric/conn.h"
#include "core/fabric/dev.h"
#include "core/fabric/hw_stats.h"
#include "core/session/mode.h"
#include "core/session/store.h"

struct krping_broadcast;
struct krping_ctl;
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
 * @error: its verdict
 * @run: what it belongs to
 * @node: in the run's sessions
 * @ended: in the run's ended
 * @client: which end it is
 * @old_peer: the peer speaks only the old wire format, so there is no @ctl
 * @decided: its last record is written; only its teardown remains
 * @rounds: how many sizes, depths and rates it runs
 * @mode: the test
 * @opts: the settings of this round, defaults included
 * @limits: by enum krping_limit, the lesser of the two ends'; then those in core/fabric/dev.h
 * @path: the device and the addresses
 * @pd: for the test's connections and keys
 * @ctl: the control connection
 * @progress: progress, for the keep-alives
 * @traces: its last requests and events
 * @hw_stats: its port's counters, once it has a device
 * @stats: what the test has measured in this round; it sets them however it ends
 * @detail: likewise, of a timed test
 * @tally: how many cases of a suite have had each verdict
 * @tallied: all of them have their records, which stand for the session's own
 * @tally_err: the verdict that those add up to
 * @counters: for /proc/krping
 */
struct krping_session {
	struct krping_worker worker;
	struct krping_error error;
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
	struct krping_progress progress;
	struct krping_traces traces;
	struct krping_hw_stats *hw_stats;
	struct krping_stats stats;
	struct krping_detail detail;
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

/* Whether a server's krping_connect() would find its client waiting. */
static inline bool krping_requested(struct krping_session *s)
{
	return !list_empty_careful(&s->path.requests);
}

/* Under the run's lock. */
struct krping_barrier {
	u32 waiting;
	u32 openings;
	struct krping_broadcast *first;	/* among those who are coming to it now */
};

/* How far a run has come, for those who wait for it. */
enum krping_stage {
	KRPING_STARTING,
	KRPING_RUNNING,		/* a server listens */
	KRPING_ENDED,		/* the verdict stands */
};

/**
 * struct krping_run - one command that runs a test
 * @worker: its thread, which listens, and starts and joins the sessions
 * @error: cancels it, and through its thread every session
 * @opts: the command
 * @mode: the test that the command names
 * @origin: its id, and its count of records
 * @cpus: those that the writer may run on
 * @any_cpu: the writer is in no cpuset, so cpu= may name others
 * @net: the writer's network namespace
 * @addr: the server's address and port
 * @src: the client's address, if src= or dev= chooses it
 * @lock: for @sessions, @requests, @verdict, and each session's requests and device
 * @sessions: until they are joined
 * @client: the one of them that is a client, if any
 * @requests: connect requests that its thread has not looked at yet
 * @nr_requests: how many
 * @admitted: clients that a server has taken
 * @undecided: sessions that have no verdict yet
 * @nr_sessions: the length of @sessions
 * @ended: sessions that have been torn down, and wait to be joined
 * @barrier: where its clients wait for each other
 * @news: a session has come further, or there is a request
 * @began: it has come as far as KRPING_RUNNING
 * @told: a session's record has told of the run's cancel
 * @verdict: the worst so far
 * @stage: see enum krping_stage
 * @staged: woken when @stage changes
 * @ref: the writer, the list of runs and the list of names each hold one
 * @node: in the list of runs, until its thread has been joined
 * @named: in the list of background runs that await= can name
 * @reap: joins its thread
 */
struct krping_run {
	struct krping_worker worker;
	struct krping_error error;
	struct krping_opts opts;
	const struct krping_mode *mode;
	struct krping_origin origin;
	struct cpumask cpus;
	bool any_cpu;
	struct net *net;
	struct sockaddr_storage addr, src;

	struct mutex lock;	/* see above */
	struct list_head sessions;
	struct krping_session *client;
	struct list_head requests;
	u32 nr_requests;
	u32 admitted;
	u32 undecided;
	u32 nr_sessions;
	struct llist_head ended;
	struct krping_barrier barrier;
	bool news;
	bool began;
	bool told;
	struct krping_cause verdict;

	enum krping_stage stage;
	wait_queue_head_t staged;
	struct kref ref;
	struct list_head node, named;
	struct work_struct reap;
};

static inline void krping_run_notify(struct krping_run *run)
{
	WRITE_ONCE(run->news, true);
	krping_kick(&run->worker);
}

#endif
