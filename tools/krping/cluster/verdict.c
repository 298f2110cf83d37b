// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The end of the output: the findings as records or as cases, and one screen for people. */
#include "tools/krping/cluster/findings.h"
#include "tools/krping/cluster/survey.h"
#include "tools/krping/cluster/unusable.h"
#include "tools/krping/cluster/verdict.h"
#include "tools/krping/format/ci.h"

/* Further findings are only named, by their kinds. */
#define MOST_IN_FULL	8
#define MOST_RAILS	4
#define INDENT		"    "

static __printf(2, 3) void say(FILE *out, const char *fmt, ...)
{
	__autofree char *text = NULL, *plain = NULL;
	va_list args;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		out_of_memory();
	va_end(args);
	plain = text_plain(text);
	fprintf(out, "%s\n", plain);
}

static void say_wrapped(FILE *out, const char *text)
{
	const size_t room = SCREEN_WIDTH - sizeof(INDENT);

	while (*text) {
		const char *blank = strlen(text) > room ? memrchr(text, ' ', room + 1) : NULL;
		size_t len = blank ? blank - text : strlen(text) > room ? strcspn(text, " ") :
									  strlen(text);

		say(out, INDENT "%.*s", (int)len, text);
		text += len + strspn(text + len, " ");
	}
}

static const char *rail_name(const struct rail *rail)
{
	const struct end *end = rail->ends;

	while (!end->facts)
		end++;
	return end->name;
}

static bool names_differ(const struct cluster *cluster, const struct rail *rail)
{
	for (const struct end *end = rail->ends; end < rail->ends + cluster->fleet.count; end++)
		if (end->facts && strcmp(end->name, rail_name(rail)))
			return true;
	return false;
}

static void say_figures(FILE *out, const struct cluster *cluster, const struct rail *rail,
			const struct command *command)
{
	__autofree char *median = NULL, *worst = NULL, *best = NULL;
	size_t count;
	float *scores = scores_sorted(cluster, rail, command, &count);

	if (count) {
		median = figure_text(cluster, command, scores[count / 2]);
		worst = figure_text(cluster, command, scores[0]);
		best = figure_text(cluster, command, scores[count - 1]);
		say(out, "%s on %s%s: median %s, worst %s, best %s", command->test, rail_name(rail),
		    names_differ(cluster, rail) ? " etc." : "", median, worst, best);
	}
	free(scores);
}

static void say_totals(FILE *out, const struct cluster *cluster, unsigned int seconds)
{
	__autofree char *spares = unusable_spares(cluster);
	size_t shown = 0;

	fprintf(out, "%u hosts, %llu pairs, %llu round%s, %u:%02u", cluster->fleet.count,
		cluster->pairs, cluster->rounds, cluster->rounds == 1 ? "" : "s", seconds / 60,
		seconds % 60);
	if (cluster->retests)
		fprintf(out, "; %llu retests cleared %llu suspects", cluster->retests,
			cluster->cleared);
	fputc('\n', out);
	for (size_t at = 0; at < cluster->nr_rails; at++) {
		const struct rail *rail = &cluster->rails[at];

		if (rail->count == 1 && cluster->nr_rails > 1)
			say(out, "%s is not tested, since only one host can use it",
			    rail_name(rail));
		else if (shown++ < MOST_RAILS)
			for (size_t i = 0; i < cluster->nr_commands; i++)
				say_figures(out, cluster, rail, &cluster->commands[i]);
	}
	if (spares)
		say(out, "Spare ports are not tested: %s", spares);
	if (cluster->fleet.count - cluster->fleet.lost == 2)
		say(out, "With two hosts, speed is compared only between the directions.");
}

static void say_finding(FILE *out, const struct cluster *cluster, const struct culprit *culprit)
{
	__autofree char *names = names_text(cluster, culprit->hosts, culprit->count);
	struct json_object *record = finding_record(cluster, culprit);

	say(out, "%s%s%s", culprit->kind, *names ? ": " : "", names);
	say_wrapped(out, string_of(record, "reason"));
	if (culprit->count)
		say(out, INDENT "repeat: %s", string_of(record, "command"));
	json_object_put(record);
}

