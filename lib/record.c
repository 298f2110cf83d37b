// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A record as JSON, and as the line in the kernel log. */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/string.h>

#include "lib/errname.h"
#include "lib/number.h"
#include "lib/record.h"

const char * const krping_verdict_names[KRPING_VERDICTS] = {
	[KRPING_PASS]		= "pass",
	[KRPING_FAIL]		= "fail",
	[KRPING_SKIP]		= "skip",
	[KRPING_STOPPED]	= "stopped",
};

const u32 krping_percentiles[KRPING_PERCENTILES] = {
	100000, 250000, 500000, 750000, 900000, 950000, 990000, 999000, 999900, 999990
};

enum krping_verdict krping_verdict(int err)
{
	switch (err) {
	case 0:
		return KRPING_PASS;
	case -EOPNOTSUPP:
		return KRPING_SKIP;
	case -EINTR:
	case -ECANCELED:
		return KRPING_STOPPED;
	default:
		return KRPING_FAIL;
	}
}

/*
 * Long division, a decimal digit at a time: amount * 10^9 overflows after 18 GB,
 * and mul_u64_u64_div_u64() traps on a quotient that a peer's figures can give.
 */
u64 krping_per_second(u64 amount, u64 ns)
{
	u64 rest, rate;
	int digit;

	if (!ns || ns > U64_MAX / 10)
		return 0;
	rate = div64_u64_rem(amount, ns, &rest);
	for (digit = 0; digit < 9; digit++) {
		if (rate >= U64_MAX / 10)
			return U64_MAX;
		rate = rate * 10 + div64_u64_rem(rest * 10, ns, &rest);
	}
	return rate;
}

static void json_string(struct seq_buf *out, const char *key, const char *value)
{
	if (!value)
		return;
	seq_buf_printf(out, ",\"%s\":", key);
	krping_text_json(out, value);
}

static void json_number(struct seq_buf *out, const char *key, u64 value)
{
	seq_buf_printf(out, ",\"%s\":%llu", key, value);
}

static void line_string(struct seq_buf *out, const char *key, const char *value)
{
	if (!value)
		return;
	seq_buf_printf(out, " %s=", key);
	if (strpbrk(value, " \"\\=") || krping_printable_chars(value) <= 0)
		krping_text_json(out, value);
	else
		seq_buf_printf(out, "%s", value);
}

static void line_number(struct seq_buf *out, const char *key, u64 value)
{
	seq_buf_printf(out, " %s=%llu", key, value);
}

typedef void number_fn(struct seq_buf *out, const char *key, u64 value);

/* All that follows "iters". */
static void add_rates(const struct krping_stats *stats, struct seq_buf *out, number_fn *number)
{
	number(out, "bytes", stats->bytes);
	number(out, "elapsed_ns", stats->elapsed_ns);
	number(out, "bytes_per_s", krping_per_second(stats->bytes, stats->elapsed_ns));
	number(out, "msgs_per_s", krping_per_second(stats->iters, stats->elapsed_ns));
}

static void add_stats(const struct krping_record *record, struct seq_buf *out, number_fn *number)
{
	const struct krping_stats *stats = &record->stats;

	if (record->size)
		number(out, "size", record->size);
	if (!stats->valid)
		return;
	number(out, "iters", stats->iters);
	add_rates(stats, out, number);
	if (stats->has_lost)
		number(out, "lost", stats->lost);
}

static void json_latency(const struct krping_stats *stats, struct seq_buf *out)
{
	static const char * const names[KRPING_LATS] = {
		"min", "p50", "p99", "p999", "max", "mean", "stddev"
	};
	int i;

	if (!stats->has_lat)
		return;
	for (i = 0; i < KRPING_LATS; i++)
		seq_buf_printf(out, "%s\"%s\":%llu", i ? "," : ",\"lat_ns\":{", names[i],
			       stats->lat_ns[i]);
	seq_buf_printf(out, "}");
}

static void json_unless_zero(struct seq_buf *out, const char *key, u64 value)
{
	if (value)
		json_number(out, key, value);
}

static void json_parts(const struct krping_stats *parts, struct seq_buf *out)
{
	static const char * const names[KRPING_PARTS] = {
		"read", "write", "slowest_qp", "fastest_qp", "from_client", "from_server"
	};
	int i;

	for (i = 0; i < KRPING_PARTS; i++) {
		if (!parts[i].valid)
			continue;
		seq_buf_printf(out, ",\"%s\":{\"iters\":%llu", names[i], parts[i].iters);
		add_rates(&parts[i], out, json_number);
		json_latency(&parts[i], out);
		seq_buf_printf(out, "}");
	}
}

static void json_percentiles(const u64 *ns, struct seq_buf *out)
{
	int i;

	if (!ns[KRPING_PERCENTILES - 1])
		return;
	for (i = 0; i < KRPING_PERCENTILES; i++) {
		seq_buf_printf(out, "%s\"", i ? "," : ",\"percentiles_ns\":{");
		krping_number_format(out, KRPING_PERCENT, krping_percentiles[i]);
		seq_buf_printf(out, "\":%llu", ns[i]);
	}
	seq_buf_printf(out, "}");
}

static void json_cpu(const struct krping_cpu_use *cpu, struct seq_buf *out)
{
	const char *before = ",\"cpu\":{";
	int i;

	for (i = 0; i < 2; i++) {
		if (!cpu[i].cpus)
			continue;
		seq_buf_printf(out, "%s\"%s\":{\"threads_ns\":%llu,\"host_ns\":%llu,\"cpus\":%llu}",
			       before, i ? "server" : "client", cpu[i].threads_ns, cpu[i].host_ns,
			       cpu[i].cpus);
		before = ",";
	}
	if (cpu[0].cpus || cpu[1].cpus)
		seq_buf_printf(out, "}");
}

