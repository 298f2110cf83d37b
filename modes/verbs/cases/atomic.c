// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* atomic.*: the numbers that atomics return and leave. */
#include "modes/verbs/verbs.h"

#define WORD		((u32)sizeof(u64))
#define ADDS		48

static void expect(struct verbs_trial *t, const struct verbs_sgl *sgl, u32 at, u64 value,
		   const char *what)
{
	u64 found = verbs_peek(t, sgl, at);

	if (verbs_at(t, sgl->side) && found != value)
		krping_fail(t->w, -EBADMSG, "%s should be 0x%016llx, but is 0x%016llx", what, value,
			    found);
}

static void operate(struct verbs_trial *t, u64 before, u64 compare_add, u64 swap, u64 after)
{
	struct verbs_layout layout = { .skew = WORD * verbs_random(t, 8) };
	struct verbs_sgl *target = verbs_sink(t, VERBS_SERVER, WORD, &layout, NULL);
	struct verbs_sgl *result = verbs_sink(t, VERBS_CLIENT, WORD, &layout, NULL);

	verbs_poke(t, target, 0, before);
	verbs_poke(t, result, 0, ~before);
	verbs_meet(t);
	verbs_succeeds(t, verbs_send(t, VERBS_WR(t->op, .local = result, .remote = target,
						 .compare_add = compare_add, .swap = swap)));
	expect(t, result, 0, before, "the value that an atomic returned");
	verbs_mark(t);
	expect(t, target, 0, after, "the value that an atomic left");
	verbs_meet(t);
	verbs_wipe(t);
}

static u64 any_number(struct verbs_trial *t)
{
	verbs_random(t, 1);
	return t->random;
}

static void sums(struct verbs_trial *t)
{
	/* Carries out of a byte, a half and the whole; and no change at all. */
	static const u64 terms[][2] = {
		{ 0xff, 1 }, { U32_MAX, 1 }, { U64_MAX, 2 }, { 5, U64_MAX }, { 1, BIT_ULL(32) },
		{ 0x0123456789abcdef, 0 }, { 0x0123456789abcdef, 0x1122334455667788 },
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(terms); i++)
		operate(t, terms[i][0], terms[i][1], any_number(t), terms[i][0] + terms[i][1]);
}

static void swap_equal(struct verbs_trial *t)
{
	u64 value = any_number(t);

	operate(t, value, value, ~value, ~value);
	operate(t, 0, 0, value, value);
	operate(t, U64_MAX, U64_MAX, 0, 0);
}

static void swap_unequal(struct verbs_trial *t)
{
	u64 value = any_number(t);
	u32 bit;

	for (bit = 0; bit < 64; bit += 9)
		operate(t, value, value ^ BIT_ULL(bit), ~value, value);
}

/* Each addition of 1 must have seen a value that no other has. */
static void check_counts(struct verbs_trial *t, const struct verbs_sgl *results, u32 links)
{
	u64 seen = 0, value;
	u32 i;

	for (i = 0; i < ADDS && verbs_at(t, VERBS_CLIENT); i++) {
		value = verbs_peek(t, results, i * WORD);
		if (value >= ADDS || (seen & BIT_ULL(value)) ||
		    (i >= links && value < verbs_peek(t, results, (i - links) * WORD)))
			krping_fail(t->w, -EBADMSG, "addition %u of %u returned %llu, out of turn",
				    i, ADDS, value);
		seen |= BIT_ULL(value % ADDS);
	}
}

static void counter(struct verbs_trial *t)
{
	struct verbs_sgl *target, *results;
	u32 links = t->c->arg, i;

	for (i = 1; i < links; i++)
		verbs_open(t, NULL);
	target = verbs_sink(t, VERBS_SERVER, WORD, NULL, NULL);
	results = verbs_sink(t, VERBS_CLIENT, ADDS * WORD, NULL, NULL);
	verbs_poke(t, target, 0, 0);
	verbs_meet(t);
	for (i = 0; i < ADDS; i++) {
		t->link = &t->links[i % links];
		verbs_send(t, VERBS_WR(t->op, .local = results, .remote = target, .at = i * WORD,
				       .len = WORD, .compare_add = 1));
	}
	for (i = 0; i < links; i++)
		verbs_await_idle(t, &t->links[i].sq);
	check_counts(t, results, links);
	verbs_mark(t);
	expect(t, target, 0, ADDS, "the sum of all additions");
}

static void off_the_word(struct verbs_trial *t)
{
	struct verbs_layout layout = { .skew = WORD / 2 };
	struct verbs_sgl *target = verbs_sink(t, VERBS_SERVER, WORD, &layout, NULL);
	struct verbs_sgl *result = verbs_sink(t, VERBS_CLIENT, WORD, NULL, NULL);
	struct verbs_req *req, *bad;

	verbs_poke(t, target, 0, 1);
	verbs_expect_errors(t);
	verbs_meet(t);
	req = verbs_add_send(t, VERBS_WR(t->op, .local = result, .remote = target, .compare_add = 1,
					 .swap = 7));
	if (!verbs_try_post(t, &t->link->sq, &bad))
		verbs_fails(t, req, "its address is no multiple of 8");
	verbs_meet(t);
	expect(t, target, 0, 1, "the value under a misaligned atomic");
}

const struct verbs_case verbs_atomic[] = {
#include "lib/cases/atomic.h"
	{}
};