/* The hosts of the findings from @first on that are of @kind, or of any if it is NULL. */
static char *named_hosts(const struct cluster *cluster, size_t first, const char *kind)
{
	bool *named = must(calloc(cluster->fleet.count, sizeof(*named)));
	u32 *hosts = must(calloc(cluster->fleet.count, sizeof(*hosts))), count = 0;
	char *text;

	for (size_t at = first; at < cluster->nr_findings; at++) {
		const struct culprit *culprit = &cluster->findings[at];

		if (kind && strcmp(culprit->kind, kind))
			continue;
		for (u32 i = 0; i < culprit->count; i++)
			named[culprit->hosts[i]] = true;
	}
	for (u32 host = 0; host < cluster->fleet.count; host++)
		if (named[host])
			hosts[count++] = host;
	text = names_text(cluster, hosts, count);
	free(hosts);
	free(named);
	return text;
}

static void say_findings(FILE *out, const struct cluster *cluster)
{
	const size_t count = cluster->nr_findings;
	__autofree char *all = named_hosts(cluster, 0, NULL);
	struct strtab kinds = {};

	fputc('\n', out);
	for (size_t at = 0; at < count; at++) {
		const char *kind = cluster->findings[at].kind;
		__autofree char *names = NULL;

		if (at < MOST_IN_FULL) {
			say_finding(out, cluster, &cluster->findings[at]);
		} else if (strtab_add_new(&kinds, kind)) {
			names = named_hosts(cluster, at, kind);
			say(out, "also %s%s%s", kind, *names ? ": " : "", names);
		}
	}
	strtab_free(&kinds);
	if (count > MOST_IN_FULL)
		say(out, "The records of --json have every finding in full.");
	if (count)
		say(out, "FAIL: %zu finding%s%s%s", count, count == 1 ? "" : "s",
		    *all ? ": " : "", all);
	else
		say(out, "PASS: every host was tested, and none is at fault");
}

/* A host's case has the first of its findings, and the reasons of all. */
static void add_case(struct report *report, const struct cluster *cluster, u32 host)
{
	struct json_object *record = NULL;
	__autofree char *reasons = NULL;

	for (size_t at = 0; at < cluster->nr_findings; at++) {
		const struct culprit *culprit = &cluster->findings[at];

		if (!finding_names(culprit, host))
			continue;
		record = record ?: finding_record(cluster, culprit);
		text_add(&reasons, "; ", "%s: %s", culprit->kind, culprit->reason);
	}
	if (!record) {
		record = record_new();
		set_string(record, "verdict", report->cut_short ? "skip" : "pass");
	}
	if (reasons && !member(record, "errno"))
		set_string(record, "errno", string_of(record, "finding"));
	set_string(record, "reason", reasons ?: "the check was stopped");
	report_add(report, "cluster", name_of(cluster, host), record)->repeat =
		must(strdup(string_of(record, "command")));
	json_object_put(record);
}

void verdict_print(const struct cluster *cluster, enum format format, double seconds)
{
	struct report report = { .cut_short = cluster_stopped(cluster) };
	FILE *screen = format == FORMAT_TEXT ? stdout : stderr;

	for (size_t at = 0; at < cluster->nr_findings && format == FORMAT_JSON; at++) {
		struct json_object *record = finding_record(cluster, &cluster->findings[at]);

		output_json(stdout, record);
		output_flush();
		json_object_put(record);
	}
	if (format == FORMAT_TAP || format == FORMAT_JUNIT) {
		for (u32 host = 0; host < cluster->fleet.count; host++)
			add_case(&report, cluster, host);
		ci_print(format, &report);
		output_flush();
		report_free(&report);
	}
	say_totals(screen, cluster, seconds);
	say_findings(screen, cluster);
}
