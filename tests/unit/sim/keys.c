// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory protection, and the moving of bytes under it. */
#include "device.h"

struct sim_mr *sim_mr_of(struct sim_device *dev, u32 key)
{
	CHECK(key >> 8 < SIM_MRS);
	return &dev->mrs[key >> 8];
}

bool sim_allows(struct sim_device *dev, struct sim_sge range, u32 access)
{
	const struct sim_mr *mr = sim_mr_of(dev, range.key);

	if (!range.len)
		return true;
	/* Whatever a faulty device leaves unchecked, a program must not lead it astray. */
	CHECK((u64)range.addr + range.len <= EXPLORE_BYTES);
	if (!mr->valid && !sim_strikes(SIM_UNCHECKED_STATE))
		return false;
	if (mr->key != range.key && !sim_strikes(SIM_UNCHECKED_KEY_BYTE))
		return false;
	if (mr->foreign && !sim_strikes(SIM_UNCHECKED_DOMAIN))
		return false;
	if (access & ~mr->access && !sim_strikes(SIM_UNCHECKED_RIGHT))
		return false;
	if (range.addr < mr->start || range.addr + range.len > mr->start + mr->len)
		return sim_strikes(SIM_UNCHECKED_BOUND);
	return true;
}

bool sim_invalidate(struct sim_device *dev, u32 key)
{
	struct sim_mr *mr = sim_mr_of(dev, key);

	if ((mr->key != key || mr->foreign) && !sim_strikes(SIM_INVALIDATES_ANY))
		return false;
	mr->valid = false;
	return true;
}

/* Read a request's data, up to the first segment that it may not. Returns how much that was. */
u32 sim_gather(struct sim_device *dev, struct sim_wr *wr)
{
	const struct sim_sge *sge;
	u32 len = 0;

	for (sge = wr->sges; sge < wr->sges + wr->nr; len += sge++->len) {
		if (!wr->inlined && !sim_allows(dev, *sge, 0))
			break;
		memcpy(wr->data + len, dev->memory + sge->addr, sge->len);
	}
	return len;
}

/* Write to @wr's buffer from its byte @at on. Returns whether its keys allowed all of that. */
bool sim_scatter(struct sim_device *dev, const struct sim_wr *wr, u32 at, const u8 *data, u32 len)
{
	const struct sim_sge *sge;
	struct sim_sge part;

	for (sge = wr->sges; len; sge++) {
		if (at >= sge->len) {
			at -= sge->len;
			continue;
		}
		part = (struct sim_sge){ sge->addr + at, min(len, sge->len - at), sge->key };
		if (!sim_allows(dev, part, SIM_LOCAL_WRITE))
			return false;
		memcpy(dev->memory + part.addr, data, part.len);
		if (sge > wr->sges && sim_strikes(SIM_WRONG_BYTE))
			dev->memory[part.addr] ^= 0x10;
		data += part.len;
		len -= part.len;
		at = 0;
	}
	return true;
}
