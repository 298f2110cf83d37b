// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The rules of windows. A refusal ends its connection, so it comes last; and before it,
 * the same access must succeed where it is allowed. After a failure every step does nothing.
 */
#include "modes/mw/mw.h"

#define NOTHING		((struct mw_range){})
#define KEY_BYTE	0xff

static u32 right(const struct mw_trial *t)
{
	return BIT(t->op);
}

/* The case's window, which its table line gives relative to the access. */
static struct mw_range shape(const struct mw_trial *t)
{
	s64 lead = max_t(s64, t->c->lead, -(s64)t->at.len);
	s64 trail = max_t(s64, t->c->trail, -(s64)t->at.len);

	return (struct mw_range){ t->at.offset - lead, t->at.len + lead + trail };
}

static struct mw_range around(const struct mw_trial *t)
{
	return (struct mw_range){ t->at.offset - 256, t->at.len + 512 };
}

static struct mw_range overlap(struct mw_range a, struct mw_range b)
{
	u64 start = max(a.offset, b.offset), end = min(a.offset + a.len, b.offset + b.len);

	return start < end ? (struct mw_range){ start, end - start } : NOTHING;
}

static void works(struct mw_trial *t, const struct mw_window *window, const char *what)
{
	mw_allowed(t, t->home, window, t->at, what);
}

static void fails(struct mw_trial *t, const struct mw_window *window, const char *what)
{
	mw_refused(t, t->home, window, t->at, NOTHING, what);
}

static void prove(struct mw_trial *t, struct mw_window *window)
{
	mw_bind(t, window, around(t), KRPING_MW_ALL);
	works(t, window, "with every right");
}

/* Leaves the first window untouched. */
static void prove_apart(struct mw_trial *t)
{
	prove(t, &t->windows[1]);
	mw_unbind(t, &t->windows[1]);
}

static void inside(struct mw_trial *t)
{
	mw_bind(t, t->windows, shape(t), right(t));
	works(t, t->windows, "with just that right");
}

static void other_region(struct mw_trial *t)
{
	prove(t, t->windows);
	t->windows->region = 1;
	inside(t);
}

static void past_bounds(struct mw_trial *t)
{
	mw_bind(t, t->windows, shape(t), KRPING_MW_ALL);
	mw_refused(t, t->home, t->windows, t->at, overlap(t->at, shape(t)), "out of its bounds");
}

static void outside(struct mw_trial *t)
{
	prove_apart(t);
	past_bounds(t);
}

static void narrowed(struct mw_trial *t)
{
	prove(t, t->windows);
	past_bounds(t);
}

static void far_away(struct mw_trial *t, u64 offset, const char *what)
{
	mw_refused(t, t->home, t->windows, (struct mw_range){ offset, t->at.len }, NOTHING, what);
}

static void wrapping(struct mw_trial *t)
{
	prove(t, t->windows);
	far_away(t, -8ULL - t->windows->base, "at an address whose end wraps round");
}

static void aliased(struct mw_trial *t)
{
	prove(t, t->windows);
	far_away(t, t->at.offset + BIT_ULL(32), "4 GiB above it");
}

static void without_right(struct mw_trial *t, u32 rights)
{
	mw_bind(t, t->windows, around(t), rights & ~right(t));
	fails(t, t->windows, "which lacks that right");
}

static void right_missing(struct mw_trial *t)
{
	prove_apart(t);
	without_right(t, KRPING_MW_ALL);
}

static void no_rights(struct mw_trial *t)
{
	prove_apart(t);
	without_right(t, 0);
}

static void right_dropped(struct mw_trial *t)
{
	prove(t, t->windows);
	without_right(t, KRPING_MW_ALL);
}

static void right_added(struct mw_trial *t)
{
	mw_bind(t, t->windows, around(t), KRPING_MW_ALL & ~right(t));
	prove(t, t->windows);
}

static void after_rebind(struct mw_trial *t)
{
	struct mw_window old;

	prove(t, t->windows);
	old = *t->windows;
	prove(t, t->windows);
	fails(t, &old, "with the key from before a rebind");
}

static void after_unbind(struct mw_trial *t)
{
	prove(t, t->windows);
	mw_unbind(t, t->windows);
	fails(t, t->windows, "after a bind of zero bytes");
}

static void after_local_inv(struct mw_trial *t)
{
	prove(t, t->windows);
	mw_try_invalidate(t, t->home, t->windows);
	mw_expect(t, KRPING_MW_DONE, "invalidate a bound window");
	fails(t, t->windows, "after a LOCAL_INV");
}

