// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <locale.h>
#include <unistd.h>

#include "parse.h"
#include "lib/errname.h"
#include "lib/record.h"

static const struct krping_record example = {
	.seq = 7, .time = 1798200000, .name = "a", .role = "client", .test = "send_lat",
	.device = "rxe0", .driver = "rxe", .firmware = "", .transport = "roce", .kernel = "6.12.0",
	.has_node = true, .node = 0,
	.local = "192.0.2.1:40312", .peer = "192.0.2.1:7174", .size = 64,
	.stats = { .valid = true, .iters = 1000, .bytes = 64000, .elapsed_ns = 250000000 },
	.options = "client,addr=192.0.2.1,port=7174,test=send_lat,size=64,count=1000",
};

static char *json(const struct krping_record *record)
{
	struct seq_buf *out = new_text(KRPING_RECORD_LEN);

	krping_record_json(record, out);
	CHECK(!text_is_full(out));
	return out->buffer;
}

static char *log_line(const struct krping_record *record)
{
	struct seq_buf *out = new_text(KRPING_RECORD_LEN);

	krping_record_line(record, out);
	return out->buffer;
}

/* What jq, a parser that is not ours, prints for @input. */
static char *query(const char *filter, const char *input)
{
	FILE *in = tmpfile(), *out;
	char *output = scratch(SZ_1M);

	CHECK(in && fputs(input, in) >= 0 && !fflush(in));
	rewind(in);
	CHECK(dup2(fileno(in), STDIN_FILENO) >= 0);
	out = popen(format("jq -j '%s'", filter), "r");
	CHECK(out);
	output[fread(output, 1, SZ_1M - 1, out)] = '\0';
	CHECK_INT(pclose(out), 0);
	fclose(in);
	return output;
}

TEST(record_example)
{
	static const char * const parts[] = {
		"{\"schema\":1,\"seq\":7,\"time\":1798200000,\"run\":0,\"name\":\"a\",",
		"\"role\":\"client\",",
		"\"test\":\"send_lat\",\"verdict\":\"pass\",\"device\":\"rxe0\",",
		"\"driver\":\"rxe\",\"firmware\":\"\",\"transport\":\"roce\",\"numa_node\":0,",
		"\"kernel\":\"6.12.0\",\"local\":\"192.0.2.1:40312\",\"peer\":\"192.0.2.1:7174\",",
		"\"size\":64,\"iters\":1000,\"bytes\":64000,\"elapsed_ns\":250000000,",
		"\"bytes_per_s\":256000,\"msgs_per_s\":4000,\"options\":",
		"\"client,addr=192.0.2.1,port=7174,test=send_lat,size=64,count=1000\"}",
	};
	char *want = "";
	size_t i;

	for (i = 0; i < ARRAY_SIZE(parts); i++)
		want = format("%s%s", want, parts[i]);
	CHECK_STR(json(&example), want);
	CHECK_HAS(log_line(&example), "result verdict=pass test=send_lat role=client ");
	CHECK_HAS(log_line(&example), " size=64 iters=1000 bytes=64000 ");
}

TEST(record_leaves_out_what_does_not_apply)
{
	struct krping_record record = { .seq = 1, .time = 2, .reason = "stale", .vendor_err = 3 };

	CHECK_STR(json(&record),
		  "{\"schema\":1,\"seq\":1,\"time\":2,\"run\":0,\"verdict\":\"pass\"}");
	CHECK_STR(log_line(&record), "result verdict=pass");
}

TEST(record_of_an_exploration)
{
	struct krping_exploration exploration = { .programs = 200, .steps = 4000, .replays = 10 };
	struct krping_record record = example;

	record.exploration = &exploration;
	CHECK_HAS(json(&record), ",\"programs\":200,\"steps\":4000,\"failures\":0,\"options\":");
	exploration.program = repeat("sync/", KRPING_PROGRAM_LEN / 5);
	exploration.failures = 3;
	exploration.replays_failed = 4;
	CHECK_STR(query(".program", json(&record)), exploration.program);
	CHECK_STR(query("[.failures, .replays, .replays_failed] | @csv", json(&record)), "3,10,4");
}

