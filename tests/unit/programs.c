// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Random terms, and programs from three sources. */
#include "lib/explore/generate.h"
#include "lib/explore/plan.h"
#include "programs.h"

#define NOT_IWARP	(EXPLORE_OP(IMM_SEND) | EXPLORE_OP(IMM_WRITE) | EXPLORE_ATOMICS)
#define OPTIONAL	(NOT_IWARP | EXPLORE_OP(INV_READ) | EXPLORE_OP(LOCAL_INV))

struct explore_terms ample_terms(bool iwarp)
{
	return (struct explore_terms) {
		.ops = (BIT(EXPLORE_OPS) - 1) & ~(iwarp ? NOT_IWARP : 0),
		.depth = 128, .reads = 128, .mtu = SZ_4K, .max_inline = 256,
		.send_sge = EXPLORE_SGE, .recv_sge = EXPLORE_SGE, .read_sge = EXPLORE_SGE,
		.srq_sge = EXPLORE_SGE, .pages_bytes = EXPLORE_PAGES_BYTES,
		.srq_depth = 128, .iwarp = iwarp, .roce = !iwarp, .datagrams = !iwarp,
		.risky = true,
	};
}

struct explore_terms random_terms(void)
{
	struct explore_terms terms = ample_terms(one_in(3));

	if (one_in(2))
		return terms;
	if (one_in(2))
		terms.ops &= ~(random() & OPTIONAL);
	terms.depth = random_in(16, 128);
	terms.reads = random_in(1, 16);
	terms.mtu = 256 << random_in(0, 4);
	terms.max_inline = one_in(3) ? 0 : random_in(1, 256);
	terms.send_sge = random_in(1, 6);
	terms.recv_sge = random_in(1, 6);
	terms.read_sge = random_in(1, terms.send_sge);
	terms.srq_sge = random_in(0, 4);
	terms.srq_depth = random_in(EXPLORE_SRQ_DEPTH, 128);
	terms.datagrams &= one_in(2);
	terms.pages_bytes = SZ_64K << random_in(0, 3);
	terms.risky = one_in(2);
	return terms;
}

/* There is one for each end, and it keeps what its last program has left, as in the kernel. */
struct explore_model *model_on(struct explore_terms terms, enum explore_end end)
{
	static struct explore_model client, server;
	struct explore_model *m = end == EXPLORE_CLIENT ? &client : &server;

	m->terms = terms;
	m->end = end;
	return m;
}

struct explore_program *parsed(const char *text)
{
	struct explore_program *program = scratch(sizeof(*program));
	struct seq_buf *why = new_text(512);
	bool ok;

	context("%s", text);
	ok = explore_parse(program, copy(text, strlen(text) + 1), why);
	CHECK_STR(why->buffer, "");
	CHECK(ok);
	return program;
}

char *text_of(const struct explore_program *program)
{
	char *text = scratch(EXPLORE_TEXT_LEN);

	explore_format(program, text);
	return text;
}

/* Small values are the likeliest to go with other steps. */
static void change_attr(struct explore_step *step)
{
	const struct explore_attr *attr;
	u32 nr = 0, most;

	while (explore_attrs[nr].name)
		nr++;
	attr = &explore_attrs[random() % nr];
	if (!explore_is(step->op, attr->ops))
		return;
	most = one_in(8) ? attr->most : min(attr->most, attr->least + (1U << random_in(0, 8)));
	*explore_field(step, attr) = one_in(4) ? most : random_in(attr->least, most);
}

/* Any step that the text can express. */
void random_step(struct explore_step *step)
{
	u32 n;

	explore_step_init(step, random_in(0, one_in(2) ? EXPLORE_RECV : EXPLORE_OPS - 1));
	for (n = random_in(0, 24); n; n--)
		change_attr(step);
}

static void name(const struct explore_model *m, const struct explore_program *program)
{
	context("%s: %s", m->terms.iwarp ? "iWARP" : "InfiniBand", text_of(program));
}

struct explore_program *generated(struct explore_model *m)
{
	struct explore_program *program = scratch(sizeof(*program));
	char *text = scratch(EXPLORE_TEXT_LEN);