static void invalidate_remotely(struct mw_trial *t)
{
	mw_send_invalidate(t, t->home, t->windows->key);
	mw_expect(t, KRPING_MW_DONE, "receive a SEND_WITH_INV for a bound window");
	if (!krping_error(t->w) && t->reply.key != t->windows->key)
		krping_fail(t->w, -EIO,
			    "the receive of a SEND_WITH_INV should have named key %#x, but named %#llx",
			    t->windows->key, t->reply.key);
}

static void after_remote_inv(struct mw_trial *t)
{
	prove(t, t->windows);
	invalidate_remotely(t);
	fails(t, t->windows, "after a SEND_WITH_INV");
}

/* A case of its own, so that a driver with this fault still has its keys tested. */
static void remote_inv_flagged(struct mw_trial *t)
{
	prove(t, t->windows);
	invalidate_remotely(t);
	if (!krping_error(t->w) && !t->reply.flag)
		krping_fail(t->w, -EIO,
			    "the receive of a SEND_WITH_INV should have had %s, but did not",
			    t->kind == KRPING_MW_FASTREG ? "IB_WC_WITH_INVALIDATE" :
							   "IBV_WC_WITH_INV");
}

static void bound_again(struct mw_trial *t)
{
	prove(t, t->windows);
	invalidate_remotely(t);
	prove(t, t->windows);
}

static void never_bound(struct mw_trial *t)
{
	prove(t, t->windows);
	mw_ask(t, &(struct krping_mw_request){ .op = KRPING_MW_KEY, .window = 1 });
	t->windows->key = t->reply.key;
	fails(t, t->windows, "with the key of a window that was never bound");
}

static void forged(struct mw_trial *t, u32 bits)
{
	prove(t, t->windows);
	t->windows->key ^= bits;
	fails(t, t->windows, "with a key that was never given out");
}

static void forged_low(struct mw_trial *t)
{
	forged(t, 0x01);
}

static void forged_high(struct mw_trial *t)
{
	forged(t, 0x80);
}

static void forged_index(struct mw_trial *t)
{
	forged(t, 0x40000000);
}

static void all_the_way_round(struct mw_trial *t)
{
	struct mw_window old = {};
	int i;

	prove(t, t->windows);
	for (i = 0; i <= KEY_BYTE + 1 && !krping_error(t->w); i++) {
		old = *t->windows;
		mw_bind(t, t->windows, around(t), KRPING_MW_ALL);
		if (!krping_error(t->w) && t->windows->key == old.key)
			krping_fail(t->w, -EIO,
				    "rebind %d should have changed key %#x, but did not", i,
				    old.key);
		/* Trying each would be slow; those at the edges of the byte can go wrong. */
		if (((t->windows->key + 1) & 0x7f) < 3)
			works(t, t->windows, "while its key byte goes round");
	}
	works(t, t->windows, "after its key byte has gone round");
	fails(t, &old, "with its last key but one");
}

static void from_elsewhere(struct mw_trial *t, bool foreign, const char *what)
{
	prove(t, t->windows);
	mw_refused(t, mw_connect(t, foreign), t->windows, t->at, NOTHING, what);
}

static void foreign_access(struct mw_trial *t)
{
	from_elsewhere(t, true, "from another protection domain");
}

static void sibling_refused(struct mw_trial *t)
{
	from_elsewhere(t, false, "from another queue pair than the one that bound it");
}

static void sibling_allowed(struct mw_trial *t)
{
	prove(t, t->windows);
	mw_allowed(t, mw_connect(t, false), t->windows, t->at,
		   "from another queue pair of its domain");
}

/* Try to invalidate the window through a new link. It must be refused, and the window live. */
static void survives(struct mw_trial *t, bool foreign, bool remotely, u32 bits, const char *what)
{
	struct mw_link *link;

	prove(t, t->windows);
	link = mw_connect(t, foreign);
	if (remotely)
		mw_send_invalidate(t, link, t->windows->key ^ bits);
	else
		mw_try_invalidate(t, link, t->windows);
	mw_expect(t, KRPING_MW_REFUSED, what);
	works(t, t->windows, "after an invalidation that was refused");
}

static void foreign_local_inv(struct mw_trial *t)
{
	survives(t, true, false, 0, "invalidate a window from another protection domain");
}

