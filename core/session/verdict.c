// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The records of a run's sessions, and the verdict that they add up to. */
#include "core/session/barrier.h"
#include "core/session/evidence.h"
#include "core/session/report.h"
#include "core/session/verdict.h"

void krping_session_describe(const struct krping_session *s, struct krping_record *record)
{
	const struct krping_path *path = &s->path;

	record->size = krping_size(&s->opts);
	record->iodepth = s->opts.iodepth.n == 1 ? s->opts.iodepth.v[0] : 0;
	record->local = *path->local ? path->local : NULL;
	record->peer = *path->peer ? path->peer : NULL;
	if (path->ib) {
		record->device = path->dev.name;
		record->driver = path->dev.driver;
		record->firmware = path->dev.firmware;
		record->transport = path->dev.transport;
		record->has_node = path->dev.node != NUMA_NO_NODE;
		record->node = path->dev.node;
		record->link_bits_per_s = path->dev.link_bits_per_s;
		record->mtu = path->dev.mtu;
	}
}

/* Keep @record, which holds the figures of an interval or a probe. */
void krping_session_note(struct krping_session *s, struct krping_record *record)
{
	static const struct krping_cause none;

	krping_session_describe(s, record);
	krping_report(&s->run->origin, record, &s->opts, &none, KRPING_REPORT_STORE);
}

/* @peers is the peer's trace, or NULL. */
void krping_session_report(struct krping_session *s, const struct krping_cause *cause,
			   const struct krping_snapshot *peers)
{
	struct krping_record record = { .tally = s->tallied ? s->tally : NULL };
	unsigned int flags = KRPING_REPORT_ALL;

	if (!s->client && s->run->opts.verb == KRPING_LOOPBACK)
		return;
	if (s->tallied && cause->v.err == s->tally_err && !cause->remote)
		flags = KRPING_REPORT_RESULT;
	if (!s->run->opts.clients)
		flags |= KRPING_REPORT_LIMITED;
	krping_session_describe(s, &record);
	record.stats = s->stats;
	record.detail = &s->detail;
	if (krping_verdict(cause->v.err) == KRPING_FAIL && (flags & KRPING_REPORT_STORE))
		record.evidence = krping_evidence_gather(s, peers, true);
	else if (s->detail.measured)
		record.evidence = krping_evidence_counters(s);
	krping_report(&s->run->origin, &record, &s->opts, cause, flags);
	kvfree(record.evidence);
}

void krping_run_set_stage(struct krping_run *run, enum krping_stage stage)
{
	/* Pairs with reached() in core/session/runs.c. */
	smp_store_release(&run->stage, stage);
	wake_up_all(&run->staged);
}

static int severity(int err)
{
	static const u8 order[KRPING_VERDICTS] = {
		[KRPING_PASS] = 0, [KRPING_SKIP] = 1, [KRPING_STOPPED] = 2, [KRPING_FAIL] = 3,
	};

	return order[krping_verdict(err)];
}

static void worsen(struct krping_run *run, const struct krping_cause *cause)
{
	if (run->stage != KRPING_ENDED && severity(cause->v.err) > severity(run->verdict.v.err))
		run->verdict = *cause;
}

/* Called by a session's thread, after its last record. */
void krping_run_decided(struct krping_session *s, const struct krping_cause *cause)
{
	struct krping_run *run = s->run;
	/* Being stopped by its client is how an endless server ends. */
	bool ended_well = cause->remote && krping_verdict(cause->v.err) == KRPING_STOPPED;

	mutex_lock(&run->lock);
	if (s->client || (run->opts.verb == KRPING_SERVER && !ended_well))
		worsen(run, cause);
	if (s->client || (run->opts.verb == KRPING_SERVER && krping_error_code(&run->error)))
		run->told = true;
	s->decided = true;
	run->undecided--;
	krping_barrier_check(run);
	mutex_unlock(&run->lock);
	krping_run_notify(run);
}

/* The last thing that a session's thread does. */
void krping_run_ended(struct krping_session *s)
{
	/* A loopback run keeps both its ends, since one may pass a failure to the other. */
	if (s->run->opts.verb != KRPING_SERVER)
		return;
	llist_add(&s->ended, &s->run->ended);
	krping_run_notify(s->run);
}

/* The server of a loopback run has failed with no control connection to say so on. */
void krping_run_pass_on(struct krping_session *s)
{
	if (!s->client && s->run->client)
		krping_error_forward(&s->error, &s->run->client->error);
}

bool krping_run_wants_clients(const struct krping_run *run)
{
	if (run->opts.verb == KRPING_SERVER)
		return !run->opts.clients || run->admitted < run->opts.clients;
	return run->opts.verb == KRPING_LOOPBACK && !run->admitted;
}

bool krping_run_over(struct krping_run *run)
{
	if (run->client)
		return READ_ONCE(run->client->decided);
	return !krping_run_wants_clients(run) && !READ_ONCE(run->undecided);
}

/* Whether it did all that it was for, so that a cancel came too late to matter. */
static bool served(struct krping_run *run)
{
	return run->began && krping_run_over(run);
}

/* Write the record of a run whose end no session has told of, and publish its verdict. */
void krping_run_conclude(struct krping_run *run)
{
	unsigned int flags = KRPING_REPORT_ALL;
	struct krping_record record = {};
	struct krping_cause cause;

	krping_error_get(&run->error, &cause);
	mutex_lock(&run->lock);
	/* A server that has had clients has their records, and being stopped adds nothing. */
	if (run->admitted && krping_verdict(cause.v.err) == KRPING_STOPPED)
		flags = KRPING_REPORT_RESULT;
	if (cause.v.err && (run->undecided || !served(run))) {
		if (!run->undecided && !run->told)
			krping_report(&run->origin, &record, &run->opts, &cause, flags);
		worsen(run, &cause);
	}
	krping_run_set_stage(run, KRPING_ENDED);
	mutex_unlock(&run->lock);
}
