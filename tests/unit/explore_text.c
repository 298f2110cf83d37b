// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The text of a program, by itself and as the option program=. */
#include "lib/explore/plan.h"
#include "parse.h"
#include "programs.h"

static char *malformed(const char *text)
{
	struct seq_buf *why = new_text(KRPING_LINE_LEN), *same = new_text(KRPING_LINE_LEN);

	context("%s", text);
	CHECK(!explore_parse(scratch(sizeof(struct explore_program)), format("%s", text), why));
	CHECK(!explore_parse(NULL, text, same));
	CHECK_STR(same->buffer, why->buffer);
	CHECK(!text_is_full(why));
	return why->buffer;
}

TEST(explore_text_example)
{
	const struct explore_program *p = parsed("write:len=4k:peer_skew=3:inline/recv:flaw=lkey");

	CHECK_INT(p->nr, 2);
	CHECK_INT(p->steps[0].op, EXPLORE_WRITE);
	CHECK_INT(p->steps[0].len, 4096);
	CHECK_INT(p->steps[0].peer.skew, 3);
	CHECK_INT(p->steps[0].inlined, 1);
	CHECK_INT(p->steps[1].op, EXPLORE_RECV);
	CHECK_INT(p->steps[1].len, 8);
	CHECK_INT(p->steps[1].flaw, EXPLORE_FLAW_LKEY);
}

TEST(explore_text_has_one_spelling)
{
	CHECK_STR(text_of(parsed("/Imm-Send:FENCE:len=0x10:times=1;;sync/")),
		  "imm_send:len=16:fence/sync");
}

PROPERTY(explore_text_round_trip, 300)
{
	struct explore_program *program = scratch(sizeof(*program)), *back;
	char *text = scratch(EXPLORE_TEXT_LEN);
	u32 i;

	program->nr = random_in(1, EXPLORE_STEPS);
	for (i = 0; i < program->nr; i++)
		random_step(&program->steps[i]);
	while (!explore_format(program, text))
		program->nr--;
	back = parsed(text);
	CHECK_INT(back->nr, program->nr);
	CHECK_MEM(back->steps, program->steps, back->nr * sizeof(*back->steps));
}

TEST(explore_text_errors_say_where_and_why)
{
	static const char * const rows[][2] = {
		{ "", "a program needs a step" },
		{ "/;/", "a program needs a step" },
		{ "send/wrihe", "step 2: \"wrihe\" is no step; did you mean \"write\"?" },
		{ ":len=1", "step 1: \"\" is no step" },
		{ "send:fense", "step 1: \"fense\" is no attribute; did you mean \"fence\"?" },
		{ "send:", "step 1: \"\" is no attribute" },
		{ "sync/sync/read:inline", "step 3: inline does not apply to read" },
		{ "send:len=1:len=1", "step 1: len is given twice" },
		{ "send:fence=1", "step 1: fence takes no value" },
		{ "send:len", "step 1: len= takes a number from 0 to 131072" },
		{ "send:len=", "len= takes a number" },
		{ "send:len=-1", "len= takes a number" },
		{ "send:len=4294967297", "len= takes a number" },
		{ "send:len=1=2", "len= takes a number" },
		{ "reg_mr:deny=all", "step 1: deny= takes one of read write atomic" },
		{ "send:flaw", "flaw= takes one of lkey domain " },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++)
		CHECK_HAS(malformed(rows[i][0]), rows[i][1]);
	/* Cut short, this would be a number. */
	malformed(format("send:len=0x%s1", repeat("0", 40)));
	CHECK_HAS(malformed(repeat("x", 500)), "is no step");
}

PROPERTY(explore_text_errors_are_printable, 500)
{
	const char *c = malformed(format("send%s?%s", one_in(2) ? ":" : "/", random_string(60)));

	for (; *c; c++)
		CHECK(*c >= ' ' && *c <= '~');
}

TEST(explore_text_numbers_have_limits)
{
	const struct explore_attr *attr;
	const char *start;

	for (attr = explore_attrs; attr->name; attr++) {
		if (attr->words || attr->most == 1)
			continue;
		start = format("%s:%s=", explore_op_names[__builtin_ctz(attr->ops)], attr->name);
		CHECK_INT(*explore_field(parsed(format("%s%u", start, attr->most))->steps, attr),
			  attr->most);
		CHECK_INT(*explore_field(parsed(format("%s%u", start, attr->least))->steps, attr),
			  attr->least);
		CHECK_HAS(malformed(format("%s%u", start, attr->most + 1)), "takes a number");
		CHECK_HAS(malformed(format("%s%u", start, attr->least - 1)), "takes a number");
	}
}

