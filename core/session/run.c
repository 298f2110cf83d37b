// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A run's own thread: it admits clients, starts the sessions and gathers their verdicts. */
#include "core/session/connect.h"
#include "core/session/listen.h"
#include "core/session/report.h"
#include "core/session/run.h"
#include "core/session/session.h"
#include "core/session/verdict.h"
#include "core/task/netns.h"
#include "core/task/resource.h"

/*
 * A verdict normally waits for the teardown, so that the port and the memory are
 * free again. But a stop must be quick even when a driver is not.
 */
#define LINGER_MS	500
#define STUCK_MS	5000
/* How often a run looks whether its network namespace has been deleted. */
#define NETNS_MS	250

/* Connect requests that may wait for one session. */
#define SESSION_BACKLOG	4

static int start_session(struct krping_run *run, struct krping_conn *request)
{
	struct krping_session *s = krping_session_new(run, request);
	struct krping_worker *w = &run->worker;
	u32 nth = request && run->client;
	int err;

	if (!s && request) {
		krping_log_failure("take a client", "no memory");
		krping_cm_refuse(w, request, "the server is out of memory");
		return -ENOMEM;
	}
	if (!s)
		return krping_fail(w, -ENOMEM, "cannot allocate a session");
	mutex_lock(&run->lock);
	list_add_tail(&s->node, &run->sessions);
	run->nr_sessions++;
	run->undecided++;
	run->admitted += !!request;
	mutex_unlock(&run->lock);
	if (!request)
		run->client = s;
	err = krping_worker_start(&s->worker, w, krping_session_main,
				  krping_nth_cpu(&run->opts.cpu, nth),
				  request ? "server" : "client");
	if (err) {
		krping_session_report(s, &s->error.cause, NULL);
		krping_run_pass_on(s);
		krping_run_decided(s, &s->error.cause);
		krping_refuse_requests(s, w, s->error.cause.reason);
		krping_run_ended(s);
	}
	return err;
}

/* Give a connection for a test to the session whose token it shows. */
static bool route(struct krping_run *run, struct krping_conn *request)
{
	struct krping_session *s;
	struct list_head *other;
	bool routed = false;
	int waiting = 0;

	mutex_lock(&run->lock);
	list_for_each_entry(s, &run->sessions, node) {
		if (s->client || s->decided || s->path.token != request->cm.greeting.token)
			continue;
		list_for_each(other, &s->path.requests)
			waiting++;
		routed = s->path.ib == request->id->device && waiting < SESSION_BACKLOG;
		if (routed) {
			list_add_tail(&request->node, &s->path.requests);
			krping_kick(&s->worker);
		}
		break;
	}
	mutex_unlock(&run->lock);
	return routed;
}

static void admit(struct krping_run *run, struct krping_conn *request)
{
	if (request->cm.greeted && request->cm.greeting.token) {
		if (!route(run, request))
			krping_cm_refuse(&run->worker, request, "the session has ended");
		return;
	}
	if (krping_turn_away(run, request))
		return;
	if (krping_run_wants_clients(run) && run->nr_sessions < KRPING_MAX_CLIENTS)
		start_session(run, request);
	else
		krping_cm_refuse(&run->worker, request, KRPING_BUSY);
}

static void free_session(struct krping_run *run, struct krping_session *s)
{
	krping_worker_join(&s->worker);
	mutex_lock(&run->lock);
	list_del(&s->node);
	run->nr_sessions--;
	mutex_unlock(&run->lock);
	krping_session_free(s);
}

/* Only this thread changes the list of sessions, so it reads it without the lock. */
static bool all_torn_down(struct krping_run *run)
{
	struct krping_session *s;

	list_for_each_entry(s, &run->sessions, node)
		if (s->worker.task && !krping_worker_done(&s->worker))
			return false;
	return true;
}

/* Whether the server's wait= is running out. Clients at a barrier wait for the same as we do. */
static bool waits_for_client(struct krping_run *run)
{
	return krping_given(run->opts.wait) && krping_run_wants_clients(run) &&
	       (!READ_ONCE(run->undecided) || run->opts.barrier);
}

