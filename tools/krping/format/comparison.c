// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A whole comparison as a table, as JSON and as JUnit. Its rows would take more memory than
 * the records, so each pass over it makes them anew.
 */
#include "tools/krping/format/ci.h"
#include "tools/krping/format/comparison.h"
#include "tools/krping/format/grid.h"
#include "tools/krping/records/judge.h"

/* One bad host of a cluster is in hundreds of pairs. So many of each mark are listed. */
#define MOST_PAIR_ROWS	10
#define MOST_HOSTS	5

struct pass {
	struct comparison *c;
	void (*row)(struct pass *pass, const struct row *row);
	void (*end)(struct pass *pass);		/* of a measurement */
	bool folds;				/* leaves out the rows past MOST_PAIR_ROWS */

	/* Of the measurement so far. */
	enum finding worst;
	unsigned int pair_rows[FINDINGS], listed, folded;
	u32 *blame;		/* for each string: in how many of those rows it is a host */
	u32 *blamed, nr_blamed;	/* the strings for which that is not 0 */
	char *message;

	int widths[CHANGE_CELLS];
	bool has_rows, has_reasons;
	const char *command;
};

static void blame(struct pass *pass, u32 host)
{
	if (pass->blame[host]++)
		return;
	pass->blamed = grow(pass->blamed, pass->nr_blamed, sizeof(*pass->blamed));
	pass->blamed[pass->nr_blamed++] = host;
}

static void take_row(void *context, const struct row *row)
{
	const struct result *r = row->sides[row->sides[NEW].count ? NEW : OLD].first;
	struct pass *pass = context;

	pass->worst = min(pass->worst, row->finding);
	if (pass->folds && row->hosts && r->host) {
		blame(pass, r->host);
		if (r->peer_host != r->host)
			blame(pass, r->peer_host);
		if (++pass->pair_rows[row->finding] > MOST_PAIR_ROWS) {
			pass->folded++;
			return;
		}
		pass->listed++;
	}
	pass->row(pass, row);
}

/* What was left out of the measurement, or NULL. */
static char *folded_text(const struct pass *pass)
{
	u32 most = 0;

	if (!pass->folded)
		return NULL;
	for (u32 i = 0; i < pass->nr_blamed; i++)
		if (pass->blame[pass->blamed[i]] > pass->blame[most])
			most = pass->blamed[i];
	return text_new("and %u more rows of pairs, which --json lists; %s is in %u of all %u",
			pass->folded, text_at(&pass->c->digest, most), pass->blame[most],
			pass->listed + pass->folded);
}

static void run_pass(struct pass *pass)
{
	struct comparison *c = pass->c;
	struct judge judge = { &c->digest, c->threshold, take_row, pass };

	pass->blame = must(calloc(c->digest.strings.count, sizeof(*pass->blame)));
	for (size_t i = 0; i < c->pairs.count; i++) {
		c->view.pair = &c->pairs.all[i];
		pass->worst = FINDINGS;
		memset(pass->pair_rows, 0, sizeof(pass->pair_rows));
		pass->listed = 0;
		pass->folded = 0;
		judge_pair(&judge, c->view.pair);
		if (pass->end)
			pass->end(pass);
		while (pass->nr_blamed)
			pass->blame[pass->blamed[--pass->nr_blamed]] = 0;
	}
	free(pass->blame);
	free(pass->blamed);
}

static void tally_row(struct pass *pass, const struct row *row)
{
	pass->c->compared |= row->finding >= FIXED && row->finding <= SAME && row->sides[NEW].count;
}

static void tally_end(struct pass *pass)
{
	pass->c->tally[pass->worst]++;
}

/* This comes before any of the others. */
void comparison_tally(struct comparison *c)
{
	run_pass(&(struct pass){ c, tally_row, tally_end });
}

static bool is_listed(const struct pass *pass, const struct row *row)
{
	return row->metric != METRICS || *change_mark(&pass->c->view, row->finding);
}

static bool is_explained(const struct pass *pass, const struct row *row)
{
	return row->failure && change_fails(&pass->c->view, row->finding);
}

/* Nothing follows the note, so it needs no width. */
static void put_row(struct pass *pass, const struct row *row, bool measure)
{
	char *cells[CHANGE_CELLS];

	if (!is_listed(pass, row))
		return;
	change_cells(&pass->c->view, row, cells);
	cells[CHANGE_CELLS - 1] = measure ? text_new("%s", "") : change_note(&pass->c->view, row);
	if (measure)
		grid_measure(CHANGE_ALIGN, pass->widths, cells);
	else
		grid_print_row(CHANGE_ALIGN, pass->widths, cells);
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		free(cells[i]);
	pass->has_rows = true;
	pass->has_reasons |= is_explained(pass, row);
}

static void measure_row(struct pass *pass, const struct row *row)
{
	put_row(pass, row, true);
}

static void print_row(struct pass *pass, const struct row *row)
{
	put_row(pass, row, false);
}

static void print_folded(struct pass *pass)
{
	__autofree char *text = folded_text(pass);

	if (text)
		print_line("  %s", text);
}

static void print_reason(struct pass *pass, const struct row *row)
{
	__autofree char *label = NULL;

	if (!is_explained(pass, row))
		return;
	label = change_label(&pass->c->view, row);
	print_line("%s: %s", label, text_at(&pass->c->digest, row->failure->reason));
}

