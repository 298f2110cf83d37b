// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Which ports to test against each other, and at which addresses. A subnet that most hosts are
 * on is a rail, or several if they have several ports on it. Other ports are taken to be routed:
 * each joins a rail that lacks its host, by preference one whose ports have its name.
 */
#include <fnmatch.h>

#include "lib/address.h"
#include "tools/krping/cluster/rails.h"

struct sorter {
	struct cluster *cluster;
	struct strtab subnets;
	struct tally {
		u32 hosts, last_host;
	} *tallies;		/* of each subnet */
	struct origin {
		u32 subnet;	/* NO_HOST for a routed rail */
		struct end first;
	} *origins;		/* of each rail */
};

/* Of the array @key; NULL past its end, or if a host has sent something else. */
struct json_object *element(struct json_object *object, const char *key, size_t index)
{
	struct json_object *array = member(object, key);

	if (!json_object_is_type(array, json_type_array))
		return NULL;
	return json_object_array_get_idx(array, index);
}

/* The address goes into commands, so it must be nothing else. */
static bool parse_address(struct krping_ip *ip, struct json_object *address)
{
	const char *text = string_of(address, "address");
	double bits = number_of(address, "bits");

	if (!krping_ip_parse(ip, text, strlen(text)) || !(bits >= 0 && bits <= ip->bits))
		return false;
	ip->bits = bits;
	return true;
}

bool port_is_chosen(const struct cluster *cluster, struct json_object *port)
{
	for (size_t i = 0; i < cluster->nr_devices; i++)
		if (!fnmatch(cluster->devices[i], string_of(port, "name"), 0) ||
		    !fnmatch(cluster->devices[i], string_of(port, "device"), 0))
			return true;
	return !cluster->nr_devices;
}

bool port_is_usable(const struct cluster *cluster, struct json_object *port)
{
	struct json_object *address;
	struct krping_ip ip;
	size_t i;

	for (i = 0; (address = element(port, "addresses", i)); i++)
		if (!parse_address(&ip, address))
			return false;
	return i && json_object_get_boolean(member(port, "active")) &&
	       port_is_chosen(cluster, port);
}

static u32 subnet_of(struct sorter *s, struct json_object *address)
{
	u32 known = s->subnets.count, subnet;
	struct krping_ip ip;
	char *key;

	parse_address(&ip, address);
	key = text_new("%u/%u ", ip.len, ip.bits);
	for (int bit = 0; bit < ip.bits; bit += 8)
		text_add(&key, "", "%02x", ip.bytes[bit / 8] >> max(bit + 8 - ip.bits, 0));
	subnet = strtab_take(&s->subnets, key);
	if (subnet == known)
		s->tallies = grow(s->tallies, known, sizeof(*s->tallies));
	return subnet;
}

static void count_subnets(struct sorter *s, u32 host, struct json_object *port)
{
	struct json_object *address;

	for (size_t i = 0; (address = element(port, "addresses", i)); i++) {
		u32 subnet = subnet_of(s, address);
		struct tally *tally = &s->tallies[subnet];

		tally->hosts += !tally->hosts || tally->last_host != host;
		tally->last_host = host;
	}
}

static bool is_ipv6(const char *address)
{
	return strchr(address, ':');
}

/* How many hosts are on the subnet of @address if that is most of them, or else 0. */
static u32 common(struct sorter *s, struct json_object *address)
{
	const struct fleet *fleet = &s->cluster->fleet;
	u32 subnet = subnet_of(s, address), hosts = s->tallies[subnet].hosts;

	return 2 * hosts > fleet->count - fleet->lost ? hosts : 0;
}

/* The one that most hosts can reach, and of equals one of IPv4 that all would choose. */
static struct json_object *best_address(struct sorter *s, struct json_object *port)
{
	struct json_object *address, *best = NULL;
	u32 best_rank = 0;

	for (size_t i = 0; (address = element(port, "addresses", i)); i++) {
		u32 rank = 2 * common(s, address) + 1 + !is_ipv6(string_of(address, "address"));

		if (rank > best_rank || (rank == best_rank && common(s, address) &&
					 subnet_of(s, address) < subnet_of(s, best))) {
			best = address;
			best_rank = rank;
		}
	}
	return best;
}