static int await_news(struct krping_run *run, unsigned long idle_since)
{
	unsigned long give_up = idle_since + msecs_to_jiffies(run->opts.wait) + 1, until;
	bool limited = waits_for_client(run);
	struct krping_worker *w = &run->worker;
	int err;

	if (!limited && net_eq(run->net, &init_net))
		return krping_wait_as(w, READ_ONCE(run->news), .flags = KRPING_WAIT_FOREVER);
	do {
		if (krping_netns_deleted(run->net))
			return krping_fail(w, -ENODEV, "its network namespace was deleted");
		until = krping_in_ms(NETNS_MS);
		if (limited && time_before(give_up, until))
			until = give_up;
		err = krping_wait_until(w, READ_ONCE(run->news), 0, until);
	} while (err == -ETIME && !(limited && until == give_up));
	if (err != -ETIME)
		return err;
	return krping_fail(w, -ETIMEDOUT, "no %sclient came to %pISpc within %u ms; %s",
			   run->admitted ? "further " : "", &run->addr, run->opts.wait,
			   "check the client's addr= and port=, or raise wait=");
}

static void serve(struct krping_run *run)
{
	unsigned long idle_since = jiffies;
	struct krping_session *s, *next;
	struct krping_conn *request;

	while (!krping_run_over(run) && !await_news(run, idle_since) &&
	       !krping_error(&run->worker)) {
		bool had_clients = run->nr_sessions;

		/* Whoever brings news sets the flag after changing what we look at. */
		smp_store_mb(run->news, false);
		llist_for_each_entry_safe(s, next, llist_del_all(&run->ended), ended)
			free_session(run, s);
		while (!krping_error(&run->worker) && (request = krping_next_request(run)))
			admit(run, request);
		/* A client that is turned away does not prolong the wait. */
		if (had_clients || run->nr_sessions)
			idle_since = jiffies;
	}
}

static void cancel_sessions(struct krping_run *run)
{
	struct krping_session *s;

	list_for_each_entry(s, &run->sessions, node)
		krping_error_forward(&run->error, &s->error);
}

static int begin(struct krping_run *run)
{
	u32 verb = run->opts.verb;
	int err = krping_check_cpus(&run->worker, &run->opts.cpu, run->any_cpu);

	if (!err && *run->opts.dev)
		err = krping_dev_check(&run->worker, run->opts.dev);
	if (!err)
		err = krping_resolve_addresses(run);
	if (!err && verb != KRPING_CLIENT)
		err = krping_listen(run);
	if (!err && verb != KRPING_SERVER)
		err = start_session(run, NULL);
	return err;
}

void krping_run_main(struct krping_run *run)
{
	struct krping_worker *w = &run->worker;
	struct krping_session *s, *next;

	if (!begin(run)) {
		run->began = true;
		krping_run_set_stage(run, KRPING_RUNNING);
		serve(run);
	}
	cancel_sessions(run);
	krping_wait_until(w, run->client ? krping_run_over(run) : !READ_ONCE(run->undecided),
			  KRPING_WAIT_ALWAYS, krping_in_ms(STUCK_MS));
	krping_release_all(w);

	if (READ_ONCE(run->verdict.v.err) ||
	    krping_wait_until(w, all_torn_down(run), 0, jiffies + w->timeout))
		krping_wait_until(w, all_torn_down(run), KRPING_WAIT_ALWAYS,
				  krping_in_ms(LINGER_MS));
	krping_run_conclude(run);

	/* A loopback server may still be waiting for a client that has given up. */
	krping_fail(w, -ECANCELED, "the run is over");
	cancel_sessions(run);
	/* Last to first: until the servers have ended, one may pass a failure to the client. */
	list_for_each_entry_safe_reverse(s, next, &run->sessions, node)
		free_session(run, s);
}

static void show_session(struct krping_session *s, struct seq_file *m, unsigned int line)
{
	int counter, cpu;

	seq_printf(m, "%u-%s", line, s->path.ib ? s->path.dev.name : "none");
	for (counter = 0; counter < KRPING_COUNTERS; counter++) {
		u64 bytes = 0, msgs = 0;

		for_each_possible_cpu(cpu) {
			bytes += READ_ONCE(per_cpu_ptr(s->counters, cpu)->bytes[counter]);
			msgs += READ_ONCE(per_cpu_ptr(s->counters, cpu)->msgs[counter]);
		}
		seq_printf(m, " %llu %llu", bytes, msgs);
	}
	seq_putc(m, '\n');
}

/* The run's lines of /proc/krping, numbered from *@line. */
void krping_run_show(struct krping_run *run, struct seq_file *m, unsigned int *line)
{
	struct krping_session *s;

	mutex_lock(&run->lock);
	if (run->stage == KRPING_RUNNING && run->opts.verb == KRPING_SERVER &&
	    krping_run_wants_clients(run))
		seq_printf(m, "%u listen\n", ++*line);
	if (run->stage != KRPING_ENDED)
		list_for_each_entry(s, &run->sessions, node)
			if (!s->worker.task || !krping_worker_done(&s->worker))
				show_session(s, m, ++*line);
	mutex_unlock(&run->lock);
}