TEST(explore_text_has_limits)
{
	CHECK_INT(parsed(repeat("sync/", EXPLORE_STEPS))->nr, EXPLORE_STEPS);
	CHECK_STR(malformed(repeat("sync/", EXPLORE_STEPS + 1)), "a program has at most 64 steps");
	parsed(format("sync%s", repeat("/", EXPLORE_TEXT_LEN - 5)));
	CHECK_STR(malformed(format("sync%s", repeat("/", EXPLORE_TEXT_LEN - 4))),
		  "a program has at most 2047 characters");
}

TEST(explore_text_refusals_name_the_step)
{
	static const struct {
		const char *text, *why;
		int err;
	} rows[] = {
		{ "send/write:rkey=1", "step 2 of the program, \"write:rkey=1\": rkey: no reg_mr",
		  -EINVAL },
		{ "destroy/send", "step 2 of the program, \"send\": that queue pair has", -EINVAL },
		{ "send:sge=2:hollow", "hollow: it crashes known drivers", -EINVAL },
		{ "send:sge=2:backwards", "the option risky", -EINVAL },
		{ "send:dma:flaw=lkey", "under a registered key", -EINVAL },
		{ "reg_mr:local/send:lkey=1:at=128k", "too far past its key", -EINVAL },
		{ "write:len=128k:times=4", "more memory than there is", -EINVAL },
		{ "reg_mr:server/sync/reg_mr:server:remap=large", "remap: that key is still valid",
		  -EINVAL },
		{ "recv:times=17", "the receive queue is full", -EINVAL },
		{ "open/open/open/open/open/open/open/open/open", "step 9 ", -EINVAL },
		{ "send:len=0:times=128/send:len=0:times=128/send:len=0:times=128",
		  "too many requests", -EINVAL },
		{ "add", "the device, or the peer's, cannot do that", -EOPNOTSUPP },
		{ "open:by_hand", "by_hand: the device", -EOPNOTSUPP },
	};
	struct explore_model *m = model_on(ample_terms(true), EXPLORE_CLIENT);
	struct seq_buf *why;
	size_t i;

	m->terms.risky = false;
	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		why = new_text(KRPING_LINE_LEN);
		CHECK(!explore_plan(m, parsed(rows[i].text)));
		explore_explain_refusal(m, why);
		CHECK_HAS(why->buffer, rows[i].why);
		CHECK_INT(m->refusal.err, rows[i].err);
	}
}

TEST(explore_text_resets_keep_to_what_cards_can_do)
{
	struct explore_model *m = model_on(ample_terms(false), EXPLORE_CLIENT);

	CHECK(explore_plan(m, parsed("open:by_hand:mtu=256/reset/send:server")));
	CHECK(explore_plan(m, parsed("open:by_hand:mtu=256/send:server/reset/write:server")));
	CHECK(!explore_plan(m, parsed("open:by_hand:mtu=256/send:server/reset/send:server")));
	CHECK_HAS(m->refusal.reason, "credits");
	CHECK(explore_plan(m, parsed("open:by_hand:mtu=256/write/reset:back=1")));
	m->terms.internal = true;
	CHECK(!explore_plan(m, parsed("open:by_hand:mtu=256/write/reset:back=1")));
	CHECK_INT(m->refusal.err, -EOPNOTSUPP);
}

TEST(explore_text_as_an_option)
{
	const struct krping_opts *opts = accepted("client,addr=192.0.2.1,program=send:len=1/read");
	char *longest = format("sync%s", repeat("/", EXPLORE_TEXT_LEN - 5));

	CHECK_STR(opts->program, "send:len=1/read");
	CHECK_STR(opts->test, "explore");
	CHECK(!opts->risky);
	CHECK_STR(accepted(format("server,program=%s", longest))->program, longest);
	refusal(format("server,program=%s/", longest));
	CHECK_HAS(refusal("server,program=send/raed"), "step 2: \"raed\" is no step");
	check_same("server program=send / read/ write /sync count=3 # why",
		   "server,program=send/read/write/sync,count=3");
	refusal("server,program=");
	refusal("server,program=send,program=read");
}

/* Each end must agree to be put at risk, so a peer's settings cannot do it. */
TEST(explore_text_risky_is_each_ends_own)
{
	struct krping_opts *opts = accepted("client,addr=192.0.2.1,program=send,risky");

	CHECK(opts->risky);
	CHECK_STR(formatted(opts, KRPING_OPTS_SETTINGS), "test=explore");
	opts = accepted("server");
	krping_opts_parse_peer(opts, KRPING_OPTS_SETTINGS, format("test=explore,risky"),
			       new_text(KRPING_LINE_LEN));
	CHECK(!opts->risky);
}
