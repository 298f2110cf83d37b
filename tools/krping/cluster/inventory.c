// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the hosts have told of themselves: its records, and where a host differs from the rest. */
#include <math.h>

#include "tools/krping/cluster/findings.h"
#include "tools/krping/cluster/inventory.h"
#include "tools/krping/cluster/rails.h"
#include "tools/krping/cluster/unusable.h"
#include "tools/krping/format/output.h"

/* Something that should be the same on all hosts. */
struct trait {
	const char *kind, *label;
	char *(*value)(const struct cluster *cluster, const struct rail *rail, u32 host);
	bool explains_speed;
};

static const struct end *end_with(const struct cluster *cluster, u32 host, struct json_object *port)
{
	for (size_t i = 0; i < cluster->nr_rails; i++)
		if (port && cluster->rails[i].ends[host].facts == port)
			return &cluster->rails[i].ends[host];
	return NULL;
}

static void print_port(const struct cluster *cluster, u32 host, struct json_object *port)
{
	static const char * const copied[] = {
		"device", "port", "driver", "firmware", "link_bits_per_s",
	};
	const struct end *end = end_with(cluster, host, port);
	struct json_object *record = record_new();

	set_string(record, "host", name_of(cluster, host));
	json_object_object_add(record, "inventory", json_object_new_boolean(true));
	set_string(record, "release", KRPING_RELEASE);
	set_string(record, "kernel", string_of(cluster->fleet.nodes[host].facts, "kernel"));
	for (size_t i = 0; i < ARRAY_SIZE(copied); i++)
		if (member(port, copied[i]))
			json_object_object_add(record, copied[i],
					       json_object_get(member(port, copied[i])));
	if (end && end->mtu > 0 && end->mtu <= U32_MAX)
		json_object_object_add(record, "mtu", json_object_new_int64(end->mtu));
	if (end)
		set_string(record, "address", end->address);
	output_json(stdout, record);
	output_flush();
	json_object_put(record);
}

/* A record for each port, and one for a host that has none. */
void inventory_print(const struct cluster *cluster)
{
	for (u32 host = 0; host < cluster->fleet.count; host++) {
		struct json_object *facts = cluster->fleet.nodes[host].facts, *port;
		bool any = false;

		for (size_t i = 0; (port = element(facts, "ports", i)); i++) {
			if (!port_is_chosen(cluster, port))
				continue;
			print_port(cluster, host, port);
			any = true;
		}
		if (facts && !any)
			print_port(cluster, host, NULL);
	}
}

static char *mtu_of(const struct cluster *cluster, const struct rail *rail, u32 host)
{
	return isnan(rail->ends[host].mtu) ? text_new("unknown") :
					     text_new("%.0f", rail->ends[host].mtu);
}

static char *rate_of(const struct cluster *cluster, const struct rail *rail, u32 host)
{
	double rate = number_of(rail->ends[host].facts, "link_bits_per_s");

	return isnan(rate) ? text_new("unknown") : text_new("%g Gb/s", rate / 1e9);
}

static char *or_none(const char *text)
{
	return text_new("%.64s", *text ? text : "none");
}

static char *driver_of(const struct cluster *cluster, const struct rail *rail, u32 host)
{
	return or_none(string_of(rail->ends[host].facts, "driver"));
}

static char *firmware_of(const struct cluster *cluster, const struct rail *rail, u32 host)
{
	return or_none(string_of(rail->ends[host].facts, "firmware"));
}

static char *kernel_of(const struct cluster *cluster, const struct rail *rail, u32 host)
{
	return or_none(string_of(cluster->fleet.nodes[host].facts, "kernel"));
}

/* The hosts by their values of a trait. */
struct census {
	struct strtab values;
	u32 *value_of;		/* by host; NO_HOST if it is left out */
	u32 *counts, usual;
};

static u32 hosts_with(const struct cluster *cluster, const struct census *census, u32 value,
		      u32 *hosts)
{
	u32 count = 0;

	for (u32 host = 0; host < cluster->fleet.count; host++)
		if (census->value_of[host] == value)
			hosts[count++] = host;
	return count;
}

