/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Everything that crosses the wire. docs/dev/protocol.md says when each is sent. */
#ifndef KRPING_LIB_WIRE_H
#define KRPING_LIB_WIRE_H

#include <linux/compiler.h>
#include <linux/types.h>
#include <asm/byteorder.h>

#include "lib/record.h"
#include "lib/text.h"

#define KRPING_MAGIC		0x4b525049	/* "KRPI" */
#define KRPING_VERSION		1

/* The ping's own message, which rping and the old krping share. */
struct krping_advert {
	__be64 addr;
	__be32 rkey;
	__be32 len;
};

static inline struct krping_advert krping_advert(u64 addr, u32 rkey, u32 len)
{
	return (struct krping_advert){ cpu_to_be64(addr), cpu_to_be32(rkey), cpu_to_be32(len) };
}

/* The private data of a connect, an accept or a reject. */
struct krping_greeting {
	u8 version;		/* the newest that the sender speaks */
	u32 index;		/* which test connection */
	u64 token;		/* of which session; 0 on the control connection */
	u8 map_order;		/* its device maps 2^this bytes in one piece; 0 if unsaid */
	u8 features;
};

#define KRPING_PACED_DATAGRAMS	0x01	/* a receiver of send_bw acknowledges datagrams */
#define KRPING_EVIDENCE		0x02	/* it takes KRPING_MSG_TRACE, and watches a suite's cases */
#define KRPING_DETAIL		0x04	/* it takes KRPING_MSG_INTERVAL, and shares its detail */
#define KRPING_RAMPS		0x08	/* it validates connected tests with ramps */

#define KRPING_MAP_ORDER_LEAST	17
#define KRPING_MAP_ORDER_MOST	30

/* The reasons in a reject after which a client with wait= tries again. */
#define KRPING_BUSY		"it is busy with other clients"
#define KRPING_GONE		"the server has ended"

#define KRPING_GREETING_LEN	20
#define KRPING_REJECT_LEN	148	/* the most that InfiniBand carries */

void krping_greeting_encode(const struct krping_greeting *greeting, void *buf);
bool krping_greeting_decode(struct krping_greeting *greeting, const void *buf, size_t len);
size_t krping_reject_encode(const char *reason, void *buf);
bool krping_reject_decode(struct seq_buf *reason, const void *buf, size_t len);

enum krping_msg_type {
	KRPING_MSG_ALIVE = 1,	/* one word: whether the sender has made progress */
	KRPING_MSG_HELLO,	/* KRPING_HELLO_* words */
	KRPING_MSG_SETTINGS,	/* text */
	KRPING_MSG_READY,	/* no words */
	KRPING_MSG_TEST,	/* words that the test defines */
	KRPING_MSG_VERDICT,	/* struct krping_wire_verdict */
	KRPING_MSG_TRACE,	/* no words to ask for the peer's; or three for each entry */
	KRPING_MSG_INTERVAL,	/* KRPING_STATS_WORDS and a stall */
};

enum {
	KRPING_HELLO_TOKEN,
	KRPING_HELLO_TIMEOUT,
	KRPING_HELLO_ROUNDS,
	KRPING_HELLO_LIMITS,
};

/* What an end's device can do. A test gets the lesser of the two ends' values. */
enum krping_limit {
	KRPING_LIMIT_MSG_BYTES,
	KRPING_LIMIT_MR_BYTES,	/* what one fast registration covers */
	KRPING_LIMIT_DEPTH,
	KRPING_LIMIT_CQ_DEPTH,
	KRPING_LIMIT_SRQ_DEPTH,
	KRPING_LIMIT_SGE,
	KRPING_LIMIT_READ_SGE,
	KRPING_LIMIT_READS,
	KRPING_LIMIT_MTU,
	KRPING_LIMIT_ATOMICS,	/* the rest are 0 or 1 */
	KRPING_LIMIT_IMM,
	KRPING_LIMIT_UD,
	KRPING_LIMIT_MCAST,
	KRPING_LIMIT_READ_INV,
	KRPING_LIMITS,
};

#define KRPING_HELLO_WORDS	(KRPING_HELLO_LIMITS + KRPING_LIMITS)

#define KRPING_MSG_LEN		1024
#define KRPING_MSG_HEAD		8
#define KRPING_MSG_BODY		(KRPING_MSG_LEN - KRPING_MSG_HEAD)
#define KRPING_MSG_WORDS	(KRPING_MSG_BODY / sizeof(u64))

/*
 * iWARP ends a connection when a SEND finds no receive. So each end keeps RING
 * receives posted, sends only while fewer than WINDOW of its messages are
 * unacknowledged, and owes the peer a message once it has taken WINDOW itself.
 */
#define KRPING_MSG_RING		16
#define KRPING_MSG_WINDOW	8
/* An end holds so many messages that its test has yet to read. One more is EPROTO. */
#define KRPING_CTL_INBOX	8

/* Keep-alives in the shorter of the two ends' time-outs, and the least time between two. */
#define KRPING_KEEP_ALIVES		4
#define KRPING_KEEP_ALIVE_MS	10
/*
 * How long an end that has failed or been stopped stays to tell its peer. A stop has one
 * second for this and the drain.
 */
#define KRPING_PARTING_MS	500

struct krping_msg {
	u8 type;
	u16 len;
	u32 acked;		/* how many messages the sender has taken */
	u8 body[KRPING_MSG_BODY];
};

struct krping_wire_verdict {
	int err;
	bool secondary;		/* the sender only saw a connection break */
	u8 wc_status;		/* enum ib_wc_status */
	u8 event;		/* enum ib_event_type plus one, or 0 */
	u32 vendor_err;
};

/* The iterations, bytes and time of a struct krping_stats, whether it has latencies, and those. */
#define KRPING_STATS_WORDS	(4 + KRPING_LATS)
#define KRPING_INTERVAL_WORDS	(KRPING_STATS_WORDS + 1)

void krping_stats_encode(const struct krping_stats *stats, u64 *words);
void krping_stats_decode(struct krping_stats *stats, const u64 *words);

size_t krping_msg_encode(const struct krping_msg *msg, void *buf);
bool krping_msg_decode(struct krping_msg *msg, const void *buf, size_t len);

void krping_msg_put_words(struct krping_msg *msg, u8 type, const u64 *words, size_t n);
bool krping_msg_get_words(const struct krping_msg *msg, u64 *words, size_t n);
void krping_msg_put_text(struct krping_msg *msg, u8 type, const char *text);
char *krping_msg_get_text(struct krping_msg *msg);
void krping_msg_put_verdict(struct krping_msg *msg, const struct krping_wire_verdict *verdict,
			    const char *reason);
bool krping_msg_get_verdict(const struct krping_msg *msg, struct krping_wire_verdict *verdict,
			    struct seq_buf *reason);

#endif