enum pass {
	BY_SUBNET,
	BY_NAME,
	BY_KIND,
};

static bool fits(const struct origin *origin, const struct end *end, u32 subnet, enum pass pass)
{
	const struct end *first = &origin->first;
	const char *layer = string_of(first->facts, "link_layer");

	if (pass == BY_SUBNET)
		return origin->subnet == subnet;
	return is_ipv6(first->address) == is_ipv6(end->address) &&
	       !strcmp(layer, string_of(end->facts, "link_layer")) &&
	       (pass == BY_KIND || !strcmp(first->name, end->name));
}

static void add_rail(struct sorter *s, const struct end *first, u32 subnet)
{
	struct cluster *cluster = s->cluster;
	size_t at = cluster->nr_rails++;

	s->origins = grow(s->origins, at, sizeof(*s->origins));
	s->origins[at] = (struct origin){ subnet, *first };
	cluster->rails = grow(cluster->rails, at, sizeof(*cluster->rails));
	cluster->rails[at].ends = must(calloc(cluster->fleet.count, sizeof(struct end)));
}

static void place(struct sorter *s, u32 host, struct json_object *port, enum pass pass)
{
	struct json_object *address = best_address(s, port);
	const struct end end = {
		port, string_of(port, "name"), string_of(address, "address"),
		number_of(address, "mtu"),
	};
	u32 subnet = common(s, address) ? subnet_of(s, address) : NO_HOST;
	struct cluster *cluster = s->cluster;
	size_t best = cluster->nr_rails;

	if (pass == BY_SUBNET ? subnet == NO_HOST : subnet != NO_HOST)
		return;
	for (size_t at = cluster->nr_rails; at--;) {
		const struct json_object *taken = cluster->rails[at].ends[host].facts;

		if (taken == port)
			return;
		/* Of several rails on one subnet, the first, unless another has this name. */
		if (!taken && fits(&s->origins[at], &end, subnet, pass) &&
		    (best == cluster->nr_rails || strcmp(s->origins[best].first.name, end.name)))
			best = at;
	}
	if (best == cluster->nr_rails && pass == BY_NAME)
		return;
	if (best == cluster->nr_rails)
		add_rail(s, &end, subnet);
	cluster->rails[best].ends[host] = end;
	cluster->rails[best].count++;
}

static void place_host(struct sorter *s, u32 host, enum pass pass)
{
	struct json_object *port;

	for (size_t i = 0; (port = element(s->cluster->fleet.nodes[host].facts, "ports", i)); i++)
		if (port_is_usable(s->cluster, port))
			place(s, host, port, pass);
}

void rails_form(struct cluster *cluster)
{
	const struct node *nodes = cluster->fleet.nodes;
	const size_t count = cluster->fleet.count;
	struct sorter s = { cluster };
	struct json_object *port;
	u32 host;

	for (host = 0; host < count; host++)
		for (size_t i = 0; (port = element(nodes[host].facts, "ports", i)); i++)
			if (port_is_usable(cluster, port))
				count_subnets(&s, host, port);
	for (host = 0; host < count; host++)
		place_host(&s, host, BY_SUBNET);
	for (host = 0; host < count; host++) {
		place_host(&s, host, BY_NAME);
		place_host(&s, host, BY_KIND);
	}
	for (size_t i = 0; i < cluster->nr_rails; i++) {
		struct rail *rail = &cluster->rails[i];

		rail->cells = must(calloc(cluster->nr_commands * count * count,
					  sizeof(*rail->cells)));
		rail->explained = must(calloc(count * count, sizeof(bool)));
	}
	strtab_free(&s.subnets);
	free(s.tallies);
	free(s.origins);
}

void rails_free(struct cluster *cluster)
{
	for (size_t i = 0; i < cluster->nr_rails; i++) {
		free(cluster->rails[i].ends);
		free(cluster->rails[i].cells);
		free(cluster->rails[i].explained);
	}
	free(cluster->rails);
}