static void report_value(struct cluster *cluster, const struct rail *rail,
			 const struct trait *trait, const struct census *census, u32 value)
{
	__autofree char *names = NULL, *rest = NULL, *reason = NULL;
	u32 *hosts = must(calloc(cluster->fleet.count, sizeof(*hosts)));
	u32 count = hosts_with(cluster, census, value, hosts), *usual = hosts + count;
	u32 nr_usual = hosts_with(cluster, census, census->usual, usual);

	names = names_text(cluster, hosts, count);
	rest = nr_usual > count ? text_new("%u other hosts", nr_usual) :
				  names_text(cluster, usual, nr_usual);
	reason = text_new("the %s is %s on %s", trait->label, census->values.texts[value], names);
	if (rail && cluster->nr_rails > 1)
		text_add(&reason, " ", "(%s)", rail->ends[*hosts].name);
	text_add(&reason, ", ", "but %s on %s", census->values.texts[census->usual], rest);
	/* With as many on each side, either may be wrong. */
	findings_add(cluster, &(struct culprit){
		.kind = trait->kind, .rail = rail, .hosts = hosts,
		.count = nr_usual > count ? count : count + nr_usual,
		.sound = { usual[0], nr_usual > 1 ? usual[1] : NO_HOST },
		.reason = reason, .explains_speed = trait->explains_speed, .by_vote = true,
	});
	free(hosts);
}

static void judge_trait(struct cluster *cluster, const struct rail *rail, const struct trait *trait)
{
	const u32 count = cluster->fleet.count;
	struct census census = {
		.value_of = must(calloc(count, sizeof(u32))),
		.counts = must(calloc(count, sizeof(u32))),
	};
	u32 value;

	for (u32 host = 0; host < count; host++) {
		census.value_of[host] = NO_HOST;
		if (!(rail ? rail->ends[host].facts : cluster->fleet.nodes[host].facts))
			continue;
		value = strtab_take(&census.values, trait->value(cluster, rail, host));
		census.value_of[host] = value;
		if (++census.counts[value] > census.counts[census.usual])
			census.usual = value;
	}
	for (value = 0; value < census.values.count; value++)
		if (value != census.usual)
			report_value(cluster, rail, trait, &census, value);
	strtab_free(&census.values);
	free(census.value_of);
	free(census.counts);
}

/* A test of such an address might reach either host, so only the first keeps it. */
static void judge_addresses(struct cluster *cluster, struct rail *rail)
{
	u32 *owners = must(calloc(cluster->fleet.count, sizeof(*owners)));
	struct strtab addresses = {};

	for (u32 host = 0; host < cluster->fleet.count; host++) {
		struct end *end = &rail->ends[host];
		__autofree char *reason = NULL;
		u32 owner;

		if (!end->facts)
			continue;
		if (strtab_add_new(&addresses, end->address)) {
			owners[addresses.count - 1] = host;
			continue;
		}
		owner = owners[strtab_add(&addresses, end->address)];
		reason = text_new("%s and %s both have %s; %s", name_of(cluster, owner),
				  name_of(cluster, host), end->address,
				  "either that is a clash, or one host is listed under two names");
		findings_add(cluster, &(struct culprit){
			.kind = "address", .rail = rail, .hosts = (u32[]){ owner, host },
			.count = 2, .sound = NO_ROUTE, .reason = reason, .explains_speed = true,
		});
		end->facts = NULL;
		rail->count--;
	}
	strtab_free(&addresses);
	free(owners);
}

void inventory_judge(struct cluster *cluster)
{
	static const struct trait kernel = { "kernel", "kernel", kernel_of }, traits[] = {
		{ "mtu", "MTU", mtu_of, true },
		{ "link_rate", "link rate", rate_of, true },
		{ "driver", "driver", driver_of },
		{ "firmware", "firmware", firmware_of },
	};

	unusable_judge(cluster);
	for (size_t at = 0; at < cluster->nr_rails; at++) {
		judge_addresses(cluster, &cluster->rails[at]);
		for (size_t i = 0; i < ARRAY_SIZE(traits); i++)
			judge_trait(cluster, &cluster->rails[at], &traits[i]);
	}
	judge_trait(cluster, NULL, &kernel);
}
