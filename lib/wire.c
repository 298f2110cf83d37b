// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Encoding and decoding. Nothing that a peer sends is trusted, its lengths least. */
#include <asm/byteorder.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "lib/errname.h"
#include "lib/wire.h"

struct wire_greeting {
	__be32 magic;
	u8 version;
	u8 map_order;
	u8 features;
	u8 reserved;
	__be32 index;
	__be64 token;
} __packed;

struct wire_head {
	u8 version;
	u8 type;
	__be16 len;
	__be32 acked;
};

/* The reason follows. */
struct wire_verdict {
	char errname[16];	/* empty for a pass */
	u8 secondary;
	u8 wc_status;
	u8 event;
	u8 reserved;
	__be32 vendor_err;
};

static_assert(sizeof(struct wire_greeting) == KRPING_GREETING_LEN);
static_assert(sizeof(struct wire_head) == KRPING_MSG_HEAD);

void krping_greeting_encode(const struct krping_greeting *greeting, void *buf)
{
	struct wire_greeting wire = {
		.magic		= cpu_to_be32(KRPING_MAGIC),
		.version	= greeting->version,
		.map_order	= greeting->map_order,
		.features	= greeting->features,
		.index		= cpu_to_be32(greeting->index),
		.token		= cpu_to_be64(greeting->token),
	};

	memcpy(buf, &wire, sizeof(wire));
}

/* False means an old peer. The CM may have padded @buf with zeroes. */
bool krping_greeting_decode(struct krping_greeting *greeting, const void *buf, size_t len)
{
	struct wire_greeting wire;

	if (!buf || len < sizeof(wire))
		return false;
	memcpy(&wire, buf, sizeof(wire));
	if (be32_to_cpu(wire.magic) != KRPING_MAGIC)
		return false;
	greeting->version = wire.version;
	greeting->map_order = wire.map_order;
	greeting->features = wire.features;
	greeting->index = be32_to_cpu(wire.index);
	greeting->token = be64_to_cpu(wire.token);
	return true;
}

/* Fills up to KRPING_REJECT_LEN bytes of @buf, and returns how many. */
size_t krping_reject_encode(const char *reason, void *buf)
{
	const struct krping_greeting greeting = { .version = KRPING_VERSION };
	size_t len = strnlen(reason, KRPING_REJECT_LEN - KRPING_GREETING_LEN);

	krping_greeting_encode(&greeting, buf);
	memcpy((u8 *)buf + KRPING_GREETING_LEN, reason, len);
	return KRPING_GREETING_LEN + len;
}

bool krping_reject_decode(struct seq_buf *reason, const void *buf, size_t len)
{
	struct krping_greeting greeting;

	if (!krping_greeting_decode(&greeting, buf, len))
		return false;
	krping_text_escape(reason, (const char *)buf + KRPING_GREETING_LEN,
			   len - KRPING_GREETING_LEN);
	return true;
}

void krping_stats_encode(const struct krping_stats *stats, u64 *words)
{
	*words++ = stats->iters;
	*words++ = stats->bytes;
	*words++ = stats->elapsed_ns;
	*words++ = stats->has_lat;
	memcpy(words, stats->lat_ns, sizeof(stats->lat_ns));
}

/* Those that took no time are not valid. */
void krping_stats_decode(struct krping_stats *stats, const u64 *words)
{
	memset(stats, 0, sizeof(*stats));
	stats->iters = *words++;
	stats->bytes = *words++;
	stats->elapsed_ns = *words++;
	stats->has_lat = *words++;
	memcpy(stats->lat_ns, words, sizeof(stats->lat_ns));
	stats->valid = stats->elapsed_ns;
}

/* Fills up to KRPING_MSG_LEN bytes of @buf, and returns how many. */
size_t krping_msg_encode(const struct krping_msg *msg, void *buf)
{
	struct wire_head head = {
		.version	= KRPING_VERSION,
		.type		= msg->type,
		.len		= cpu_to_be16(msg->len),
		.acked		= cpu_to_be32(msg->acked),
	};

	memcpy(buf, &head, sizeof(head));
	memcpy((u8 *)buf + sizeof(head), msg->body, msg->len);
	return sizeof(head) + msg->len;
}

