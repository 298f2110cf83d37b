// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * interval=: a thread of its own reads the meters, so a timed loop pays nothing, and one that is
 * stuck is reported too. A server that measures sends its figures on for its client's records.
 */
#include "core/session/ctl.h"
#include "core/session/verdict.h"
#include "core/task/resource.h"
#include "modes/common/intervals.h"

/* How long a client waits for its server's interval. What comes later counts in the next. */
#define PEER_NS		(250 * NSEC_PER_MSEC)
#define LOOK_NS		NSEC_PER_MSEC

struct krping_intervals {
	struct krping_worker worker;
	struct krping_session *s;
	struct krping_meter *meters;
	u32 nr_meters, samples;
	u64 length;
	u64 started, last;	/* the start of the first interval, and of the present one */
	u64 stopped;
	bool over;
	u64 number;

	struct krping_reading seen;	/* of this end's meters, so far */
	struct krping_stats peers;	/* the same of the server's, and its last latencies */
	u64 peer_moved;			/* the end of the last interval in which those grew */
	u64 iters, bytes;		/* in the records so far */
	u64 longest_stall;

	struct krping_record record;
	struct krping_detail detail;
	struct krping_hist all, kind;
	struct krping_hist earlier[];	/* for each kind */
};

static void read_latencies(struct krping_intervals *iv)
{
	u32 kind, i;

	memset(&iv->all, 0, sizeof(iv->all));
	for (kind = 0; kind < iv->samples; kind++) {
		memset(&iv->kind, 0, sizeof(iv->kind));
		for (i = 0; i < iv->nr_meters; i++) {
			krping_hist_merge(&iv->kind, &iv->meters[i].hists[kind]);
			cond_resched();
		}
		krping_hist_since(&iv->kind, &iv->earlier[kind]);
		krping_hist_merge(&iv->all, &iv->kind);
		if (iv->samples > 1)
			krping_hist_summarise(&iv->kind, &iv->detail.parts[kind]);
	}
	krping_hist_summarise(&iv->all, &iv->record.stats);
}

/* Start a record with what the meters have done since the last. */
static void read_meters(struct krping_intervals *iv, u64 now)
{
	struct krping_stats *stats = &iv->record.stats;
	struct krping_reading sum = {};
	u32 i, kind;

	memset(&iv->record, 0, sizeof(iv->record));
	memset(&iv->detail, 0, sizeof(iv->detail));
	for (i = 0; i < iv->nr_meters; i++) {
		struct krping_meter *meter = &iv->meters[i];
		struct krping_reading reading = krping_meter_read(meter);

		for (kind = 0; kind < KRPING_KINDS; kind++) {
			sum.iters[kind] += reading.iters[kind];
			sum.bytes[kind] += reading.bytes[kind];
		}
		stats->stall_ns = max3(stats->stall_ns, READ_ONCE(meter->recent_stall_ns),
				       now - min(reading.since, now));
		WRITE_ONCE(meter->recent_stall_ns, 0);
	}
	for (kind = 0; kind < KRPING_KINDS; kind++) {
		struct krping_stats *part = &iv->detail.parts[kind];

		part->valid = iv->samples > 1;
		part->iters = sum.iters[kind] - iv->seen.iters[kind];
		part->bytes = sum.bytes[kind] - iv->seen.bytes[kind];
		stats->iters += part->iters;
		stats->bytes += part->bytes;
	}
	iv->seen = sum;
	read_latencies(iv);
}

static void take_latencies(struct krping_stats *into, const struct krping_stats *from)
{
	if (into->has_lat)
		return;
	into->has_lat = from->has_lat;
	memcpy(into->lat_ns, from->lat_ns, sizeof(into->lat_ns));
}

/* The counts go as totals, so that none is lost if one message replaces another. */
static void tell_client(struct krping_intervals *iv)
{
	struct krping_stats *stats = &iv->record.stats;
	u64 words[KRPING_INTERVAL_WORDS];

	stats->iters = iv->seen.iters[0];
	stats->bytes = iv->seen.bytes[0];
	krping_stats_encode(stats, words);
	words[KRPING_STATS_WORDS] = stats->stall_ns;
	krping_ctl_put_interval(iv->s->ctl, words);
}

/* Returns whether one has come. */
static bool hear_server(struct krping_intervals *iv, u64 now)
{
	struct krping_stats *stats = &iv->record.stats, theirs;
	u64 words[KRPING_INTERVAL_WORDS];

	if (!krping_ctl_get_interval(iv->s->ctl, words))
		return false;
	krping_stats_decode(&theirs, words);
	if (theirs.iters > iv->peers.iters && theirs.bytes >= iv->peers.bytes) {
		stats->iters += theirs.iters - iv->peers.iters;
		stats->bytes += theirs.bytes - iv->peers.bytes;
		take_latencies(stats, &theirs);
		iv->peers = theirs;
		iv->peer_moved = now;
	}
	stats->stall_ns = max(stats->stall_ns, words[KRPING_STATS_WORDS]);
	return true;
}

