// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A failure's "trace" and "counters", as lines. They only add to a verdict, so whatever is
 * malformed in them is left out and costs nothing else.
 */
#include <math.h>

#include "tools/krping/format/evidence.h"

/* Leaves room for the widest margin. */
#define COUNTERS_WIDTH	(SCREEN_WIDTH - 8)

struct event {
	const char *role, *what;
	double ago_ns;		/* INFINITY if it is not known */
	size_t place;
};

struct trace {
	struct event *events;
	size_t count;
};

struct printer {
	const char *margin;
	unsigned int rows;
};

static const char *text_in(struct json_object *object, const char *key)
{
	if (!json_object_is_type(member(object, key), json_type_string))
		return NULL;
	return string_of(object, key);
}

static int oldest_first(const void *one, const void *other)
{
	const struct event *a = one, *b = other;

	if (a->ago_ns != b->ago_ns)
		return a->ago_ns > b->ago_ns ? -1 : 1;
	return (a->place > b->place) - (a->place < b->place);
}

/* Both ends' events in one order. */
static struct trace trace_of(struct json_object *record)
{
	struct json_object *array = member(record, "trace");
	struct trace trace = {};

	if (!json_object_is_type(array, json_type_array))
		return trace;
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		struct json_object *item = json_object_array_get_idx(array, i);
		double ago_ns = number_of(item, "ago_ns");

		if (!text_in(item, "what"))
			continue;
		trace.events = grow(trace.events, trace.count, sizeof(*trace.events));
		trace.events[trace.count++] = (struct event){
			.role	= text_in(item, "side") ?: "?",
			.what	= text_in(item, "what"),
			.ago_ns	= ago_ns >= 0 && ago_ns <= (double)U64_MAX ? ago_ns : INFINITY,
			.place	= i,
		};
	}
	if (trace.count)
		qsort(trace.events, trace.count, sizeof(*trace.events), oldest_first);
	return trace;
}

static char *time_of(const struct event *event)
{
	return isinf(event->ago_ns) ? text_new("?") : text_new("%.1f", event->ago_ns / 1e3);
}

static void trace_lines(const struct trace *trace, size_t most, line_fn *take, void *context)
{
	__autofree char *title = text_new("trace");
	size_t first = trace->count - min(trace->count, most), i;
	int width = 0;

	if (first)
		text_add(&title, ", ", "the last %zu of %zu", most, trace->count);
	text_add(&title, " ", "(µs ago):");
	take(context, title);
	for (i = first; i < trace->count; i++) {
		__autofree char *time = time_of(&trace->events[i]);

		width = max(width, text_width(time));
	}
	for (i = first; i < trace->count; i++) {
		const struct event *event = &trace->events[i];
		__autofree char *time = time_of(event);
		__autofree char *line = text_new("  %*s  %-6s  %s", width, time, event->role,
						 event->what);

		take(context, line);
	}
}

static void counter_lines(struct json_object *counters, line_fn *take, void *context)
{
	__autofree char *line = NULL;
	struct json_object_iter counter;

	if (!json_object_is_type(counters, json_type_object))
		return;
	json_object_object_foreachC(counters, counter) {
		__autofree char *item = NULL;
		const char *change;

		if (!json_object_is_type(counter.val, json_type_int))
			continue;
		change = must((char *)json_object_get_string(counter.val));
		item = text_new("%s %s%s", counter.key, *change == '-' ? "" : "+", change);
		if (!line) {
			line = text_new("counters: %s", item);
		} else if (text_width(line) + strlen(", ") + text_width(item) <= COUNTERS_WIDTH) {
			text_add(&line, ", ", "%s", item);
		} else {
			take(context, line);
			free(line);
			line = text_new("          %s", item);
		}
	}
	if (line)
		take(context, line);
}

/* Of the trace it gives the newest events, at @most. */
void evidence_lines(struct json_object *record, size_t most, line_fn *take, void *context)
{
	struct trace trace = trace_of(record);

	if (trace.count)
		trace_lines(&trace, most, take, context);
	free(trace.events);
	counter_lines(member(record, "counters"), take, context);
}

static void print(void *context, const char *line)
{
	struct printer *printer = context;

	printer->rows += print_line("%s%s", printer->margin, line);
}

/* Returns the rows of the screen that it fills. */
unsigned int evidence_print(struct json_object *record, size_t most, const char *margin)
{
	struct printer printer = { margin };

	evidence_lines(record, most, print, &printer);
	return printer.rows;
}

void counters_print(struct json_object *counters, const char *margin)
{
	struct printer printer = { margin };

	counter_lines(counters, print, &printer);
}
