// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The names and rules of the explorer's failures. */
#include <linux/errno.h>
#include <linux/string.h>

#include "lib/explore/finding.h"

static const struct {
	const char *name, *text;
	int err;
} rules[EXPLORE_RULES] = {
	[EXPLORE_RULE_DATA] = {
		"data", "A buffer holds what its requests have put there.", -EBADMSG },
	[EXPLORE_RULE_GUARD] = {
		"guard", "No byte changes outside the requests' buffers.", -EBADMSG },
	[EXPLORE_RULE_EARLY] = {
		"early", "An unsignalled READ is over when a later request completes.", -EBADMSG },
	[EXPLORE_RULE_KERNEL] = {
		"kernel", "No warning, blocked verb, uncalled-for event or leftover comes." },
	[EXPLORE_RULE_ACCEPTED] = {
		"accepted", "An illegal request fails, and so does what follows it." },
	[EXPLORE_RULE_STRAY] = { "stray", "No completion comes that nothing calls for." },
	[EXPLORE_RULE_ORDER] = { "order", "A queue's requests complete in order." },
	[EXPLORE_RULE_FIELDS] = { "fields", "A completion describes its request." },
	[EXPLORE_RULE_STATUS] = { "status", "A failed request's status names the mistake." },
	[EXPLORE_RULE_TIMER] = { "timer", "A message gives up only when its retries are over." },
	[EXPLORE_RULE_POST] = { "post", "A post refuses just what its queue cannot take." },
	[EXPLORE_RULE_QUERY] = { "query", "A query reports what was set." },
	[EXPLORE_RULE_SPURIOUS] = { "spurious", "A queue raises only the events it is armed for." },
	[EXPLORE_RULE_FAILED] = { "failed", "A legal request succeeds." },
	[EXPLORE_RULE_VERB] = { "verb", "Objects can be made, connected, changed and ended." },
	[EXPLORE_RULE_BROKE] = { "broke", "A connection stays up until something ends it." },
	[EXPLORE_RULE_UNFLUSHED] = {
		"unflushed", "When a connection ends, every request completes or is flushed." },
	[EXPLORE_RULE_SILENT] = { "silent", "An event that is due is raised." },
	[EXPLORE_RULE_MISSING] = { "missing", "A signalled request completes.", -ETIMEDOUT },
};

static const char * const subjects[EXPLORE_SUBJECTS] = {
	"qp", "cq", "srq", "sq", "send", "write", "read", "atomic", "key", "recv",
};

static const char * const causes[EXPLORE_CAUSES] = {
	"plain", "solicited", "rearm", "shared", "segments", "keyed", "inline", "empty", "handler",
	"resend", "reset", "datagram", "create", "remap", "private_data", "reject", "lkey", "rkey",
	"short", "recv_key", "unreceived", "unanswered", "misaligned", "rebind", "foreign_key",
	"foreign_inv", "inv_key", "break", "disconnect", "destroy", "fence", "resent_key", "offset",
};

/* @text has KRPING_CASE_LEN bytes. */
void explore_name_format(struct explore_name name, char *text)
{
	scnprintf(text, KRPING_CASE_LEN, "%s.%s.%s", rules[name.rule].name, subjects[name.subject],
		  causes[name.cause]);
}

/* Whether some failure's name could start with @prefix. */
bool explore_name_exists(const char *prefix)
{
	char text[KRPING_CASE_LEN];
	struct explore_name name;

	for (name.rule = 1; name.rule < EXPLORE_RULES; name.rule++)
		for (name.subject = 0; name.subject < EXPLORE_SUBJECTS; name.subject++)
			for (name.cause = 0; name.cause < EXPLORE_CAUSES; name.cause++) {
				explore_name_format(name, text);
				if (!strncmp(text, prefix, strlen(prefix)))
					return true;
			}
	return false;
}

const char *explore_rule_text(enum explore_rule rule)
{
	return rules[rule].text;
}

int explore_rule_errno(enum explore_rule rule)
{
	return rules[rule].err ?: -EIO;
}
