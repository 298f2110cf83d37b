// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What may explain a run's figures, in a few lines below them. */
#include <math.h>

#include "tools/krping/format/cause.h"
#include "tools/krping/format/evidence.h"

#define MARGIN	"    "

static const char * const ends[] = { "client", "server" };

static double amount(struct json_object *object, const char *key)
{
	return fmax(number_of(object, key), 0);
}

static void add_counters(struct cause *cause, struct json_object *counters)
{
	struct json_object_iter counter;

	if (!json_object_is_type(counters, json_type_object))
		return;
	cause->counters = cause->counters ?: must(json_object_new_object());
	json_object_object_foreachC(counters, counter) {
		struct json_object *sum = json_object_object_get(cause->counters, counter.key);

		if (!json_object_is_type(counter.val, json_type_int))
			continue;
		if (!sum) {
			sum = json_object_new_int64(0);
			set_member(cause->counters, counter.key, sum);
		}
		json_object_int_inc(sum, json_object_get_int64(counter.val));
	}
}

void cause_add(struct cause *cause, struct json_object *record)
{
	cause->stall_ns = fmax(cause->stall_ns, number_of(record, "stall_ns"));
	cause->link_bits_per_s = amount(record, "link_bits_per_s") ?: cause->link_bits_per_s;
	cause->mtu = amount(record, "mtu") ?: cause->mtu;
	cause->polled += amount(record, "waits/polled");
	cause->events += amount(record, "waits/event");
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		struct json_object *end = member(member(record, "cpu"), ends[i]);
		struct cpu_use *use = &cause->cpu[i];

		if (!end)
			continue;
		use->elapsed_ns += amount(record, "elapsed_ns");
		use->threads_ns += amount(end, "threads_ns");
		use->host_ns += amount(end, "host_ns");
		use->cpus = amount(end, "cpus");
	}
	/* Any other record's counters are printed with its trace. */
	if (verdict_of(record) == KRPING_PASS)
		add_counters(cause, member(record, "counters"));
}

static void print_link(const struct cause *cause)
{
	__autofree char *stall = text_time(cause->stall_ns), *line = NULL;
	double waits = cause->polled + cause->events;

	if (cause->stall_ns)
		text_add(&line, ", ", "longest stall %s", stall);
	if (cause->link_bits_per_s)
		text_add(&line, ", ", "link %g Gbit/s", cause->link_bits_per_s / 1e9);
	if (cause->mtu)
		text_add(&line, ", ", "MTU %.0f", cause->mtu);
	/* Rounded down, so that 100% means all of them. */
	if (waits)
		text_add(&line, ", ", "%g%% of waits polled",
			 floor(1000 * cause->polled / waits) / 10);
	if (line)
		print_line(MARGIN "%s", line);
}

static void print_cpus(const struct cause *cause)
{
	__autofree char *line = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		const struct cpu_use *use = &cause->cpu[i];

		if (use->elapsed_ns)
			text_add(&line, ", ", "%s %.2f/%.2f/%.0f", ends[i],
				 use->threads_ns / use->elapsed_ns, use->host_ns / use->elapsed_ns,
				 use->cpus);
	}
	if (line)
		print_line(MARGIN "CPUs (ours/busy/all): %s", line);
}

/* Prints nothing if no record had such fields. Leaves @cause empty. */
void cause_print(struct cause *cause)
{
	print_link(cause);
	print_cpus(cause);
	counters_print(cause->counters, MARGIN);
	json_object_put(cause->counters);
	*cause = (struct cause){};
}
