/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* test=mw. The client runs the cases; the other end owns the windows and does as it is asked. */
#ifndef KRPING_MODES_MW_H
#define KRPING_MODES_MW_H

#include "core/fabric/mr.h"
#include "lib/pattern.h"
#include "lib/window.h"
#include "modes/common/suite.h"

/* Each is BIT() of the right that it needs. */
enum mw_op { MW_READ, MW_WRITE, MW_ATOMIC, MW_OPS };

/* Bytes of a region. */
struct mw_range {
	u64 offset, len;
};

/* A window as the client knows it. */
struct mw_window {
	u32 index, region;
	u64 base;		/* the address of its region's first byte */
	u32 key;
	struct mw_range range;
};

struct mw_link {
	u32 index;
	struct krping_conn *conn;
	struct krping_mr *mr;	/* of the client's buffer */
	u64 probe_addr;
	u32 probe_key;
};

/* The case that is running. */
struct mw_trial {
	struct krping_session *s;
	struct krping_worker *w;
	const struct mw_case *c;
	enum krping_mw_kind kind;
	enum mw_op op;
	struct mw_range at;	/* what the case accesses */
	u64 served, present;	/* BIT() of the kinds that the owner serves, and has */
	bool picky;		/* some case of a kind that it serves was asked for */
	bool iwarp, big_endian;
	bool asked;		/* a reply is due */
	u64 seed;		/* of what the regions hold */
	struct krping_buf *buf;
	struct mw_link links[KRPING_MW_LINKS], *home;
	u32 nr_links;
	struct mw_window windows[KRPING_MW_WINDOWS];
	struct krping_mw_reply reply;
};

/**
 * struct mw_case - what a line of lib/cases/mw.h does
 * @run: its steps
 * @at: what it accesses; an atomic takes the last 8 aligned bytes of that
 * @lead: bytes of the window before the access, or if negative, of the access before it
 * @trail: the same at their ends
 */
struct mw_case {
	void (*run)(struct mw_trial *t);
	struct mw_range at;
	int lead, trail;
};

#define CASE(name, rule, variants, ...)	{ __VA_ARGS__ }

/* cases.c */
extern const struct mw_case mw_cases[];

/* owner.c */
int mw_serve(struct krping_session *s);

/* After a failure each step does nothing, and a link may be NULL. */

/* ask.c: what the owner does for the client */
int mw_ask(struct mw_trial *t, struct krping_mw_request *request);
int mw_settle(void *trial, struct krping_watch *watch);
int mw_begin(struct mw_trial *t);
int mw_probe(struct mw_trial *t, struct mw_link *link);
struct mw_link *mw_connect(struct mw_trial *t, bool foreign);
void mw_try_bind(struct mw_trial *t, struct mw_link *link, struct mw_window *window,
		 struct mw_range range, u32 rights, bool over);
void mw_bind(struct mw_trial *t, struct mw_window *window, struct mw_range range, u32 rights);
void mw_unbind(struct mw_trial *t, struct mw_window *window);
void mw_try_invalidate(struct mw_trial *t, struct mw_link *link, const struct mw_window *window);
void mw_send_invalidate(struct mw_trial *t, struct mw_link *link, u32 key);
int mw_expect(struct mw_trial *t, enum krping_mw_status status, const char *what);

/* access.c: an access, and its judgement */
void mw_allowed(struct mw_trial *t, struct mw_link *link, const struct mw_window *window,
		struct mw_range at, const char *what);
void mw_refused(struct mw_trial *t, struct mw_link *link, const struct mw_window *window,
		struct mw_range at, struct mw_range open, const char *what);

#endif