	explore_generate(m, random_u64(), program, text);
	name(m, program);
	CHECK_STR(text, text_of(program));
	return program;
}

static void mutate(struct explore_program *program)
{
	struct explore_step *step = &program->steps[random() % program->nr];
	struct explore_step other = program->steps[random() % program->nr];
	u32 n;

	if (program->nr == EXPLORE_STEPS || one_in(2)) {
		for (n = 0; n < 4; n++)
			change_attr(step);
		return;
	}
	memmove(step + 1, step, (program->steps + program->nr++ - step) * sizeof(*step));
	if (one_in(2))
		random_step(&other);
	*step = other;
}

/* Take out the attribute or the step that the model refuses, until it refuses nothing. */
static struct explore_program *repaired(struct explore_model *m, struct explore_program *program)
{
	const struct explore_attr *attr;
	struct explore_step *step;

	while (!explore_format(program, scratch(EXPLORE_TEXT_LEN)))
		program->nr--;
	name(m, program);
	while (!explore_plan(m, program)) {
		CHECK(m->refusal.reason && m->refusal.step < program->nr);
		step = &program->steps[m->refusal.step];
		attr = m->refusal.attr;
		if (attr && *explore_field(step, attr) != attr->fallback)
			*explore_field(step, attr) = attr->fallback;
		else
			explore_cut(program, m->refusal.step, 1);
	}
	name(m, program);
	return program->nr ? program : generated(m);
}

/* These two plan, but the generator would not make them: a user or a peer may write them. */
struct explore_program *mutated(struct explore_model *m)
{
	struct explore_program *program = generated(m);
	u32 n;

	for (n = random_in(1, 24); n; n--)
		mutate(program);
	return repaired(m, program);
}

/* A few kinds of step come again and again, and mostly on one queue pair, so that they collide. */
struct explore_program *arbitrary(struct explore_model *m)
{
	static const char * const starts[] = {
		"open", "open:depth=2", "open:shared:depth=3", "open:two_cqs:depth=3/arm:server",
		"open:shared/open:qp=1:shared:join/limit:server", "open:by_hand:deaf:depth=4",
		"reg_mr:len=24:local/reg_mr:server:len=24/sync",
		"reg_mr:len=200:local/reg_mr:key=2:len=200/reg_mr:server:len=200",
		"reg_mr:server:len=24/sync/send:late:flaw=short",
		"open:depth=3/imm_send:late:times=2",
		"open:by_hand:mtu=256:depth=4", "open:by_hand:mtu=512/write/send/reset:back=2",
		"open:by_hand:rnr_retry=2:rnr_timer=9/send:late/send:flaw=unreceived",
		"open:by_hand:ack_timeout=12:retry=1/recv/read:flaw=unanswered",
		"open:datagram:depth=3",
		"open:context=softirq:depth=3/local_inv:times=4:refill=3", "open:one_way",
		"reg_mr:server/inv_send:rkey=1:flaw=rkey", "inv_send:flaw=peer_domain:late",
		"recv:server/recv:server:flaw=lkey", "arm/arm:server:solicited/send:server:late",
	};
	struct explore_program *program = parsed(starts[random() % ARRAY_SIZE(starts)]);
	struct explore_step kinds[6], *step;
	u32 n;

	for (step = kinds; step < kinds + ARRAY_SIZE(kinds); step++) {
		random_step(step);
		step->qp = step->qp == 1;
		step->lkey = min(step->lkey, 1U);
		step->rkey = min(step->rkey, 1U);
		step->at %= 32;
		if (explore_is(step->op, EXPLORE_MESSAGES) && one_in(4))
			step->late = 1;
		if (step->op == EXPLORE_INV_SEND)
			step->rkey = 1;
		if (step->op == EXPLORE_INV_READ)
			step->lkey = 1;
	}
	for (n = random_in(2, 16); n; n--) {
		step = &program->steps[program->nr++];
		*step = kinds[random() % ARRAY_SIZE(kinds)];
		change_attr(step);
	}
	return repaired(m, program);
}
