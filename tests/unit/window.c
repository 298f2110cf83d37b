// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/window.h"
#include "unit.h"

TEST(window_range_stays_in_its_region)
{
	CHECK(krping_mw_in_region(0, KRPING_MW_REGION_LEN));
	CHECK(krping_mw_in_region(KRPING_MW_REGION_LEN, 0));
	CHECK(!krping_mw_in_region(1, KRPING_MW_REGION_LEN));
	CHECK(!krping_mw_in_region(8, U64_MAX));
	CHECK(!krping_mw_in_region(U64_MAX, 2));
}

TEST(window_request_out_of_range_is_invalid)
{
	static const struct krping_mw_request bad[] = {
		{ .op = KRPING_MW_OPS }, { .kind = KRPING_MW_KINDS }, { .link = KRPING_MW_LINKS },
		{ .window = KRPING_MW_WINDOWS }, { .region = KRPING_MW_REGIONS }, { .rights = 8 },
		{ .op = KRPING_MW_CHECK, .offset = 1, .len = KRPING_MW_REGION_LEN },
	};
	static const struct krping_mw_request good = { .op = KRPING_MW_BIND, .len = U64_MAX };
	size_t i;

	CHECK(krping_mw_request_valid(&good));
	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		context("request %zu", i);
		CHECK(!krping_mw_request_valid(&bad[i]));
	}
}

PROPERTY(window_check_finds_any_byte_that_is_wrong, 200)
{
	struct krping_mw_request request = { .seed = random_u64(), .flag = one_in(2) };
	u8 *region = scratch(KRPING_MW_REGION_LEN);
	u64 at = random_in(0, KRPING_MW_REGION_LEN - 1), i;
	struct krping_mw_reply reply = {};
	bool exempt;

	request.offset = random_in(0, KRPING_MW_REGION_LEN);
	request.len = random_in(0, KRPING_MW_REGION_LEN - request.offset);
	krping_mw_fill(region, &request);
	for (i = 0; i < request.len; i++)
		region[request.offset + i] ^= 0xff;
	krping_mw_check(region, &request, &reply);
	CHECK_INT(reply.wrong, 0);

	region[at] ^= 1 << random_in(0, 7);
	exempt = !request.flag && at - request.offset < request.len;
	krping_mw_check(region, &request, &reply);
	CHECK_INT(reply.wrong, !exempt);
	CHECK_INT(reply.offset, exempt ? 0 : at);
}