bool krping_msg_decode(struct krping_msg *msg, const void *buf, size_t len)
{
	struct wire_head head;

	if (len < sizeof(head) || len > KRPING_MSG_LEN)
		return false;
	memcpy(&head, buf, sizeof(head));
	msg->type = head.type;
	msg->len = be16_to_cpu(head.len);
	msg->acked = be32_to_cpu(head.acked);
	if (head.version != KRPING_VERSION || msg->len != len - sizeof(head) ||
	    msg->type < KRPING_MSG_ALIVE || msg->type > KRPING_MSG_INTERVAL)
		return false;
	memcpy(msg->body, (const u8 *)buf + sizeof(head), msg->len);
	return true;
}

/* @n is at most KRPING_MSG_WORDS. */
void krping_msg_put_words(struct krping_msg *msg, u8 type, const u64 *words, size_t n)
{
	size_t i;

	msg->type = type;
	msg->len = n * sizeof(u64);
	for (i = 0; i < n; i++) {
		__be64 word = cpu_to_be64(words[i]);

		memcpy(msg->body + i * sizeof(word), &word, sizeof(word));
	}
}

/* False unless the message holds exactly @n words. */
bool krping_msg_get_words(const struct krping_msg *msg, u64 *words, size_t n)
{
	__be64 word;
	size_t i;

	if (msg->len != n * sizeof(word))
		return false;
	for (i = 0; i < n; i++) {
		memcpy(&word, msg->body + i * sizeof(word), sizeof(word));
		words[i] = be64_to_cpu(word);
	}
	return true;
}

void krping_msg_put_text(struct krping_msg *msg, u8 type, const char *text)
{
	msg->type = type;
	msg->len = scnprintf((char *)msg->body, sizeof(msg->body), "%s", text) + 1;
}

/* The text in @msg, or NULL unless its one NUL is its last byte. */
char *krping_msg_get_text(struct krping_msg *msg)
{
	char *text = (char *)msg->body;

	return strnlen(text, msg->len) + 1 == msg->len ? text : NULL;
}

void krping_msg_put_verdict(struct krping_msg *msg, const struct krping_wire_verdict *verdict,
			    const char *reason)
{
	struct wire_verdict wire = {
		.secondary	= verdict->secondary,
		.wc_status	= verdict->wc_status,
		.event		= verdict->event,
		.vendor_err	= cpu_to_be32(verdict->vendor_err),
	};
	size_t len = strnlen(reason, sizeof(msg->body) - sizeof(wire));

	if (verdict->err)
		strscpy(wire.errname, krping_verdict_errname(verdict->err), sizeof(wire.errname));
	msg->type = KRPING_MSG_VERDICT;
	msg->len = sizeof(wire) + len;
	memcpy(msg->body, &wire, sizeof(wire));
	memcpy(msg->body + sizeof(wire), reason, len);
}

/* The reason is added to @reason, escaped. */
bool krping_msg_get_verdict(const struct krping_msg *msg, struct krping_wire_verdict *verdict,
			    struct seq_buf *reason)
{
	struct wire_verdict wire;

	if (msg->len < sizeof(wire))
		return false;
	memcpy(&wire, msg->body, sizeof(wire));
	if (wire.errname[sizeof(wire.errname) - 1])
		return false;
	verdict->err = wire.errname[0] ? krping_errno(wire.errname) : 0;
	verdict->secondary = wire.secondary;
	verdict->wc_status = wire.wc_status;
	verdict->event = wire.event;
	verdict->vendor_err = be32_to_cpu(wire.vendor_err);
	krping_text_escape(reason, (const char *)msg->body + sizeof(wire), msg->len - sizeof(wire));
	return true;
}
