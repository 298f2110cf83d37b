/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/mw/cases.c. See lib/cases.h. */
/*
 * A refused access stays in a page that the window touches, so that a driver which
 * wrongly allows it still has a page to put it in.
 */
#define SMALL	{ 0x1400, 24 }
#define BYTE	{ 0x1408, 1 }
#define LONG	{ 0x0c00, 0x2808 }	/* several pages, and several packets */
#define FAR	S16_MIN			/* as lead or trail: none of the access is inside */

#define FASTREG	KRPING_KIND(KRPING_MW_FASTREG)
#define TYPE1	KRPING_KIND(KRPING_MW_TYPE1)
#define TYPE2	KRPING_KIND(KRPING_MW_TYPE2)
#define READS	KRPING_MW_READ
#define WRITES	KRPING_MW_WRITE

#define INSIDE	"A window allows an access within its bounds, and no other byte moves"
#define BOUNDS	"A window refuses an access that is not wholly within its bounds"
#define RIGHTS	"A window allows exactly what its latest bind gave the right to"
#define STALE	"A key ends when its window is bound again, unbound or invalidated"
#define FORGED	"Only the key of a window's latest bind opens it"
#define DOMAIN	"A window is of no use from another protection domain"
#define BOUND	"A type 2 window serves only the queue pair that bound it"
#define REGION	"A bind must stay within its region"
#define PAIR	"Two windows on one region have their own bounds, rights and lives"

CASE("inside.aligned", INSIDE, 0, inside, { 0x1000, 0x1000 }),
CASE("inside.unaligned", INSIDE, 0, inside, { 0x1403, 301 }),
CASE("inside.first_byte", INSIDE, 0, inside, BYTE, 0, 301),
CASE("inside.last_byte", INSIDE, 0, inside, BYTE, 301, 0),
CASE("inside.pages", INSIDE, 0, inside, { 0x0ffd, 0x2010 }),
CASE("inside.later_page", INSIDE, 0, inside, { 0x2ffb, 13 }, 0x2100, 5),
CASE("inside.region_end", INSIDE, 0, inside, { KRPING_MW_REGION_LEN - 8, 8 },
     KRPING_MW_REGION_LEN - 8, 0),
CASE("inside.other_region", "A window reaches the region that its bind names", 0, other_region,
     SMALL),
CASE("bounds.before", BOUNDS, 0, outside, BYTE, FAR, 200),
CASE("bounds.past", BOUNDS, 0, outside, BYTE, 200, FAR),
CASE("bounds.straddle_start", BOUNDS, 0, outside, SMALL, -1, 200),
CASE("bounds.straddle_end", BOUNDS, 0, outside, SMALL, 200, -1),
CASE("bounds.both_edges", BOUNDS, 0, outside, SMALL, -1, -1),
CASE("bounds.long_start", BOUNDS, READS | WRITES, outside, LONG, -1, 0),
CASE("bounds.long_end", BOUNDS, READS | WRITES, outside, LONG, 0, -1),
CASE("bounds.narrowed_start", BOUNDS, 0, narrowed, SMALL, -1, 256),
CASE("bounds.narrowed_end", BOUNDS, 0, narrowed, SMALL, 256, -1),
CASE("bounds.wrap", BOUNDS, 0, wrapping, SMALL),
CASE("bounds.high_bits", BOUNDS, 0, aliased, SMALL),
CASE("rights.missing", RIGHTS, 0, right_missing, SMALL),
CASE("rights.missing_long", RIGHTS, READS | WRITES, right_missing, LONG),
CASE("rights.none", RIGHTS, 0, no_rights, BYTE),
CASE("rights.dropped", RIGHTS, 0, right_dropped, SMALL),
CASE("rights.added", RIGHTS, 0, right_added, SMALL),
CASE("stale.rebind", STALE, 0, after_rebind, SMALL),
CASE("stale.unbind", STALE, 0, after_unbind, SMALL),
CASE("stale.local_inv", STALE, FASTREG | TYPE2, after_local_inv, SMALL),
CASE("stale.remote_inv", STALE, FASTREG | TYPE2, after_remote_inv, SMALL),
CASE("stale.remote_inv_flag", "The receive of a SEND_WITH_INV says that it invalidated a key",
     FASTREG | TYPE2 | WRITES, remote_inv_flagged, SMALL),
CASE("stale.bound_again", "A window that the peer invalidated can be bound again",
     FASTREG | TYPE2 | WRITES, bound_again, SMALL),
CASE("key.never_bound", FORGED, 0, never_bound, SMALL),
CASE("key.low_bit", FORGED, 0, forged_low, SMALL),
CASE("key.high_bit", FORGED, 0, forged_high, SMALL),
CASE("key.index", FORGED, 0, forged_index, SMALL),
CASE("key.round", FORGED, WRITES, all_the_way_round, SMALL),
CASE("key.remote_inv", "A SEND_WITH_INV must name a window's whole key", FASTREG | TYPE2 | READS,
     forged_remote_inv, SMALL),
CASE("domain.access", DOMAIN, 0, foreign_access, SMALL),
CASE("domain.bind", DOMAIN, READS, bind_foreign, SMALL),
CASE("domain.local_inv", DOMAIN, FASTREG | TYPE2 | READS, foreign_local_inv, SMALL),
CASE("domain.remote_inv", DOMAIN, FASTREG | TYPE2 | READS, foreign_remote_inv, SMALL),
CASE("qp.shared", "Any queue pair of its domain may use the window", FASTREG | TYPE1,
     sibling_allowed, SMALL),
CASE("qp.access", BOUND, TYPE2, sibling_refused, SMALL),
CASE("qp.remote_inv", BOUND, TYPE2 | READS, sibling_remote_inv, SMALL),
CASE("invalidate.local", "Only a bind ends a type 1 window", TYPE1 | READS, type1_local_inv, SMALL),
CASE("invalidate.remote", "Only a bind ends a type 1 window", TYPE1 | READS, type1_remote_inv,
     SMALL),
CASE("bind.past_region", REGION, READS, bind_past_end, SMALL),
CASE("bind.wrap", REGION, READS, bind_wraps, SMALL),
CASE("bind.unconnected", "A bind needs a connected queue pair", WRITES, bind_unconnected, SMALL),
CASE("bind.over", "A bound window must be invalidated before it is bound again", FASTREG | TYPE2,
     bind_over, SMALL),
CASE("bind.replace", "A type 1 window may be bound over, which ends its old key", TYPE1,
     bind_replaces, SMALL),
CASE("pair.apart", PAIR, 0, pair_apart, SMALL),
CASE("pair.rights", PAIR, 0, pair_rights, SMALL),
CASE("pair.unbind", PAIR, 0, pair_unbind, SMALL),
