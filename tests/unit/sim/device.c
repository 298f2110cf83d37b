// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of the two devices, and the random order in which their engines run. */
#include "device.h"

struct sim sim;

static bool (* const engines[SIM_ENGINES])(struct sim_qp *qp) = {
	sim_transmit, sim_serve, sim_answer, sim_hear, sim_complete, sim_flush_receives,
	sim_miss_peer, sim_interrupt,
};

struct block {
	struct block *next;
	u64 bytes[];
};

static struct block *blocks;

/* It lasts until the next reset. A shrinker runs too many programs in a round for scratch(). */
void *sim_alloc(size_t len)
{
	struct block *block = malloc(sizeof(*block) + len);

	CHECK(block);
	block->next = blocks;
	blocks = block;
	return block->bytes;
}

void sim_reset(bool iwarp, enum sim_bug bug, u32 rarity)
{
	static u8 client[EXPLORE_BYTES], server[EXPLORE_BYTES];
	struct block *block;
	u32 i;

	while ((block = blocks)) {
		blocks = block->next;
		free(block);
	}
	sim = (struct sim){ iwarp, bug, rarity, .devs = { { client }, { server } } };
	for (i = 0; i < EXPLORE_ENDS * SIM_ENGINES; i++)
		sim.devs[i % 2].sloth[i / 2] = one_in(4) ? 30 : 1;
}

static bool run_one(bool lazily)
{
	u32 nr = sim.nr_links * EXPLORE_ENDS * SIM_ENGINES, first = random(), i, n;
	struct sim_device *dev;

	for (i = 0; i < nr; i++) {
		n = (first + i) % nr;
		dev = &sim.devs[n % 2];
		n /= 2;
		if (lazily && dev->sloth[n % SIM_ENGINES] > 1 &&
		    random() % dev->sloth[n % SIM_ENGINES])
			continue;
		if (engines[n % SIM_ENGINES](dev->qps + n / SIM_ENGINES))
			return true;
	}
	return false;
}

/* Returns false if nothing more will happen by itself. */
bool sim_step(void)
{
	return run_one(true) || run_one(false);
}
