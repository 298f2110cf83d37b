/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_ADDRESS_H
#define KRPING_LIB_ADDRESS_H

#include <linux/types.h>

/* An IPv4 or IPv6 address, or with fewer @bits a network. */
struct krping_ip {
	u8 bytes[16];
	u8 len;		/* 4 or 16 */
	u8 bits;
};

bool krping_ip_parse(struct krping_ip *ip, const char *text, size_t len);
bool krping_ip_within(const struct krping_ip *ip, const struct krping_ip *network);
bool krping_ip_is_link_local(const struct krping_ip *ip);
bool krping_ip_same(const char *a, const char *b);
char *krping_split_port(char **text);

bool krping_networks_valid(const char *list);
bool krping_networks_contain(const char *list, const struct krping_ip *ip);

#endif