static void print_upgrades(const struct upgrades *upgrades)
{
	for (u32 n = 0; n < upgrades->keys.count; n++) {
		const struct upgrade *u = &upgrades->all[n];
		__autofree char *hosts = NULL;

		for (u32 i = 0; i < u->hosts.count && i < MOST_HOSTS; i++)
			text_add(&hosts, ", ", "%s", u->hosts.texts[i]);
		if (u->hosts.count > MOST_HOSTS)
			text_add(&hosts, " ", "and %u more", u->hosts.count - MOST_HOSTS);
		print_line("%s %s -> %s on %s", u->field, *u->old ? u->old : "none",
			   *u->new ? u->new : "none", hosts);
	}
	putchar('\n');
}

void comparison_text(struct comparison *c)
{
	static char * const titles[] = { "test", "old", "new", "change", "" };
	struct pass measure = { c, measure_row, .folds = true };
	struct pass print = { c, print_row, print_folded, .folds = true };
	__autofree char *totals = NULL;

	grid_measure(CHANGE_ALIGN, measure.widths, titles);
	run_pass(&measure);
	if (measure.has_rows) {
		memcpy(print.widths, measure.widths, sizeof(print.widths));
		grid_print_row(CHANGE_ALIGN, print.widths, titles);
		run_pass(&print);
		putchar('\n');
	}
	if (measure.has_reasons) {
		run_pass(&(struct pass){ c, print_reason, .folds = true });
		putchar('\n');
	}
	if (c->digest.upgrades.keys.count)
		print_upgrades(&c->digest.upgrades);
	for (enum finding finding = 0; finding < FINDINGS; finding++)
		if (c->tally[finding])
			text_add(&totals, ", ", "%u %s", c->tally[finding], change_total(finding));
	printf("%s; the threshold is %g%%\n", totals, c->threshold);
}

static void json_row(struct pass *pass, const struct row *row)
{
	struct json_object *object = change_json(&pass->c->view, row);

	putchar(pass->has_rows ? ',' : ' ');
	output_json(stdout, object);
	json_object_put(object);
	pass->has_rows = true;
}

static void json_upgrade(const struct upgrade *u)
{
	struct json_object *object = must(json_object_new_object());
	struct json_object *hosts = must(json_object_new_array());

	set_string(object, "field", u->field);
	set_string(object, "old", u->old);
	set_string(object, "new", u->new);
	set_member(object, "hosts", hosts);
	for (u32 i = 0; i < u->hosts.count; i++)
		if (json_object_array_add(hosts, must(json_object_new_string(u->hosts.texts[i]))))
			out_of_memory();
	output_json(stdout, object);
	json_object_put(object);
}

/* One object, with a line for each row. @status is the one that the command exits with. */
void comparison_json(struct comparison *c, int status)
{
	static const char * const verdicts[] = {
		[EXIT_PASS] = "pass", [EXIT_FAIL] = "fail", [EXIT_SKIP] = "skip",
		[EXIT_USAGE] = "torn",
	};
	const struct upgrades *upgrades = &c->digest.upgrades;

	printf("{\"verdict\":\"%s\",\"threshold\":%g,\"totals\":{", verdicts[status], c->threshold);
	for (enum finding finding = 0; finding < FINDINGS; finding++)
		printf("%s\"%s\":%u", finding ? "," : "", change_key(finding), c->tally[finding]);
	puts("},\"rows\":[");
	run_pass(&(struct pass){ c, json_row });
	puts("],\"inventory\":[");
	for (u32 i = 0; i < upgrades->keys.count; i++) {
		putchar(i ? ',' : ' ');
		json_upgrade(&upgrades->all[i]);
	}
	puts("]}");
}

static enum status status_of(const struct change_view *view, enum finding finding)
{
	if (change_fails(view, finding))
		return FAILED;
	if (finding == STILL_FAILS)
		return KNOWN;
	return finding >= FIXED && finding <= NOW_RUNS ? PASSED : SKIPPED;
}

static void junit_row(struct pass *pass, const struct row *row)
{
	const struct change_view *view = &pass->c->view;
	char *cells[CHANGE_CELLS - 1];

	if (!change_fails(view, row->finding))
		return;
	change_cells(view, row, cells);
	text_add(&pass->message, "; ", "%s: %s -> %s", cells[0], cells[1], cells[2]);
	text_add(&pass->message, " ", "%s", cells[3]);
	text_add(&pass->message, " ", "%s", change_mark(view, row->finding));
	if (row->failure)
		text_add(&pass->message, ": ", "%s", text_at(view->digest, row->failure->reason));
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		free(cells[i]);
}

static void junit_end(struct pass *pass)
{
	const struct change_view *view = &pass->c->view;
	__autofree char *name = pair_label(view->digest, view->pair), *folded = folded_text(pass);
	struct entry entry = {
		.port = "compare", .name = name, .record = must(json_object_new_object()),
		.repeat = (char *)pass->command, .status = status_of(view, pass->worst),
		.known_why = "",
	};

	if (pass->message && folded)
		text_add(&pass->message, "; ", "%s", folded);
	set_string(entry.record, "errno", change_mark(view, pass->worst));
	set_string(entry.record, "reason", pass->message ?: change_total(pass->worst));
	ci_entry(FORMAT_JUNIT, &entry, 0);
	json_object_put(entry.record);
	free(pass->message);
	pass->message = NULL;
}

/* A case for each measurement. @command repeats the comparison. */
void comparison_junit(struct comparison *c, const char *command)
{
	struct report report = { .cut_short = c->digest.torn };

	for (enum finding finding = 0; finding < FINDINGS; finding++)
		report.tally[status_of(&c->view, finding)] += c->tally[finding];
	ci_begin(FORMAT_JUNIT, &report);
	run_pass(&(struct pass){ c, junit_row, junit_end, .folds = true, .command = command });
	ci_end(FORMAT_JUNIT, &report);
}
