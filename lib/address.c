// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* IP addresses as text, and lists of networks such as 10.0.0.0/8+2001:db8::/32. */
#include <linux/inet.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "lib/address.h"

/* @text is @len characters with no %ifname. */
bool krping_ip_parse(struct krping_ip *ip, const char *text, size_t len)
{
	const char *end;

	memset(ip, 0, sizeof(*ip));
	if (in4_pton(text, len, ip->bytes, -1, &end) && end == text + len)
		ip->len = 4;
	else if (in6_pton(text, len, ip->bytes, -1, &end) && end == text + len)
		ip->len = 16;
	ip->bits = 8 * ip->len;
	return ip->len;
}

bool krping_ip_within(const struct krping_ip *ip, const struct krping_ip *network)
{
	unsigned int whole = network->bits / 8, rest = network->bits % 8;

	if (ip->len != network->len || memcmp(ip->bytes, network->bytes, whole))
		return false;
	return !rest || !((ip->bytes[whole] ^ network->bytes[whole]) >> (8 - rest));
}

bool krping_ip_is_link_local(const struct krping_ip *ip)
{
	static const struct krping_ip link_local = { { 0xfe, 0x80 }, 16, 10 };

	return krping_ip_within(ip, &link_local);
}

/* Whether the two are spellings of one address. */
bool krping_ip_same(const char *a, const char *b)
{
	struct krping_ip first, second;

	return krping_ip_parse(&first, a, strlen(a)) && krping_ip_parse(&second, b, strlen(b)) &&
	       krping_ip_within(&first, &second);
}

/* Leave only the host of HOST:PORT, [HOST] or [HOST]:PORT in *@text. Returns the port or NULL. */
char *krping_split_port(char **text)
{
	char *bracket = strchr(*text, ']'), *colon = strchr(*text, ':');

	if (**text == '[' && bracket && (!bracket[1] || bracket[1] == ':')) {
		++*text;
		*bracket = '\0';
		return bracket[1] ? bracket + 2 : NULL;
	}
	if (!colon || strchr(colon + 1, ':'))
		return NULL;
	/* Neither an IPv4 address nor a port: it is part of an IPv6 address. */
	if (!strchr(*text, '.') && colon[1 + strspn(colon + 1, "0123456789")])
		return NULL;
	*colon = '\0';
	return colon + 1;
}

/* Returns what follows the network at @text, or NULL if there is none. */
static const char *parse_network(struct krping_ip *network, const char *text)
{
	size_t len = strcspn(text, "/+"), digits;
	unsigned int bits = 0;

	if (!krping_ip_parse(network, text, len))
		return NULL;
	text += len;
	if (*text != '/')
		return text;
	digits = strspn(++text, "0123456789");
	if (!digits || digits > 3)
		return NULL;
	while (digits--)
		bits = 10 * bits + *text++ - '0';
	if (bits > network->bits)
		return NULL;
	network->bits = bits;
	return text;
}

bool krping_networks_valid(const char *list)
{
	struct krping_ip network;

	if (!strcasecmp(list, "all"))
		return true;
	while ((list = parse_network(&network, list)) && *list == '+')
		list++;
	return list && !*list;
}

bool krping_networks_contain(const char *list, const struct krping_ip *ip)
{
	struct krping_ip network;

	if (!strcasecmp(list, "all"))
		return true;
	while ((list = parse_network(&network, list))) {
		if (krping_ip_within(ip, &network))
			return true;
		if (*list++ != '+')
			break;
	}
	return false;
}
