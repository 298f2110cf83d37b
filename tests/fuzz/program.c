// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The input is the text of a program of test=explore, as a server gets it from its client. */
#include "fuzz.h"
#include "lib/explore/memory.h"
#include "lib/explore/plan.h"

static struct explore_model model;

/* Apart, so that ASan sees a range that runs from one into the other. */
static u8 pages[SZ_64K], block[EXPLORE_FLAT_BYTES];

static bool is_inside(u32 offset, u32 len)
{
	return (u64)offset + len <= (explore_is_flat(offset) ? EXPLORE_BYTES : sizeof(pages));
}

static u8 *take(struct explore_memory *memory, u32 offset, u32 len)
{
	MUST(is_inside(offset, len));
	return explore_is_flat(offset) ? block + (offset - EXPLORE_PAGES_BYTES) : pages + offset;
}

static void give_back(struct explore_memory *memory, u32 offset, u32 len)
{
}

/* A program's text is what a record gives for it. */
static void check_round_trip(const struct explore_program *program, struct seq_buf *why)
{
	static struct explore_program again;
	char text[EXPLORE_TEXT_LEN];

	if (!explore_format(program, text))
		return;
	MUST(explore_parse(&again, text, why));
	MUST(again.nr == program->nr);
	MUST(!memcmp(again.steps, program->steps, again.nr * sizeof(*again.steps)));
}

static void plan(const struct explore_program *program, bool iwarp, struct seq_buf *why)
{
	static struct explore_memory memory = { take, give_back };
	u32 i;

	model.memory = &memory;
	model.terms = (struct explore_terms) {
		.ops = BIT(EXPLORE_OPS) - 1, .depth = 128, .reads = 16, .mtu = SZ_4K,
		.max_inline = 256, .send_sge = EXPLORE_SGE, .recv_sge = EXPLORE_SGE,
		.read_sge = 4, .srq_sge = 4, .pages_bytes = sizeof(pages), .iwarp = iwarp,
		.risky = true,
	};
	if (!explore_plan(&model, program)) {
		MUST(model.refusal.err == -EINVAL || model.refusal.err == -EOPNOTSUPP);
		MUST(model.refusal.step < program->nr);
		explore_explain_refusal(&model, why);
		return;
	}
	for (i = 0; i < model.nr_segments; i++)
		MUST(is_inside(model.segments[i].offset, model.segments[i].len));
	explore_memory_prepare(&model, 1);
}

void fuzz(const u8 *data, size_t size)
{
	char reason[EXPLORE_REASON_LEN], *text = strndup((const char *)data, size);
	struct seq_buf why = krping_text(reason, sizeof(reason));
	static struct explore_program program;
	bool parses = explore_parse(&program, text, &why);

	free(text);
	MUST(parses == !why.len);
	if (parses) {
		check_round_trip(&program, &why);
		/* A / at the end changes the transport, and nothing else. */
		plan(&program, size % 2, &why);
	}
	MUST(is_plain(&why));
}