/* Returns whether the test goes on. */
static bool sleep_until(struct krping_intervals *iv, u64 when)
{
	return krping_wait_as(&iv->worker, READ_ONCE(iv->over), .what = "an interval's end",
			      .flags = KRPING_WAIT_FOREVER, .alarm_ns = when) == -ETIME;
}

static void await_server(struct krping_intervals *iv, u64 now)
{
	u64 limit = now + min_t(u64, iv->length / 2, PEER_NS);
	struct krping_stats *stats = &iv->record.stats;

	while (!hear_server(iv, now)) {
		if (ktime_get_ns() < limit && sleep_until(iv, ktime_get_ns() + LOOK_NS))
			continue;
		/* A link that is dead brings no word of it. */
		if (!stats->iters)
			stats->stall_ns = max(stats->stall_ns, now - iv->peer_moved);
		return;
	}
}

static void publish(struct krping_intervals *iv, u64 now)
{
	struct krping_record *record = &iv->record;
	struct krping_stats *stats = &record->stats;
	u32 kind;

	stats->valid = true;
	stats->has_stall = true;
	stats->has_lat &= !!stats->iters;
	stats->elapsed_ns = now - iv->last;
	for (kind = 0; kind < KRPING_KINDS; kind++)
		iv->detail.parts[kind].elapsed_ns = stats->elapsed_ns;
	iv->detail.offered_per_s = iv->s->detail.offered_per_s;
	record->detail = &iv->detail;
	record->interval = ++iv->number;
	record->at_ns = now - iv->started;
	krping_session_note(iv->s, record);
	iv->iters += stats->iters;
	iv->bytes += stats->bytes;
	iv->longest_stall = max(iv->longest_stall, stats->stall_ns);
}

static bool writes_records(const struct krping_session *s)
{
	return s->client || s->old_peer;
}

/*
 * The first boundary after @now. One that falls on the deadline is put off a little, so that the
 * few operations which end after it do not make an interval of their own.
 */
static u64 next_end(const struct krping_intervals *iv, u64 now)
{
	u64 at = (div64_u64(now - iv->started, iv->length) + 1) * iv->length;

	if (at == krping_stop_for(&iv->s->opts).duration_ns)
		at += iv->length / 2;
	return iv->started + at;
}

static void clock_main(struct krping_worker *w)
{
	struct krping_intervals *iv = container_of(w, struct krping_intervals, worker);
	struct krping_session *s = iv->s;
	u64 now;

	while (sleep_until(iv, next_end(iv, iv->last))) {
		now = ktime_get_ns();
		read_meters(iv, now);
		if (s->client && krping_server_measures(&s->opts))
			await_server(iv, now);
		if (writes_records(s))
			publish(iv, now);
		else
			tell_client(iv);
		iv->last = now;
	}
}

/* @samples is as in struct krping_load. */
struct krping_intervals *krping_intervals_create(struct krping_session *s,
						 struct krping_meter *meters, u32 nr_meters,
						 u32 samples)
{
	struct krping_intervals *iv = krping_alloc(&s->worker, struct_size(iv, earlier, samples));
	u64 stale[KRPING_INTERVAL_WORDS];

	if (!iv)
		return NULL;
	krping_worker_init(&iv->worker, &s->error, s->opts.timeout);
	iv->s = s;
	iv->meters = meters;
	iv->nr_meters = nr_meters;
	iv->samples = samples;
	iv->length = (u64)s->opts.interval * NSEC_PER_MSEC;
	if (s->client && !s->old_peer)
		krping_ctl_get_interval(s->ctl, stale);
	return iv;
}

void krping_intervals_start(struct krping_intervals *iv, u64 now)
{
	if (!iv)
		return;
	iv->started = now;
	iv->last = now;
	iv->peer_moved = now;
	krping_worker_start(&iv->worker, &iv->s->worker, clock_main, -1, "clock");
}

void krping_intervals_stop(struct krping_intervals *iv)
{
	if (!iv)
		return;
	iv->stopped = ktime_get_ns();
	WRITE_ONCE(iv->over, true);
	krping_kick(&iv->worker);
	krping_worker_join(&iv->worker);
	/* This goes ahead of the totals, and gives the last interval its latencies. */
	if (iv->started && !writes_records(iv->s)) {
		read_meters(iv, iv->stopped);
		tell_client(iv);
	}
}

/* The last interval has what the session's totals have beyond the others. */
void krping_intervals_finish(struct krping_intervals *iv)
{
	const struct krping_stats *total;
	struct krping_stats *stats;
	u64 end;

	if (!iv || !writes_records(iv->s))
		return;
	total = &iv->s->stats;
	stats = &iv->record.stats;
	end = krping_error(&iv->s->worker) ? iv->stopped : iv->started + total->elapsed_ns;
	read_meters(iv, end);
	if (iv->s->client && krping_server_measures(&iv->s->opts))
		hear_server(iv, end);
	if (total->valid) {
		stats->iters = total->iters - min(iv->iters, total->iters);
		stats->bytes = total->bytes - min(iv->bytes, total->bytes);
	}
	if (total->stall_ns > iv->longest_stall)
		stats->stall_ns = total->stall_ns;
	if (end <= iv->last && stats->iters)
		end = ktime_get_ns();
	if (end > iv->last)
		publish(iv, end);
}