static void foreign_remote_inv(struct mw_trial *t)
{
	survives(t, true, true, 0, "receive a SEND_WITH_INV in another protection domain");
}

static void sibling_remote_inv(struct mw_trial *t)
{
	survives(t, false, true, 0, "receive a SEND_WITH_INV on another queue pair");
}

static void type1_local_inv(struct mw_trial *t)
{
	survives(t, false, false, 0, "invalidate a type 1 window");
}

static void type1_remote_inv(struct mw_trial *t)
{
	survives(t, false, true, 0, "receive a SEND_WITH_INV for a type 1 window");
}

static void forged_remote_inv(struct mw_trial *t)
{
	if (t->iwarp)
		krping_fail(t->w, -EOPNOTSUPP, "iWARP need not compare the key byte to invalidate");
	survives(t, false, true, 0x01, "receive a SEND_WITH_INV with a wrong key byte");
}

static void bind_refused(struct mw_trial *t, struct mw_link *link, struct mw_range range,
			 const char *what)
{
	struct mw_window *window = t->windows;

	window->base = t->windows[1].base;
	mw_try_bind(t, link, window, range, KRPING_MW_ALL, true);
	mw_expect(t, KRPING_MW_REFUSED, what);
	fails(t, window, "whose bind was refused");
}

/* The bind goes through a link of its own, since its refusal may end that. */
static void beyond_region(struct mw_trial *t, u64 len)
{
	prove_apart(t);
	bind_refused(t, mw_connect(t, false), (struct mw_range){ t->at.offset, len },
		     "bind a range that leaves its region");
}

static void bind_past_end(struct mw_trial *t)
{
	beyond_region(t, KRPING_MW_REGION_LEN - t->at.offset + 1);
}

static void bind_wraps(struct mw_trial *t)
{
	beyond_region(t, U64_MAX - t->at.offset);
}

static void bind_foreign(struct mw_trial *t)
{
	prove_apart(t);
	bind_refused(t, mw_connect(t, true), around(t), "bind through another protection domain");
}

/*
 * A refused WRITE ends the connection. After a refused READ siw only sometimes flushes the
 * bind, and a verdict must not depend on a race; see docs/driver-faults.md.
 */
static void bind_unconnected(struct mw_trial *t)
{
	struct mw_link *link;

	prove_apart(t);
	link = mw_connect(t, false);
	mw_refused(t, link, &t->windows[1], t->at, NOTHING, "after an unbind");
	bind_refused(t, link, around(t), "bind through a queue pair whose connection has ended");
}

static void bind_over(struct mw_trial *t)
{
	prove_apart(t);
	mw_bind(t, t->windows, around(t), KRPING_MW_ALL & ~right(t));
	bind_refused(t, mw_connect(t, false), around(t), "bind over a bound window");
}

static void bind_replaces(struct mw_trial *t)
{
	struct mw_window old;

	prove(t, t->windows);
	old = *t->windows;
	mw_try_bind(t, t->home, t->windows, around(t), KRPING_MW_ALL, true);
	mw_expect(t, KRPING_MW_DONE, "bind over a bound type 1 window");
	works(t, t->windows, "that was bound over");
	fails(t, &old, "with the key that it had before");
}

static void pair_apart(struct mw_trial *t)
{
	struct mw_range next = { t->at.offset + 1024, t->at.len };

	mw_bind(t, t->windows, t->at, KRPING_MW_ALL);
	mw_bind(t, &t->windows[1], next, KRPING_MW_ALL);
	works(t, t->windows, "the first of two");
	mw_allowed(t, t->home, &t->windows[1], next, "the second of two");
	fails(t, &t->windows[1], "which is in the other window of its region");
}

static void pair_rights(struct mw_trial *t)
{
	prove(t, &t->windows[1]);
	mw_bind(t, t->windows, t->at, KRPING_MW_ALL & ~right(t));
	works(t, &t->windows[1], "overlapped by one with fewer rights");
	fails(t, t->windows, "which lacks a right that an overlapping one has");
}

static void pair_unbind(struct mw_trial *t)
{
	prove(t, t->windows);
	prove(t, &t->windows[1]);
	mw_unbind(t, t->windows);
	works(t, &t->windows[1], "after an overlapping one was unbound");
	fails(t, t->windows, "that was unbound while an overlapping one was not");
}

const struct mw_case mw_cases[] = {
#include "lib/cases/mw.h"
};
