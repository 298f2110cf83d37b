// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The names of the explorer's failures. */
#include "lib/explore/finding.h"
#include "unit.h"

static int by_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* case= takes a prefix, so a whole name must choose only itself. */
TEST(explore_finding_names_are_apart)
{
	char (*texts)[KRPING_CASE_LEN] = scratch(EXPLORE_NAMES * KRPING_CASE_LEN);
	struct explore_name name;
	u32 first = explore_name_index((struct explore_name){ 1 }), nr = 0, i;

	for (name.rule = 1; name.rule < EXPLORE_RULES; name.rule++)
		for (name.subject = 0; name.subject < EXPLORE_SUBJECTS; name.subject++)
			for (name.cause = 0; name.cause < EXPLORE_CAUSES; name.cause++) {
				CHECK_INT(explore_name_index(name), first + nr);
				explore_name_format(name, texts[nr++]);
			}
	CHECK_INT(first + nr, EXPLORE_NAMES);
	strscpy(texts[nr++], EXPLORE_PASSED_CASE, KRPING_CASE_LEN);
	qsort(texts, nr, sizeof(*texts), by_text);
	for (i = 0; i < nr; i++) {
		context("%s", texts[i]);
		CHECK(strlen(texts[i]) < KRPING_CASE_LEN - 1);
		CHECK(!texts[i][strspn(texts[i], "abcdefghijklmnopqrstuvwxyz_.")]);
		CHECK(!i || strncmp(texts[i], texts[i - 1], strlen(texts[i - 1])));
	}
}

TEST(explore_finding_prefixes)
{
	CHECK(explore_name_exists(""));
	CHECK(explore_name_exists("data.wr"));
	CHECK(explore_name_exists("missing.recv.destroy"));
	CHECK(!explore_name_exists("data.write.plain."));
	CHECK(!explore_name_exists("write"));
}

TEST(explore_finding_rules_have_a_sentence_and_an_errno)
{
	u32 rule;

	for (rule = 1; rule < EXPLORE_RULES; rule++) {
		CHECK_HAS(explore_rule_text(rule), ".");
		CHECK(explore_rule_errno(rule) < 0);
	}
	CHECK_INT(explore_rule_errno(EXPLORE_RULE_DATA), -EBADMSG);
	CHECK_INT(explore_rule_errno(EXPLORE_RULE_MISSING), -ETIMEDOUT);
	CHECK_INT(explore_rule_errno(EXPLORE_RULE_ORDER), -EIO);
}
