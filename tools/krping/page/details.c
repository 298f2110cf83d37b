// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One record, for people. */
#include <math.h>

#include "tools/krping/format/evidence.h"
#include "tools/krping/page/details.h"
#include "tools/krping/page/figure.h"

/* Also a class of the style sheet. */
const char *details_verdict(struct json_object *record, enum status status)
{
	return status == KNOWN ? "known" : krping_verdict_names[verdict_of(record)];
}

/* The test with its @essential settings, and the label. */
char *details_test(struct json_object *record, const char *essential)
{
	char *text = text_new("%s", string_of(record, "test"));

	text_add(&text, ",", "%s", essential);
	if (*string_of(record, "name"))
		text_add(&text, " ", "\"%s\"", string_of(record, "name"));
	return text;
}

/* The reason, or else the figures. */
char *details_brief(struct json_object *record)
{
	char *text = text_new("%s", string_of(record, "errno"));
	float values[FIGURES];

	text_add(&text, ": ", "%s", string_of(record, "reason"));
	if (*text || member(record, "case"))
		return text;
	page_figures_of(record, values);
	for (enum figure_id id = 0; id < FIGURES; id++) {
		__autofree char *value = page_figure_text(id, values[id]);

		if (!isnan(values[id]))
			text_add(&text, ", ", "%s %s", page_figures[id].name, value);
	}
	return text;
}

static void put_term(FILE *out, const char *term, const char *text)
{
	if (*text)
		html(out, "<dt>%s<dd>%s", term, text);
}

static void put_line(void *context, const char *line)
{
	html(fragment_stream(context), "%s\n", line);
}

static void put_evidence(FILE *out, struct json_object *record)
{
	struct fragment lines = {};

	evidence_lines(record, WHOLE_TRACE, put_line, &lines);
	if (fragment_size(&lines)) {
		html(out, "<dt>Evidence<dd><pre>");
		fragment_write(&lines, out);
		html(out, "</pre>");
	}
	fragment_free(&lines);
}

/* Also the fields of later releases. */
static void put_other_fields(FILE *out, struct json_object *record)
{
	static const char * const shown[] = {
		"schema", "test", "case", "step", "verdict", "errno", "reason", "rule", "options",
		"trace", "counters", NULL
	};
	struct json_object_iter field;

	html(out, "<dt>Fields<dd class=\"fields\">");
	json_object_object_foreachC(record, field)
		if (!among(field.key, shown))
			html(out, "<b>%s</b> %s ", field.key,
			     json_object_get_string(field.val) ?: "null");
}

void details_write(FILE *out, struct json_object *record, const char *known_why)
{
	__autofree char *command = text_for_shell(string_of(record, "options"));
	__autofree char *brief = details_brief(record);

	html(out, "<dl>");
	put_term(out, "Rule", string_of(record, "rule"));
	put_term(out, verdict_of(record) == KRPING_PASS ? "Figures" : "Reason", brief);
	put_term(out, "Known", known_why);
	put_evidence(out, record);
	if (*string_of(record, "options"))
		html(out, "<dt>Command<dd><code>krping run %s</code>", command);
	put_other_fields(out, record);
	html(out, "</dl>");
}
