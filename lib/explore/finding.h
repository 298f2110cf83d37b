/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A failure of test=explore. Its name, RULE.SUBJECT.CAUSE, is the case of its record. */
#ifndef KRPING_LIB_EXPLORE_FINDING_H
#define KRPING_LIB_EXPLORE_FINDING_H

#include "lib/cases.h"
#include "lib/text.h"

#define EXPLORE_REASON_LEN	400
/* The case of the record that counts the programs in which nothing failed. */
#define EXPLORE_PASSED_CASE	"programs"
#define EXPLORE_PASSED_RULE	"Random programs of verbs do only what the specifications allow."

/* These numbers are part of the model's version. Of two findings, the lower rule leads. */
enum explore_rule {
	EXPLORE_NO_RULE,
	EXPLORE_RULE_DATA,
	EXPLORE_RULE_GUARD,
	EXPLORE_RULE_EARLY,
	EXPLORE_RULE_KERNEL,
	EXPLORE_RULE_ACCEPTED,
	EXPLORE_RULE_STRAY,
	EXPLORE_RULE_ORDER,
	EXPLORE_RULE_FIELDS,
	EXPLORE_RULE_STATUS,
	EXPLORE_RULE_TIMER,
	EXPLORE_RULE_POST,
	EXPLORE_RULE_QUERY,
	EXPLORE_RULE_SPURIOUS,
	EXPLORE_RULE_FAILED,
	EXPLORE_RULE_VERB,
	EXPLORE_RULE_BROKE,
	EXPLORE_RULE_UNFLUSHED,
	EXPLORE_RULE_SILENT,
	EXPLORE_RULE_MISSING,
	EXPLORE_RULES,
};

enum explore_subject {
	EXPLORE_OF_QP,
	EXPLORE_OF_CQ,
	EXPLORE_OF_SRQ,
	EXPLORE_OF_SQ,
	EXPLORE_OF_SEND,
	EXPLORE_OF_WRITE,
	EXPLORE_OF_READ,
	EXPLORE_OF_ATOMIC,
	EXPLORE_OF_KEY,
	EXPLORE_OF_RECV,
	EXPLORE_SUBJECTS,
};

/* What is special about the subject. Of several things, the last in this list is named. */
enum explore_cause {
	EXPLORE_PLAIN,
	EXPLORE_BY_SOLICITED,
	EXPLORE_BY_REARM,	/* for solicited completions, while it is armed for any */
	EXPLORE_BY_SHARED,
	EXPLORE_BY_SEGMENTS,
	EXPLORE_BY_KEY,
	EXPLORE_BY_INLINE,
	EXPLORE_BY_EMPTY,
	EXPLORE_BY_HANDLER,
	EXPLORE_BY_RESEND,
	EXPLORE_BY_RESET,
	EXPLORE_BY_DATAGRAM,
	EXPLORE_BY_CREATE,
	EXPLORE_BY_REMAP,
	EXPLORE_BY_PRIVATE_DATA,
	EXPLORE_BY_REJECT,
	EXPLORE_BY_LKEY,	/* from here to DESTROY, they end a connection */
	EXPLORE_BY_RKEY,
	EXPLORE_BY_SHORT,
	EXPLORE_BY_RECV_KEY,
	EXPLORE_BY_UNRECEIVED,
	EXPLORE_BY_UNANSWERED,
	EXPLORE_BY_MISALIGNED,
	EXPLORE_BY_REBIND,
	EXPLORE_BY_FOREIGN_KEY,	/* one of another domain is registered, */
	EXPLORE_BY_FOREIGN_INV,	/* or invalidated */
	EXPLORE_BY_INV_KEY,	/* a SEND_WITH_INV has the wrong key byte */
	EXPLORE_BY_BREAK,
	EXPLORE_BY_DISCONNECT,
	EXPLORE_BY_DESTROY,
	EXPLORE_BY_FENCE,	/* its connection has fences, and READs or atomics */
	EXPLORE_BY_RESENT_KEY,	/* its connection resends, and registers keys */
	EXPLORE_BY_OFFSET,	/* wrong bytes, in a program that maps a key with an sg_offset */
	EXPLORE_CAUSES,
};

struct explore_name {
	u8 rule, subject, cause;
};

struct explore_finding {
	struct explore_name name;
	u32 wc_status;
	char reason[EXPLORE_REASON_LEN];
};

static inline bool explore_same_name(struct explore_name a, struct explore_name b)
{
	return a.rule == b.rule && a.subject == b.subject && a.cause == b.cause;
}

/* As a number below EXPLORE_NAMES. */
#define EXPLORE_NAMES	(EXPLORE_RULES * EXPLORE_SUBJECTS * EXPLORE_CAUSES)

static inline u32 explore_name_index(struct explore_name name)
{
	return (name.rule * EXPLORE_SUBJECTS + name.subject) * EXPLORE_CAUSES + name.cause;
}

/* A smaller program may have lost what was special about the subject. */
static inline bool explore_is_alike(struct explore_name found, struct explore_name target)
{
	return found.rule == target.rule && found.cause <= target.cause &&
	       (found.subject == target.subject || target.cause >= EXPLORE_BY_FENCE);
}

/* Only a wait in vain shows such a failure. */
static inline bool explore_is_overdue(struct explore_name name)
{
	return name.rule >= EXPLORE_RULE_UNFLUSHED;
}

void explore_name_format(struct explore_name name, char *text);
bool explore_name_exists(const char *prefix);
const char *explore_rule_text(enum explore_rule rule);
int explore_rule_errno(enum explore_rule rule);

#endif