TEST(record_verdicts)
{
	static const struct {
		int err;
		const char *verdict, *name;
	} rows[] = {
		{ -EOPNOTSUPP, "skip", "EOPNOTSUPP" }, { -EINTR, "stopped", "EINTR" },
		{ -ECANCELED, "stopped", "ECANCELED" }, { -EBADMSG, "fail", "EBADMSG" },
		{ -EIO, "fail", "EIO" }, { -ECONNREFUSED, "fail", "ECONNREFUSED" },
		{ -ECONNRESET, "fail", "ECONNRESET" }, { -ETIMEDOUT, "fail", "ETIMEDOUT" },
		{ -EPROTO, "fail", "EPROTO" }, { -ENODEV, "fail", "ENODEV" },
		{ -EADDRINUSE, "fail", "EADDRINUSE" }, { -ENOMEM, "fail", "ENOMEM" },
		{ -EINVAL, "fail", "EINVAL" }, { -E2BIG, "fail", "E2BIG" },
	};
	struct krping_record record = example;
	size_t i;

	record.reason = "why";
	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		record.err = rows[i].err;
		CHECK_HAS(json(&record), format("\"verdict\":\"%s\",", rows[i].verdict));
		CHECK_HAS(json(&record), format("\"errno\":\"%s\",", rows[i].name));
		CHECK_HAS(json(&record), "\"reason\":\"why\",");
		CHECK_HAS(json(&record), "\"iters\":1000,");
		CHECK_HAS(log_line(&record), format(" verdict=%s ", rows[i].verdict));
		CHECK_HAS(log_line(&record), format(" errno=%s", rows[i].name));
	}
}

/* A driver may return any errno at all. */
TEST(record_every_failure_carries_an_errno)
{
	struct krping_record record = { .reason = "why" };

	for (record.err = -1; record.err >= -EHWPOISON; record.err--) {
		context("errno %d", record.err);
		CHECK_HAS(json(&record), "\"errno\":\"E");
	}
}

TEST(record_failed_request)
{
	struct krping_record record = {
		.err = -EIO, .reason = "why", .wc_status = "remote access error", .vendor_err = 136,
		.event = "QP fatal error",
	};

	CHECK_STR(query("[.wc_status, .vendor_err, .event] | tojson", json(&record)),
		  "[\"remote access error\",136,\"QP fatal error\"]");
}

PROPERTY(record_any_name_survives_json, 4)
{
	char *records = "", *want = "";
	int i;

	for (i = 0; i < 100; i++) {
		struct krping_opts *opts = accepted(format("server,name=%s", random_label(64)));
		struct krping_record record = example;

		record.name = opts->name;
		record.options = formatted(opts, KRPING_OPTS_ALL);
		records = format("%s%s\n", records, json(&record));
		want = format("%s%s\nserver,name=%s\n", want, opts->name, opts->name);
	}
	CHECK_STR(query(".name, \"\\n\", .options, \"\\n\"", records), want);
}

/* jq forgives broken UTF-8 and some control characters, so those are checked apart. */
PROPERTY(record_any_bytes_give_valid_json, 4)
{
	char *records = "", *c;
	int i;

	CHECK(setlocale(LC_CTYPE, "C.UTF-8"));
	for (i = 0; i < 100; i++) {
		struct krping_record record = example;
		char *line;

		record.err = -EIO;
		record.name = random_string(64);
		record.reason = random_string(200);
		record.firmware = random_string(32);
		line = json(&record);
		context("%s", line);
		CHECK(mbstowcs(NULL, line, 0) != (size_t)-1);
		for (c = line; *c; c++)
			CHECK((u8)*c >= ' ');
		records = format("%s%s\n", records, line);
	}
	CHECK_STR(query(".peer", records), repeat("192.0.2.1:7174", 100));
}

