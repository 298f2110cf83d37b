/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_RUN_H
#define KRPING_CORE_RUN_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/seq_file.h>
#include <linux/workqueue.h>

#include "core/address.h"
#include "core/barrier.h"
#include "core/store.h"

/* The descriptor that a command came by. */
struct krping_writer {
	struct net *net;			/* its writer's */
	struct krping_follower *follower;	/* or NULL */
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
 * @fault: cancels it, and through its thread every session
 * @opts: the command
 * @mode: the test that the command names
 * @source: its id, and its count of records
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
	struct krping_fault fault;
	struct krping_opts opts;
	const struct krping_mode *mode;
	struct krping_source source;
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

/* run.c: the run's own thread */
void krping_run_main(struct krping_run *run);
void krping_run_conclude(struct krping_run *run);
void krping_run_decided(struct krping_session *s, const struct krping_cause *cause);
void krping_run_ended(struct krping_session *s);
void krping_run_pass_on(struct krping_session *s);
void krping_run_show(struct krping_run *run, struct seq_file *m, unsigned int *line);

/* listen.c */
int krping_resolve_addresses(struct krping_run *run);
int krping_listen(struct krping_run *run);
struct krping_conn *krping_next_request(struct krping_run *run);
bool krping_turn_away(struct krping_run *run, struct krping_conn *request);

/* runs.c: all runs, as a writer sees them */
int krping_run_command(const struct krping_opts *opts, const struct krping_mode *mode,
		       const struct krping_writer *writer, struct krping_text *why);
int krping_runs_stop(const char *name, struct krping_follower *follower, struct krping_text *why);
int krping_runs_await(const char *name, struct krping_follower *follower, struct krping_text *why);
int krping_runs_show(struct seq_file *m, void *unused);
int krping_runs_init(void);
void krping_runs_cancel(void);
void krping_runs_exit(void);

#endif