static void json_detail(const struct krping_detail *detail, struct seq_buf *out)
{
	json_unless_zero(out, "offered_per_s", detail->offered_per_s);
	json_percentiles(detail->percentiles_ns, out);
	json_parts(detail->parts, out);
	if (detail->waits_polled || detail->waits_event)
		seq_buf_printf(out, ",\"waits\":{\"polled\":%llu,\"event\":%llu}",
			       detail->waits_polled, detail->waits_event);
	json_cpu(detail->cpu, out);
}

static void json_exploration(const struct krping_exploration *exploration, struct seq_buf *out)
{
	json_number(out, "programs", exploration->programs);
	json_number(out, "steps", exploration->steps);
	json_number(out, "failures", exploration->failures);
	if (!exploration->program)
		return;
	json_string(out, "program", exploration->program);
	json_number(out, "replays", exploration->replays);
	json_number(out, "replays_failed", exploration->replays_failed);
}

static void json_trace(const struct krping_evidence *evidence, struct seq_buf *out)
{
	u32 i;

	seq_buf_printf(out, ",\"trace\":[");
	for (i = 0; i < evidence->nr_lines; i++) {
		seq_buf_printf(out, "%s{\"side\":\"%s\"", i ? "," : "", evidence->lines[i].role);
		json_number(out, "ago_ns", evidence->lines[i].ago_ns);
		json_string(out, "what", evidence->lines[i].what);
		seq_buf_printf(out, "}");
	}
	seq_buf_printf(out, "]");
}

static void json_evidence(const struct krping_evidence *evidence, struct seq_buf *out)
{
	u32 i;

	if (evidence->traced)
		json_trace(evidence, out);
	seq_buf_printf(out, ",\"counters\":{");
	for (i = 0; i < evidence->nr_counters; i++) {
		seq_buf_printf(out, "%s", i ? "," : "");
		krping_text_json(out, evidence->counters[i].name);
		seq_buf_printf(out, ":%llu", evidence->counters[i].by);
	}
	seq_buf_printf(out, "}");
}

void krping_record_json(const struct krping_record *record, struct seq_buf *out)
{
	seq_buf_printf(out, "{\"schema\":%d", KRPING_SCHEMA);
	json_number(out, "seq", record->seq);
	json_number(out, "time", record->time);
	json_number(out, "run", record->run);
	json_string(out, "name", record->name);
	json_string(out, "role", record->role);
	json_string(out, "test", record->test);
	json_string(out, "case", record->test_case);
	json_string(out, "rule", record->rule);
	json_unless_zero(out, "interval", record->interval);
	json_unless_zero(out, "at_ns", record->at_ns);
	json_unless_zero(out, "probe", record->probe);
	if (krping_has_verdict(record))
		json_string(out, "verdict", krping_verdict_names[krping_verdict(record->err)]);
	if (record->err) {
		json_string(out, "errno", krping_verdict_errname(record->err));
		json_string(out, "reason", record->reason);
		json_string(out, "wc_status", record->wc_status);
		if (record->wc_status)
			json_number(out, "vendor_err", record->vendor_err);
		json_string(out, "event", record->event);
	}
	json_string(out, "device", record->device);
	json_string(out, "driver", record->driver);
	json_string(out, "firmware", record->firmware);
	json_string(out, "transport", record->transport);
	if (record->has_node)
		json_number(out, "numa_node", record->node);
	json_string(out, "kernel", record->kernel);
	json_string(out, "local", record->local);
	json_string(out, "peer", record->peer);
	json_unless_zero(out, "link_bits_per_s", record->link_bits_per_s);
	json_unless_zero(out, "mtu", record->mtu);
	json_unless_zero(out, "iodepth", record->iodepth);
	add_stats(record, out, json_number);
	if (record->stats.has_sent)
		json_number(out, "sent", record->stats.sent);
	json_latency(&record->stats, out);
	if (record->stats.has_off_cpu)
		json_number(out, "off_cpu_ns", record->stats.off_cpu_ns);
	if (record->stats.has_stall)
		json_number(out, "stall_ns", record->stats.stall_ns);
	if (record->detail)
		json_detail(record->detail, out);
	if (record->exploration)
		json_exploration(record->exploration, out);
	json_string(out, "options", record->options);
	if (record->evidence)
		json_evidence(record->evidence, out);
	seq_buf_printf(out, "}");
}

/* A failure's reason is not here: it has a line of its own before this one. */
void krping_record_line(const struct krping_record *record, struct seq_buf *out)
{
	enum krping_verdict verdict = krping_verdict(record->err);

	seq_buf_printf(out, "result");
	line_string(out, "verdict", krping_verdict_names[verdict]);
	line_string(out, "test", record->test);
	line_string(out, "role", record->role);
	line_string(out, "name", record->name);
	line_string(out, "device", record->device);
	line_string(out, "peer", record->peer);
	add_stats(record, out, line_number);
	if (record->tally) {
		line_number(out, "passes", record->tally[KRPING_PASS]);
		line_number(out, "failures", record->tally[KRPING_FAIL]);
		line_number(out, "skips", record->tally[KRPING_SKIP]);
	}
	if (record->stats.has_lat) {
		line_number(out, "lat_p50_ns", record->stats.lat_ns[KRPING_LAT_P50]);
		line_number(out, "lat_p99_ns", record->stats.lat_ns[KRPING_LAT_P99]);
	}
	if (record->err)
		line_string(out, "errno", krping_verdict_errname(record->err));
	if (verdict == KRPING_FAIL)
		return;
	if (record->err)
		line_string(out, "reason", record->reason);
	krping_text_calm(out->buffer);
}
