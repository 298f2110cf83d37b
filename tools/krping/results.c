// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The module's records. A descriptor that has reached their end gives the later ones. */
#include "tools/krping/drive.h"

#define MAX_RESULTS	"/sys/module/rdma_krping/parameters/max_results"

static FILE *results;
static char *line;
static size_t line_size;
static unsigned long last_seq;	/* 0 until we have seen a record */
static unsigned long unbroken;	/* records since we last found the end */
static bool anchored;		/* we know that none was dropped before the first */
static bool lost;

static FILE *open_results(void)
{
	FILE *file = fopen(RESULTS_FILE, "re");

	if (!file)
		err(EXIT_USAGE, RESULTS_FILE);
	return file;
}

static unsigned long records_kept(void)
{
	FILE *file = fopen(MAX_RESULTS, "re");
	unsigned long most;

	if (!file || fscanf(file, "%lu", &most) != 1)
		most = ULONG_MAX;
	if (file)
		fclose(file);
	return most;
}

static bool next_line(void)
{
	static const char key[] = "\"seq\":";
	unsigned long seq;

	clearerr(results);
	if (getline(&line, &line_size, results) < 0 || !strstr(line, key)) {
		/* With no earlier number to go by, only a full store shows that it overflowed. */
		lost |= !anchored && unbroken && unbroken >= records_kept();
		anchored = last_seq;
		unbroken = 0;
		return false;
	}
	seq = strtoul(strstr(line, key) + strlen(key), NULL, 10);
	lost |= last_seq && seq != last_seq + 1;
	last_seq = seq;
	unbroken++;
	return true;
}

/* Pass over the records so far. */
void results_skip(void)
{
	if (!results)
		results = open_results();
	while (next_line())
		;
	lost = false;
}

static struct json_object *parse_line(void)
{
	struct json_object *record = json_tokener_parse(line);
	char *flaw = record_flaw(record);

	if (flaw)
		errx(EXIT_USAGE, "%s: %s", RESULTS_FILE, flaw);
	return record;
}

/* NULL if there is no other yet. */
struct json_object *results_next(void)
{
	return next_line() ? parse_line() : NULL;
}

/* Whether a record, ours or not, may have been dropped unread since results_skip(). */
bool results_lost(void)
{
	return lost || !records_kept();
}

/* Whether @record is of the run that wrote @last, which has served @peers since. */
static bool same_run(struct json_object *record, struct json_object *last,
		     struct json_object *peers)
{
	struct krping_opts a, b;

	identify(&a, string_of(record, "options"));
	identify(&b, string_of(last, "options"));
	if (a.verb != b.verb || a.port != b.port || a.clients != b.clients ||
	    strcmp(a.addr, b.addr))
		return false;
	if (a.verb != KRPING_SERVER)
		return a.seed == b.seed && !strcmp(a.test, b.test);
	/* A record with no client is a run's last. */
	if (!member(record, "peer"))
		return record == last;
	set_string(peers, string_of(record, "peer"), "");
	return !a.clients || json_object_object_length(peers) + !member(last, "peer") <= a.clients;
}

/* The records of the latest run called @name. */
struct json_object *results_of_name(const char *name)
{
	struct json_object *named = must(json_object_new_array());
	struct json_object *peers = must(json_object_new_object());
	FILE *file = open_results();
	size_t first;

	while (getline(&line, &line_size, file) > 0) {
		struct json_object *record = parse_line();

		if (strcmp(string_of(record, "name"), name))
			json_object_put(record);
		else
			json_object_array_add(named, record);
	}
	fclose(file);
	for (first = list_len(named); first; first--)
		if (!same_run(list_item(named, first - 1), list_item(named, list_len(named) - 1),
			      peers))
			break;
	if (first)
		json_object_array_del_idx(named, 0, first);
	json_object_put(peers);
	return named;
}
