// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Two result files, cut down to what "krping compare" needs of each record. */
#include "tools/krping/records/digest.h"
#include "tools/krping/records/reader.h"
#include "tools/krping/records/settings.h"

/* A label for people, which also serves as the key. */
static char *what_of(struct json_object *record, const struct settings *settings)
{
	__autofree char *name = full_name(record), *size = NULL;

	if (record_kind(record) == RECORD_FINDING) {
		__autofree char *hosts = hosts_of(record);

		return text_new("%s%s%s", name, *hosts ? " " : "", hosts);
	}
	if (member(record, "size") && !member(record, "case"))
		size = text_size(number_of(record, "size"));
	return text_new("%s%s%s%s%s%s", name, *settings->essential ? "," : "", settings->essential,
			size ? " " : "", size ?: "", is_server(record) ? " (server)" : "");
}

static u32 add_test(struct digest *digest, char *text)
{
	u32 known = digest->tests.count, test = strtab_take(&digest->tests, text);

	if (test == known)
		digest->passes = grow(digest->passes, known, sizeof(*digest->passes));
	return test;
}

/* The pairs of a cluster are repeats of one measurement, whatever their devices are called. */
static void place_result(struct digest *digest, struct result *result, struct json_object *record)
{
	const char *host = string_of(record, "host"), *peer = string_of(record, "peer_host");

	if (result->is_finding)
		return;
	result->hosts = strtab_take(&digest->strings, hosts_of(record));
	if (!record_of_pair(record)) {
		result->device = strtab_add(&digest->strings, string_of(record, "device"));
		return;
	}
	result->host = strtab_add(&digest->strings, host);
	result->peer_host = strtab_add(&digest->strings, peer);
	result->is_retest = record_is_retest(record);
	result->ticket = superseded_note(&digest->superseded, record);
	if (digest->side == NEW) {
		strtab_add(&digest->new_hosts, host);
		strtab_add(&digest->new_hosts, peer);
	}
}

static void add_result(struct digest *digest, struct json_object *record)
{
	struct settings settings = settings_of(record);
	struct strtab *strtab = &digest->strings;
	struct result result = {
		.side = digest->side,
		.verdict = verdict_of(record),
		.speed_kind = record_speed_kind(record, &settings),
		.is_finding = record_kind(record) == RECORD_FINDING,
	};

	result.what = strtab_take(strtab, what_of(record, &settings));
	result.name = strtab_add(strtab, string_of(record, "name"));
	result.settings = strtab_add(strtab, settings.incidental);
	place_result(digest, &result, record);
	result.error = strtab_add(strtab, string_of(record, "errno"));
	if (digest->side == NEW && result.verdict != KRPING_PASS)
		result.reason = strtab_add(strtab, string_of(record, "reason"));
	if (!member(record, "case") && !result.is_finding)
		result.test = add_test(digest, text_new("%s %s,%s", string_of(record, "role"),
							string_of(record, "test"),
						      settings.essential));
	metrics_of(record, result.metrics);
	settings_free(&settings);
	digest->results = grow(digest->results, digest->count, sizeof(result));
	digest->results[digest->count++] = result;
}

static void take(void *context, struct json_object *record, const char *text, size_t len)
{
	struct digest *digest = context;

	if (record_has_verdict(record))
		add_result(digest, record);
	else if (record_kind(record) == RECORD_INVENTORY)
		upgrades_note(&digest->upgrades, record, digest->side == NEW);
}

/* Of the results from @first on, which are those of one file. */
static void drop_superseded(struct digest *digest, size_t first)
{
	size_t end = digest->count;

	digest->count = first;
	for (const struct result *r = digest->results + first; r < digest->results + end; r++) {
		if (is_superseded(&digest->superseded, r->ticket))
			continue;
		digest->passes[r->test][r->side] += r->verdict == KRPING_PASS;
		digest->results[digest->count++] = *r;
	}
	superseded_free(&digest->superseded);
	digest->superseded = (struct superseded){};
}

void digest_read(struct digest *digest, char * const paths[SIDES])
{
	strtab_add(&digest->strings, "");
	add_test(digest, text_new("%s", ""));
	for (digest->side = OLD; digest->side < SIDES; digest->side++) {
		size_t first = digest->count;
		struct records records = records_read(paths[digest->side], take, digest);

		if (records.count && digest->count == first)
			warnx("%s holds no verdict", records.path);
		if (digest->count == first)
			errx(EXIT_USAGE, "there is nothing to compare");
		drop_superseded(digest, first);
		digest->torn |= records.torn;
	}
}

void digest_free(struct digest *digest)
{
	strtab_free(&digest->strings);
	strtab_free(&digest->tests);
	strtab_free(&digest->new_hosts);
	upgrades_free(&digest->upgrades);
	free(digest->passes);
	free(digest->results);
}
