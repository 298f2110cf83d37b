// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The parts of a window's owner that the module and krping-mw-peer share. */
#include <linux/kernel.h>

#include "lib/pattern.h"
#include "lib/window.h"

bool krping_mw_in_region(u64 offset, u64 len)
{
	return offset <= KRPING_MW_REGION_LEN && len <= KRPING_MW_REGION_LEN - offset;
}

/* A bind's range is left for the owner to refuse: some cases ask for a bad one. */
bool krping_mw_request_valid(const struct krping_mw_request *request)
{
	return request->op < KRPING_MW_OPS && request->kind < KRPING_MW_KINDS &&
	       request->link < KRPING_MW_LINKS && request->window < KRPING_MW_WINDOWS &&
	       request->region < KRPING_MW_REGIONS &&
	       !(request->rights & ~(u64)KRPING_MW_ALL) &&
	       (request->op != KRPING_MW_CHECK ||
		krping_mw_in_region(request->offset, request->len));
}

void krping_mw_fill(void *region, const struct krping_mw_request *request)
{
	struct krping_pattern pattern = krping_noise(request->seed);

	krping_pattern_fill(&pattern, region, 0, KRPING_MW_REGION_LEN);
}

static void check_range(const u8 *region, size_t from, size_t to, u64 seed, bool flipped,
			struct krping_mw_reply *reply)
{
	struct krping_pattern pattern = krping_flip(krping_noise(seed), flipped);
	struct krping_mismatch bad;

	if (krping_pattern_check(&pattern, region + from, from, to - from, &bad))
		return;
	if (!reply->wrong) {
		reply->offset = bad.offset;
		reply->expected = bad.expected;
		reply->found = bad.found;
	}
	reply->wrong += bad.wrong;
}

/*
 * The region must be as it was filled, but for the request's range. With its flag, every
 * bit there must have been flipped, which is what the client writes; without, the range
 * may hold anything.
 */
void krping_mw_check(const void *region, const struct krping_mw_request *request,
		     struct krping_mw_reply *reply)
{
	size_t start = request->offset, end = start + request->len;

	check_range(region, 0, start, request->seed, false, reply);
	if (request->flag)
		check_range(region, start, end, request->seed, true, reply);
	check_range(region, end, KRPING_MW_REGION_LEN, request->seed, false, reply);
}
