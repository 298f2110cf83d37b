// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The list of findings, with one for each cause, and their records. */
#include <ctype.h>
#include <time.h>

#include "tools/krping/cluster/findings.h"
#include "tools/krping/cluster/hostlist.h"
#include "tools/krping/records/sample.h"

#define MOST_CLAUSES	3
/* Of a finding's hosts, in the command that repeats it. */
#define MOST_REPEATED	4

bool finding_names(const struct culprit *culprit, u32 host)
{
	for (u32 i = 0; i < culprit->count; i++)
		if (culprit->hosts[i] == host)
			return true;
	return false;
}

static bool is_pair(const struct culprit *culprit)
{
	return strstr(culprit->kind, "_pair") && culprit->count == 2;
}

static bool same_cause(const struct culprit *old, const struct culprit *new)
{
	u32 shared = 0;

	if (!strcmp(new->error, WRONG_DATA_ERRNO) && strcmp(old->error, new->error))
		return false;
	for (u32 i = 0; i < new->count; i++)
		shared += finding_names(old, new->hosts[i]);
	/* A wrong MTU or link rate is the reason for whatever else those ports do. */
	if (old->explains_speed && old->rail == new->rail)
		return shared == new->count || (shared && is_pair(new));
	return shared == new->count && shared == old->count && !strcmp(old->kind, new->kind);
}

static int by_number(const void *a, const void *b)
{
	return order_of(*(const u32 *)a, *(const u32 *)b);
}

static u32 *sorted_copy(const u32 *hosts, u32 count)
{
	u32 *copy = must(calloc(count + 1, sizeof(*copy)));

	if (count)
		memcpy(copy, hosts, count * sizeof(*copy));
	qsort(copy, count, sizeof(*copy), by_number);
	return copy;
}

/* Copies @culprit, or adds its reason to the finding that has the same cause. */
void findings_add(struct cluster *cluster, const struct culprit *culprit)
{
	struct culprit *kept;
	size_t at = 0;

	while (at < cluster->nr_findings && !same_cause(&cluster->findings[at], culprit))
		at++;
	if (at == cluster->nr_findings)
		cluster->findings = grow(cluster->findings, cluster->nr_findings++, sizeof(*kept));
	kept = &cluster->findings[at];
	if (!kept->kind) {
		*kept = *culprit;
		kept->hosts = sorted_copy(culprit->hosts, culprit->count);
		kept->others = sorted_copy(culprit->others, culprit->nr_others);
		kept->reason = NULL;
	}
	if (++kept->clauses <= MOST_CLAUSES)
		text_add(&kept->reason, "; ", "%s", culprit->reason);
	for (u32 i = 0; culprit->rail && i < culprit->count; i++)
		strtab_add(&kept->devices, culprit->rail->ends[culprit->hosts[i]].name);
}

static void culprit_free(struct culprit *culprit)
{
	free(culprit->hosts);
	free(culprit->others);
	free(culprit->reason);
	strtab_free(&culprit->devices);
}

/* @host has turned out to be their cause. */
void findings_drop_pairs(struct cluster *cluster, const struct rail *rail, u32 host)
{
	size_t kept = 0;

	for (size_t i = 0; i < cluster->nr_findings; i++) {
		struct culprit *old = &cluster->findings[i];

		if (old->rail == rail && is_pair(old) && finding_names(old, host) &&
		    strcmp(old->error, WRONG_DATA_ERRNO))
			culprit_free(old);
		else
			cluster->findings[kept++] = *old;
	}
	cluster->nr_findings = kept;
}

char *names_text(const struct cluster *cluster, const u32 *hosts, u32 count)
{
	const char **names = must(calloc(count + 1, sizeof(*names)));
	char *text;

	for (u32 i = 0; i < count; i++)
		names[i] = name_of(cluster, hosts[i]);
	text = hostlist_text(names, count);
	free(names);
	return text;
}

/* A launcher's words often hold the host's name, and are otherwise the same for all. */
static char *loss_without_name(const struct node *node)
{
	const char *reason = node->loss_reason, *at = reason;
	size_t len = strlen(node->name);

	for (; (at = strstr(at, node->name)); at++) {
		int before = at - reason;

		if (before && !isalnum((unsigned char)at[-1]) && !isalnum((unsigned char)at[len]))
			return text_new("%s %.*s%s", node->loss, before, reason, at + len);
	}
	return text_new("%s %s", node->loss, reason);
}

