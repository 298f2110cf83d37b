// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What has changed between two files: the rows of "krping compare", the worst first. */
#include "tools/krping/page/changes.h"
#include "tools/krping/page/hosts.h"
#include "tools/krping/records/judge.h"

#define MOST_ROWS	3000	/* of each finding */
#define MOST_HOST_ROWS	200	/* of each measurement */

struct sorter {
	const struct change_view *view;
	struct fragment rows[FINDINGS];
	size_t counts[FINDINGS], host_rows, left_out;
};

void page_changes_find(struct page_changes *changes, char * const paths[SIDES])
{
	struct comparison *c = &changes->comparison;

	c->view.digest = &c->digest;
	digest_read(&c->digest, paths);
	c->pairs = pairs_match(&c->digest);
	for (const struct pair *pair = c->pairs.all; pair < c->pairs.all + c->pairs.count; pair++)
		changes->related |= pair->sides[OLD].count && pair->sides[NEW].count;
	/* Such as a client's file and its server's, in which all would be missing. */
	if (!changes->related) {
		changes->totals = text_new("they have no measurement in common");
		return;
	}
	comparison_tally(c);
	for (enum finding finding = 0; finding < FINDINGS; finding++) {
		if (!c->tally[finding])
			continue;
		text_add(&changes->totals, ", ", "%u %s", c->tally[finding], change_total(finding));
		changes->worse |= change_fails(&c->view, finding);
	}
	text_add(&changes->totals, "; ", "the threshold is %g%%", c->threshold);
}

static void put_row(FILE *out, const struct change_view *view, const struct row *row)
{
	__autofree char *differs = pair_changes(view->digest, view->pair);
	const char *mark = change_mark(view, row->finding);
	char *cells[CHANGE_CELLS - 1];

	change_cells(view, row, cells);
	html(out, "<tr data-kind=\"%s\"><td><span class=\"%s\">%s</span> ",
	     change_total(row->finding), change_fails(view, row->finding) ? "badge fail" : "",
	     *mark ? mark : change_total(row->finding));
	html(out, "<th scope=\"row\">%s ", cells[0]);
	for (size_t i = 1; i < ARRAY_SIZE(cells); i++)
		html(out, "<td class=\"number\">%s ", cells[i]);
	html(out, "<td>%s", row->failure ? text_at(view->digest, row->failure->reason) : "");
	html(out, " <span class=\"place\">%s</span>\n", differs ?: "");
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		free(cells[i]);
}

static void take_row(void *context, const struct row *row)
{
	struct sorter *s = context;

	if (row->metric == METRICS && !*change_mark(s->view, row->finding))
		return;
	if ((row->hosts && s->host_rows++ >= MOST_HOST_ROWS) ||
	    s->counts[row->finding]++ >= MOST_ROWS)
		s->left_out++;
	else
		put_row(fragment_stream(&s->rows[row->finding]), s->view, row);
}

static void put_upgrades(FILE *out, const struct upgrades *upgrades)
{
	for (size_t i = 0; i < upgrades->keys.count; i++) {
		const struct upgrade *u = &upgrades->all[i];

		html(out, "<div><b>%s</b> went from <bdi>%s</bdi> to <bdi>%s</bdi> on ", u->field,
		     *u->old ? u->old : "none", *u->new ? u->new : "none");
		html(out, "<div class=\"names\">");
		host_list_write(out, &u->hosts);
		html(out, "</div></div>\n");
	}
}

void page_changes_write(FILE *out, struct page_changes *changes)
{
	struct comparison *c = &changes->comparison;
	struct sorter s = { &c->view };
	struct judge judge = { &c->digest, c->threshold, take_row, &s };

	put_upgrades(out, &c->digest.upgrades);
	for (size_t i = 0; i < c->pairs.count; i++) {
		c->view.pair = &c->pairs.all[i];
		s.host_rows = 0;
		judge_pair(&judge, c->view.pair);
	}
	if (s.left_out)
		html(out, "<p class=\"note\">%zu more row%s in <code>%s</code>.</p>\n", s.left_out,
		     s.left_out == 1 ? " is" : "s are", "krping compare --json");
	html(out, "<div class=\"scroll\" tabindex=\"0\" data-search=\"rows\">");
	html(out, "<table><thead><tr><th>Result<th>Test");
	html(out, "<th class=\"number\">Old<th class=\"number\">New<th class=\"number\">Change");
	html(out, "<th>Reason, and options that differ<tbody>\n");
	for (enum finding finding = 0; finding < FINDINGS; finding++) {
		fragment_write(&s.rows[finding], out);
		fragment_free(&s.rows[finding]);
	}
	html(out, "</table></div>\n");
}

void page_changes_free(struct page_changes *changes)
{
	free(changes->totals);
	free(changes->comparison.pairs.all);
	digest_free(&changes->comparison.digest);
}
