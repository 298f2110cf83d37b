/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the client of test=mw asks of the end that owns the windows: a krping server,
 * or krping-mw-peer. Each request and each reply is one KRPING_MSG_TEST.
 */
#ifndef KRPING_LIB_WINDOW_H
#define KRPING_LIB_WINDOW_H

#include <linux/bits.h>
#include <linux/types.h>

#define KRPING_MW_REGIONS	2
/* A region starts on a page. */
#define KRPING_MW_REGION_LEN	0x5000
#define KRPING_MW_WINDOWS	2
#define KRPING_MW_LINKS		3
#define KRPING_MW_PROBE_LEN	8
/* The owner posts one receive of this length on each link before it accepts. */
#define KRPING_MW_SEND_LEN	16

enum krping_mw_kind {
	KRPING_MW_FASTREG,
	KRPING_MW_TYPE1,
	KRPING_MW_TYPE2,
	KRPING_MW_KINDS,
};

/* Rights. A window is always writable by its owner. */
#define KRPING_MW_READ		BIT(0)
#define KRPING_MW_WRITE		BIT(1)
#define KRPING_MW_ATOMIC	BIT(2)
#define KRPING_MW_ALL		(KRPING_MW_READ | KRPING_MW_WRITE | KRPING_MW_ATOMIC)

/* What each request uses, and what its reply holds besides a status. */
enum krping_mw_op {
	/* -> key: BIT(kind) for each that it serves; addr: for each that its device has */
	KRPING_MW_OFFER,
	/*
	 * kind: destroy all of the last case; make the regions and the unbound windows, in
	 * the home protection domain. -> flag: the owner is big-endian
	 */
	KRPING_MW_BEGIN,
	/*
	 * link, flag (a foreign domain): accept the next connection, then reply.
	 * -> addr, key: KRPING_MW_PROBE_LEN bytes that the link may always READ
	 */
	KRPING_MW_CONNECT,
	/*
	 * link, window, region, offset, len, rights: bind. A bound window is first unbound,
	 * if its kind needs that, unless flag is set. A len of 0 only unbinds.
	 * -> addr: of the region's first byte; key: the new one, even if it was refused
	 */
	KRPING_MW_BIND,
	/* link, window: post a LOCAL_INV of its key. */
	KRPING_MW_INVALIDATE,
	/* window -> key: its present one, bound or not */
	KRPING_MW_KEY,
	/* link: wait for its receive. -> flag: it invalidated a key; key: which */
	KRPING_MW_RECEIVE,
	/* region, seed: see krping_mw_fill() */
	KRPING_MW_FILL,
	/* region, seed, offset, len, flag: see krping_mw_check() */
	KRPING_MW_CHECK,
	/* The verdicts follow its reply. */
	KRPING_MW_END,
	/* Destroy all of the case. Only for KRPING_EVIDENCE; the reply is krping_watch_tell(). */
	KRPING_MW_SETTLE,
	KRPING_MW_OPS = KRPING_MW_SETTLE,
};

enum krping_mw_status {
	KRPING_MW_DONE,
	KRPING_MW_REFUSED,	/* the request did not post, or completed with an error */
	KRPING_MW_STUCK,	/* it did not complete in time */
	KRPING_MW_TROUBLE,	/* something else failed, such as a call to the driver */
	KRPING_MW_NO_MEMORY,
	KRPING_MW_UNSUPPORTED,	/* its device has no LOCAL_INV */
};

/* On the wire, these are the words of a message, in order. */
struct krping_mw_request {
	u64 op, kind, link, window, region, offset, len, rights, flag, seed;
};

struct krping_mw_reply {
	u64 status, addr, key, flag;
	u64 wrong, offset, expected, found;	/* KRPING_MW_CHECK's first wrong byte */
};

#define KRPING_MW_REQUEST_WORDS	(sizeof(struct krping_mw_request) / sizeof(u64))
#define KRPING_MW_REPLY_WORDS	(sizeof(struct krping_mw_reply) / sizeof(u64))

bool krping_mw_request_valid(const struct krping_mw_request *request);
bool krping_mw_in_region(u64 offset, u64 len);
void krping_mw_fill(void *region, const struct krping_mw_request *request);
void krping_mw_check(const void *region, const struct krping_mw_request *request,
		     struct krping_mw_reply *reply);

#endif
