// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Ports that cannot be tested: which of them are findings, and which are only spare. */
#include "tools/krping/cluster/findings.h"
#include "tools/krping/cluster/rails.h"
#include "tools/krping/cluster/unusable.h"

/* A port is missed if one in this many hosts can use its namesake. */
#define NAMESAKE_SHARE	4
#define MOST_SPARES	4

static u32 usable_ports(const struct cluster *cluster, u32 host)
{
	u32 count = 0;

	for (size_t i = 0; i < cluster->nr_rails; i++)
		count += !!cluster->rails[i].ends[host].facts;
	return count;
}

/* How many ports at least half of the hosts can use, and never less than one. */
static u32 usual_ports(const struct cluster *cluster)
{
	const struct fleet *fleet = &cluster->fleet;
	u32 usual = 0, hosts;

	do {
		usual++;
		hosts = 0;
		for (u32 host = 0; host < fleet->count; host++)
			hosts += usable_ports(cluster, host) > usual;
	} while (hosts > 1 && 2 * hosts >= fleet->count - fleet->lost);
	return usual;
}

static bool is_active(struct json_object *port)
{
	return json_object_get_boolean(member(port, "active"));
}

static bool is_unusable(const struct cluster *cluster, struct json_object *port)
{
	return port_is_chosen(cluster, port) && !port_is_usable(cluster, port);
}

static char *state_text(struct json_object *port)
{
	return text_new("%.64s %s", string_of(port, "name"),
			is_active(port) ? "has no IP address" : "is down");
}

/* On the rails that @host is not on. */
static u32 namesakes(const struct cluster *cluster, u32 host, const char *name)
{
	u32 count = 0;

	for (size_t i = 0; i < cluster->nr_rails; i++) {
		const struct end *ends = cluster->rails[i].ends;

		for (u32 other = 0; other < cluster->fleet.count && !ends[host].facts; other++)
			count += ends[other].facts && !strcmp(ends[other].name, name);
	}
	return count;
}

/* An Ethernet port may be up for other purposes than RDMA, but not one of InfiniBand. */
static bool is_missed(const struct cluster *cluster, u32 host, struct json_object *port)
{
	const struct fleet *fleet = &cluster->fleet;
	const char *name = string_of(port, "name");

	for (size_t i = 0; i < cluster->nr_devices; i++)
		if (!strcmp(cluster->devices[i], name))
			return true;
	if (is_active(port) && !strcmp(string_of(port, "link_layer"), "InfiniBand"))
		return true;
	return NAMESAKE_SHARE * namesakes(cluster, host, name) >= fleet->count - fleet->lost;
}

/* What @host lacks, in words that its fellows may share, or NULL. */
static char *lack_of(const struct cluster *cluster, u32 host, u32 usual)
{
	u32 usable = usable_ports(cluster, host);
	struct json_object *port;
	char *text = NULL;

	if (!usable)
		text = text_new("no RDMA port can be used");
	else if (usable < usual)
		text = text_new("only %u of the usual %u ports can be used", usable, usual);
	for (size_t i = 0; (port = element(cluster->fleet.nodes[host].facts, "ports", i)); i++) {
		__autofree char *state = state_text(port);

		if (is_unusable(cluster, port) &&
		    (usable < usual || is_missed(cluster, host, port)))
			text_add(&text, "; ", "%s", state);
	}
	if (!usable && !strchr(text, ';'))
		text_add(&text, "; ", cluster->nr_devices ? "none fits --device" :
							    "it has none with a network interface");
	return text;
}

void unusable_judge(struct cluster *cluster)
{
	const u32 count = cluster->fleet.count, usual = usual_ports(cluster);
	u32 *hosts = must(calloc(2 * count, sizeof(*hosts))), *lack_at = hosts + count;
	struct route sound = NO_ROUTE;
	struct strtab lacks = {};

	for (u32 host = 0; host < count; host++) {
		bool known = cluster->fleet.nodes[host].facts;
		char *lack = known ? lack_of(cluster, host, usual) : NULL;

		lack_at[host] = lack ? strtab_take(&lacks, lack) : NO_HOST;
		if (known && !lack)
			sound = (struct route){ host, sound.client };
	}
	for (u32 lack = 0; lack < lacks.count; lack++) {
		struct culprit culprit = {
			.kind = "port", .hosts = hosts, .sound = sound, .by_vote = true,
			.reason = lacks.texts[lack],
		};

		for (u32 host = 0; host < count; host++)
			if (lack_at[host] == lack)
				hosts[culprit.count++] = host;
		findings_add(cluster, &culprit);
	}
	strtab_free(&lacks);
	free(hosts);
}

/* The states of the other ports that cannot be tested, or NULL. */
char *unusable_spares(const struct cluster *cluster)
{
	const u32 usual = usual_ports(cluster);
	struct strtab states = {};
	struct json_object *port;
	char *text = NULL;

	for (u32 host = 0; host < cluster->fleet.count; host++) {
		struct json_object *facts = cluster->fleet.nodes[host].facts;

		for (size_t i = 0; (port = element(facts, "ports", i)); i++)
			if (is_unusable(cluster, port) && usable_ports(cluster, host) >= usual &&
			    !is_missed(cluster, host, port))
				strtab_take(&states, state_text(port));
	}
	for (u32 i = 0; i < states.count && i <= MOST_SPARES; i++)
		text_add(&text, "; ", "%s", i < MOST_SPARES ? states.texts[i] : "and more");
	strtab_free(&states);
	return text;
}