TEST(record_longest_fits)
{
	char *word = repeat("\x01", KRPING_WORD_LEN - 1);
	struct krping_record record = {
		.seq = U64_MAX, .time = U64_MAX, .err = -EIO, .size = U32_MAX,
		.name = repeat("\x01", KRPING_NAME_LEN - 1),
		.reason = repeat("\x01", KRPING_LINE_LEN - 1), .options = repeat("\"", 2048),
		.role = word, .test = word, .wc_status = word, .event = word, .device = word,
		.driver = word, .firmware = word, .transport = word, .kernel = word,
		.local = word, .peer = word,
		.stats = { .valid = true, .iters = U64_MAX, .bytes = U64_MAX, .elapsed_ns = 1 },
	};
	struct krping_evidence *evidence = scratch(sizeof(*evidence));
	struct krping_detail *detail = memset(scratch(sizeof(*detail)), 1, sizeof(*detail));
	size_t i;

	record.detail = detail;
	*evidence = (struct krping_evidence){ .traced = true,
					      .nr_lines = ARRAY_SIZE(evidence->lines),
					      .nr_counters = ARRAY_SIZE(evidence->counters) };
	for (i = 0; i < evidence->nr_lines; i++) {
		evidence->lines[i] = (struct krping_trace_line){ "server", U64_MAX };
		memset(evidence->lines[i].what, '"', sizeof(evidence->lines[i].what) - 1);
	}
	for (i = 0; i < evidence->nr_counters; i++) {
		evidence->counters[i] = (struct krping_moved_counter){ .by = U64_MAX };
		memset(evidence->counters[i].name, '"', sizeof(evidence->counters[i].name) - 1);
	}
	record.evidence = evidence;
	CHECK_STR(query(".options | length", json(&record)), "2048");
}

TEST(record_has_its_evidence)
{
	static const struct krping_evidence evidence = {
		.traced = true,
		.nr_lines = 2,
		.lines = { { "client", 900, "post \"SEND\"" }, { "server", 0, "completion" } },
		.nr_counters = 2,
		.counters = { { "rcvd_rnr_err", 3 }, { "a\\b", 1 } },
	};
	struct krping_record record = example;

	CHECK_STR(query("has(\"trace\") or has(\"counters\")", json(&record)), "false");
	record.evidence = &evidence;
	CHECK_STR(query(".trace[] | .side, .ago_ns, .what", json(&record)),
		  "client900post \"SEND\"server0completion");
	CHECK_STR(query(".counters | tojson", json(&record)), "{\"rcvd_rnr_err\":3,\"a\\\\b\":1}");
}

TEST(record_has_its_detail)
{
	static const struct krping_detail detail = {
		.parts[KRPING_PART_WRITE] = { true, 3, 6000, .elapsed_ns = 2000000000 },
		.percentiles_ns = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 },
		.waits_event = 4,
		.cpu[1] = { 5, 6, 7 },
	};
	struct krping_record record = example;

	record.detail = &detail;
	CHECK_STR(query("[.read, .write.bytes_per_s, .waits] | tojson", json(&record)),
		  "[null,3000,{\"polled\":0,\"event\":4}]");
	CHECK_STR(query(".cpu | tojson", json(&record)),
		  "{\"server\":{\"threads_ns\":5,\"host_ns\":6,\"cpus\":7}}");
	CHECK_STR(query(".percentiles_ns | .[\"50\"], .[\"99.999\"]", json(&record)), "310");
}

TEST(record_of_an_interval_has_no_verdict)
{
	struct krping_record record = example;

	record.interval = 2;
	CHECK_STR(query(".interval, has(\"verdict\")", json(&record)), "2false");
}

TEST(record_only_a_failure_sounds_like_one)
{
	static const int errs[] = { 0, -EOPNOTSUPP, -EINTR, -ECANCELED };
	struct krping_record record = example;
	size_t i;

	record.name = "no Error";
	record.reason = "nothing FAILED\nat all";
	for (i = 0; i < ARRAY_SIZE(errs); i++) {
		char *line;

		record.err = errs[i];
		line = log_line(&record);
		context("%s", line);
		CHECK_HAS(line, " name=\"no_Error\" ");
		CHECK(!strcasestr(line, " error") && !strcasestr(line, " failed"));
		CHECK(!strchr(line, '\n'));
	}
}

TEST(record_rate_examples)
{
	CHECK_INT(krping_per_second(5, 0), 0);
	CHECK_INT(krping_per_second(2, 3000000000), 0);
	/* A week at 400 Gb/s. */
	CHECK_INT(krping_per_second(30240000000000000, 604800000000000), 50000000000);
	CHECK_INT(krping_per_second(U64_MAX, 1), U64_MAX);
}

PROPERTY(record_rate_is_exact, 20000)
{
	u64 amount = random_magnitude(), ns = random_magnitude() / 16 + 1;
	__uint128_t want = (__uint128_t)amount * 1000000000 / ns;

	context("%llu in %llu ns", amount, ns);
	CHECK_INT(krping_per_second(amount, ns), want > U64_MAX ? U64_MAX : want);
}
