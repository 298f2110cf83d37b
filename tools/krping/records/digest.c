// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Two result files, cut down to what "krping compare" needs of each record. */
#include "tools/krping/records/digest.h"
#include "tools/krping/records/reader.h"
#include "tools/krping/records/settings.h"

#define FEW_ITERATIONS	100
#define BRIEF_NS	5e9

/* Such as the pings of "krping check", whose time is noise. */
static bool only_checks_data(struct json_object *record, const struct settings *settings)
{
	return starts_with(settings->essential, "validate") &&
	       number_of(record, "iters") < FEW_ITERATIONS &&
	       !(number_of(record, "elapsed_ns") >= BRIEF_NS) &&
	       !setting_in(settings->incidental, "duration").len;
}

static enum speed_kind speed_kind_of(struct json_object *record, const struct settings *settings)
{
	/* These are not about bytes: the lengths of "fr" even follow the seed. */
	static const char * const by_rate[] = { "fr", "txn", "conn", NULL };
	const char *test = string_of(record, "test");

	if (only_checks_data(record, settings))
		return BY_NOTHING;
	if (strstr(test, "_lat"))
		return BY_LATENCY;
	return among(test, by_rate) ? BY_RATE : BY_BANDWIDTH;
}

/* A label for people, which also serves as the key. */
static char *what_of(struct json_object *record, const struct settings *settings)
{
	__autofree char *name = full_name(record), *size = NULL;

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

static void take(void *context, struct json_object *record, const char *text, size_t len)
{
	struct settings settings = settings_of(record);
	struct digest *digest = context;
	struct strtab *strtab = &digest->strings;
	struct result result = {
		.side = digest->side,
		.verdict = verdict_of(record),
		.speed_kind = speed_kind_of(record, &settings),
	};

	result.what = strtab_take(strtab, what_of(record, &settings));
	result.device = strtab_add(strtab, string_of(record, "device"));
	result.name = strtab_add(strtab, string_of(record, "name"));
	result.settings = strtab_add(strtab, settings.incidental);
	result.hosts = strtab_take(strtab, hosts_of(record));
	result.error = strtab_add(strtab, string_of(record, "errno"));
	if (digest->side == NEW && result.verdict != KRPING_PASS)
		result.reason = strtab_add(strtab, string_of(record, "reason"));
	if (!member(record, "case"))
		result.test = add_test(digest, text_new("%s %s,%s", string_of(record, "role"),
							string_of(record, "test"),
						      settings.essential));
	digest->passes[result.test][digest->side] += result.verdict == KRPING_PASS;
	metrics_of(record, result.metrics);
	settings_free(&settings);
	digest->results = grow(digest->results, digest->count, sizeof(result));
	digest->results[digest->count++] = result;
}

void digest_read(struct digest *digest, char * const paths[SIDES])
{
	strtab_add(&digest->strings, "");
	add_test(digest, text_new("%s", ""));
	for (digest->side = OLD; digest->side < SIDES; digest->side++) {
		struct records records = records_read(paths[digest->side], take, digest);

		if (!records.count)
			errx(EXIT_USAGE, "there is nothing to compare");
		digest->torn |= records.torn;
	}
}

void digest_free(struct digest *digest)
{
	strtab_free(&digest->strings);
	strtab_free(&digest->tests);
	free(digest->passes);
	free(digest->results);
}