/* Hosts that were lost in the same way share a finding. */
void findings_of_losses(struct cluster *cluster)
{
	const struct fleet *fleet = &cluster->fleet;
	u32 *hosts = must(calloc(fleet->count, sizeof(*hosts)));
	u32 *way_of = must(calloc(fleet->count, sizeof(*way_of)));
	struct route sound = NO_ROUTE;
	struct strtab ways = {};

	for (u32 host = fleet->count; host--;)
		if (!fleet->nodes[host].loss)
			sound.client = host;
	for (u32 host = 0; host < fleet->count; host++)
		way_of[host] = !fleet->nodes[host].loss ? NO_HOST :
			       strtab_take(&ways, loss_without_name(&fleet->nodes[host]));
	for (u32 way = 0; way < ways.count; way++) {
		__autofree char *reason = NULL;
		struct culprit culprit = { .hosts = hosts, .sound = sound };
		const struct node *first;

		for (u32 host = 0; host < fleet->count; host++)
			if (way_of[host] == way)
				hosts[culprit.count++] = host;
		first = &fleet->nodes[*hosts];
		reason = text_new("on %s%s, %s", first->name,
				  culprit.count > 1 ? " and the others" : "", first->loss_reason);
		culprit.kind = first->loss;
		culprit.reason = reason;
		findings_add(cluster, &culprit);
	}
	strtab_free(&ways);
	free(way_of);
	free(hosts);
}

struct json_object *record_new(void)
{
	struct json_object *record = must(json_object_new_object());

	json_object_object_add(record, "schema", json_object_new_int(KRPING_SCHEMA));
	json_object_object_add(record, "time", json_object_new_int64(time(NULL)));
	return record;
}

static void set_names(const struct cluster *cluster, struct json_object *record, const char *key,
		      const u32 *hosts, u32 count)
{
	struct json_object *names = must(json_object_new_array());

	for (u32 i = 0; i < count; i++)
		json_object_array_add(names, json_object_new_string(name_of(cluster, hosts[i])));
	json_object_object_add(record, key, names);
}

/* The same check of a few of its hosts, and of sound ones to compare them with. */
static char *repeat_command(const struct cluster *cluster, const struct culprit *culprit)
{
	const u32 sound[] = { culprit->sound.client, culprit->sound.server };
	u32 *hosts = must(calloc(cluster->fleet.count + ARRAY_SIZE(sound), sizeof(*hosts)));
	u32 count = min_t(u32, culprit->count, culprit->nr_others ? 2 : MOST_REPEATED);
	__autofree char *list = NULL, *word = NULL;

	memcpy(hosts, culprit->hosts, count * sizeof(*hosts));
	for (size_t i = 0; i < ARRAY_SIZE(sound); i++)
		if (sound[i] != NO_HOST && !finding_names(culprit, sound[i]))
			hosts[count++] = sound[i];
	if (count < 2 || (culprit->by_vote && culprit->count > 1))
		for (count = 0; count < cluster->fleet.count; count++)
			hosts[count] = count;
	qsort(hosts, count, sizeof(*hosts), by_number);
	list = names_text(cluster, hosts, count);
	word = text_for_shell(list);
	free(hosts);
	return text_new("%s --hosts %s%s", cluster->flags, word, cluster->words);
}

struct json_object *finding_record(const struct cluster *cluster, const struct culprit *culprit)
{
	__autofree char *command = repeat_command(cluster, culprit);
	__autofree char *reason = text_plain(culprit->reason);
	struct json_object *record = record_new(), *devices;

	if (culprit->clauses > MOST_CLAUSES)
		text_add(&reason, "; ", "and %u more", culprit->clauses - MOST_CLAUSES);
	set_string(record, "finding", culprit->kind);
	set_names(cluster, record, "hosts", culprit->hosts, culprit->count);
	set_string(record, "test", "cluster");
	set_string(record, "verdict", "fail");
	if (*culprit->error)
		set_string(record, "errno", culprit->error);
	set_string(record, "reason", reason);
	set_string(record, "command", command);
	if (culprit->direction)
		set_string(record, "direction", culprit->direction);
	if (culprit->nr_others)
		set_names(cluster, record, "other_hosts", culprit->others, culprit->nr_others);
	if (!culprit->devices.count)
		return record;
	devices = must(json_object_new_array());
	for (u32 i = 0; i < culprit->devices.count; i++)
		json_object_array_add(devices, json_object_new_string(culprit->devices.texts[i]));
	json_object_object_add(record, "devices", devices);
	return record;
}

void findings_free(struct cluster *cluster)
{
	while (cluster->nr_findings)
		culprit_free(&cluster->findings[--cluster->nr_findings]);
	free(cluster->findings);
}
