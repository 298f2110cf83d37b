// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/address.h"
#include "unit.h"

static bool contains(const char *list, const char *address)
{
	struct krping_ip ip;

	context("%s in %s", address, list);
	CHECK(krping_networks_valid(list));
	CHECK(krping_ip_parse(&ip, address, strlen(address)));
	return krping_networks_contain(list, &ip);
}

TEST(address_networks_end_at_their_prefix)
{
	CHECK(contains("10.0.0.0/8", "10.255.255.255"));
	CHECK(!contains("10.0.0.0/8", "11.0.0.0"));
	CHECK(contains("192.0.2.77/26", "192.0.2.64"));
	CHECK(!contains("192.0.2.77/26", "192.0.2.63"));
	CHECK(!contains("192.0.2.77/26", "192.0.2.128"));
	CHECK(contains("192.0.2.7", "192.0.2.7"));
	CHECK(!contains("192.0.2.7", "192.0.2.6"));
	CHECK(contains("10.0.0.0/8+2001:db8::/32", "2001:db8:ffff::1"));
	CHECK(!contains("10.0.0.0/8+2001:db8::/32", "2001:db9::1"));
	CHECK(contains("ALL", "::1"));
}

TEST(address_families_stay_apart)
{
	CHECK(contains("0.0.0.0/0", "203.0.113.9"));
	CHECK(!contains("0.0.0.0/0", "::1"));
	CHECK(!contains("32.1.13.184", "2001:db8::"));
}

TEST(address_spellings_are_one)
{
	CHECK(krping_ip_same("FF0E:0::1", "ff0e::1"));
	CHECK(!krping_ip_same("239.1.2.3", "239.1.2.30"));
	CHECK(!krping_ip_same("", ""));
}
