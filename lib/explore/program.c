// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The text of a program: steps with / between them, each a name and its attributes with colons. */
#include <linux/stddef.h>
#include <linux/string.h>

#include "lib/explore/program.h"
#include "lib/line.h"
#include "lib/number.h"

#define WORD_LEN	32
#define STEP_ENDS	"/; \t"

#define LOCAL		(EXPLORE_TRANSFERS | EXPLORE_OP(RECV))
#define LISTS		(LOCAL & ~EXPLORE_ATOMICS)
#define SENT		(EXPLORE_POSTS & ~EXPLORE_OP(RECV))
#define ON_A_QP		((BIT(EXPLORE_OPS) - 1) & ~(EXPLORE_OP(SYNC) | EXPLORE_OP(PAUSE)))
#define OPEN		EXPLORE_OP(OPEN)
#define REG		EXPLORE_OP(REG_MR)
#define CREATE		EXPLORE_OP(CREATE)
#define REFILLED	(EXPLORE_OP(WRITE) | EXPLORE_OP(READ) | EXPLORE_ATOMICS | \
			 EXPLORE_OP(LOCAL_INV))

#define FIELD(text, f, ...)	{ text, offsetof(struct explore_step, f), __VA_ARGS__ }
#define ATTR(f, ...)		FIELD(#f, f, __VA_ARGS__)

const char * const explore_op_names[EXPLORE_OPS] = {
	"send", "imm_send", "inv_send", "write", "imm_write", "read", "inv_read", "add", "swap",
	"reg_mr", "local_inv", "recv", "open", "sync", "pause", "arm", "query", "resize", "limit",
	"reset", "create", "break", "disconnect", "destroy",
};

static const char * const flaws[] = {
	"lkey", "domain", "read_only", "rkey", "rkey_bit", "peer_domain", "before", "short",
	"misaligned", "segments", "unreceived", "unanswered", "qkey",
};

static const char * const rights[] = { "read", "write", "atomic" };
static const char * const contexts[] = { "softirq", "workqueue" };
static const char * const handles[] = { "reply", "class" };
static const char * const remaps[] = { "gap", "long", "block", "large" };
static const char * const sizes[] = { "none", "most", "past" };
static const char * const objects[] = {
	"rq", "send_sge", "recv_sge", "cq", "srq", "srq_sge", "mr"
};

const struct explore_attr explore_attrs[] = {
	ATTR(qp, ON_A_QP, EXPLORE_QPS - 1),
	ATTR(server, ON_A_QP & ~OPEN, 1),
	ATTR(key, EXPLORE_KEY_OPS, EXPLORE_KEYS, 1, 1),
	ATTR(len, LISTS | REG, EXPLORE_LONGEST, 0, 8),
	ATTR(times, LOCAL | EXPLORE_OP(LOCAL_INV), 128, 1, 1),
	ATTR(grow, LISTS, 256),
	ATTR(refill, REFILLED, 127),

	FIELD("sge", own.sge, LISTS, EXPLORE_SGE, 1, 1),
	FIELD("skew", own.skew, LOCAL | REG, EXPLORE_PAGE - 1),
	FIELD("dma", own.dma, LOCAL, 1),
	FIELD("mixed", own.mixed, LISTS, 1),
	FIELD("backwards", own.backwards, LISTS, 1),
	FIELD("hollow", own.hollow, LISTS, 1),
	FIELD("peer_sge", peer.sge, EXPLORE_SENDS, EXPLORE_SGE, 1, 1),
	FIELD("peer_skew", peer.skew, EXPLORE_TRANSFERS, EXPLORE_PAGE - 1),
	FIELD("peer_dma", peer.dma, EXPLORE_SENDS, 1),
	ATTR(slack, EXPLORE_MESSAGES, EXPLORE_PAGE),
	ATTR(lkey, EXPLORE_TRANSFERS, EXPLORE_KEYS),
	ATTR(rkey, EXPLORE_ONE_SIDED | EXPLORE_OP(INV_SEND), EXPLORE_KEYS),
	ATTR(at, EXPLORE_TRANSFERS, EXPLORE_LONGEST),
	ATTR(relay, EXPLORE_TRANSFERS, 1),
	ATTR(same, EXPLORE_ONE_SIDED, 1),

	ATTR(unsignalled, SENT, 1),
	ATTR(fence, SENT, 1),
	ATTR(solicited, EXPLORE_MESSAGES | EXPLORE_OP(ARM), 1),
	FIELD("inline", inlined, EXPLORE_SENDS | EXPLORE_WRITES, 1),
	ATTR(chain, EXPLORE_POSTS, 1),
	ATTR(late, EXPLORE_MESSAGES, 1),
	ATTR(miss, EXPLORE_OP(SWAP), 64),
	ATTR(flaw, EXPLORE_POSTS, ARRAY_SIZE(flaws), .words = flaws),
	ATTR(ah, EXPLORE_DATAGRAMS, ARRAY_SIZE(handles), .words = handles),

	ATTR(local, REG, 1),
	ATTR(deny, REG, ARRAY_SIZE(rights), .words = rights),
	ATTR(offset, REG, EXPLORE_PAGE - 1),
	ATTR(pieces, REG, 4, 1, 1),
	ATTR(zero_based, REG, 1),
	ATTR(remap, REG, ARRAY_SIZE(remaps), .words = remaps),

	ATTR(depth, OPEN, 128, 2, 16),
	ATTR(reads, OPEN, 128),
	ATTR(signal_all, OPEN, 1),
	ATTR(two_cqs, OPEN, 1),
	ATTR(join, OPEN, 1),
	ATTR(shared, OPEN | EXPLORE_OP(RESIZE), 1),
	ATTR(context, OPEN, ARRAY_SIZE(contexts), .words = contexts),
	ATTR(lazy, OPEN, 1),
	ATTR(batch, OPEN, 15),
	ATTR(moderate, OPEN, 1),
	ATTR(by_hand, OPEN, 1),
	ATTR(psn, OPEN, 0xffffff),
	ATTR(mtu, OPEN, SZ_4K),
	ATTR(ack_timeout, OPEN, 17),
	ATTR(deaf, OPEN, 1),
	ATTR(retry, OPEN, 7),
	ATTR(rnr_retry, OPEN, 6),
	ATTR(rnr_timer, OPEN, 24),
	ATTR(data, OPEN, EXPLORE_DATA_MOST),
	ATTR(rejected, OPEN, EXPLORE_REJECT_MOST),
	ATTR(one_way, OPEN, 1),
	ATTR(datagram, OPEN, 1),

	ATTR(missed, EXPLORE_OP(ARM), 1),
	ATTR(ms, EXPLORE_OP(PAUSE), 100, 1, 1),
	ATTR(level, EXPLORE_OP(LIMIT), 8, 2, 4),
	ATTR(early, EXPLORE_OP(LIMIT), 1),
	ATTR(back, EXPLORE_OP(RESET), 4),
	ATTR(of, CREATE, ARRAY_SIZE(objects), .words = objects),
	ATTR(size, CREATE, ARRAY_SIZE(sizes), .words = sizes),
	ATTR(entries, CREATE, 1024, 1, 4),
	{}
};

const struct explore_attr *explore_attr_of(const struct explore_step *step, const u32 *field)
{
	const struct explore_attr *attr = explore_attrs;

	while (attr->name && explore_field(step, attr) != field)
		attr++;
	return attr->name ? attr : NULL;
}

void explore_step_init(struct explore_step *step, enum explore_op op)
{
	const struct explore_attr *attr;

	*step = (struct explore_step){ op };
	for (attr = explore_attrs; attr->name; attr++)
		*explore_field(step, attr) = attr->fallback;
}

void explore_cut(struct explore_program *program, u32 first, u32 count)
{
	struct explore_step *at = &program->steps[first];

	program->nr -= count;
	memmove(at, at + count, (program->nr - first) * sizeof(*at));
}

/* Take what precedes one of @ends. One that is too long is no word of ours, even when cut. */
static void take_word(const char **text, const char *ends, char *word)
{
	size_t len = strcspn(*text, ends);

	strscpy(word, *text, min_t(size_t, len + 1, WORD_LEN));
	if (len >= WORD_LEN)
		word[WORD_LEN - 2] = '~';
	krping_fold(word);
	*text += len;
}

static bool refuse_word(const char *word, const char *what, const struct krping_guess *guess,
			struct seq_buf *why)
{
	krping_text_quote(why, word);
	seq_buf_printf(why, " is no %s", what);
	if (guess->best)
		seq_buf_printf(why, "; did you mean \"%s\"?", guess->best);
	return false;
}

static bool parse_keyword(const struct explore_attr *attr, const char *word, u32 *field,
			  struct seq_buf *why)
{
	u32 i;

	for (*field = 1; *field <= attr->most; (*field)++)
		if (!strcmp(word, attr->words[*field - 1]))
			return true;
	seq_buf_printf(why, "%s= takes one of", attr->name);
	for (i = 0; i < attr->most; i++)
		seq_buf_printf(why, " %s", attr->words[i]);
	return false;
}

static bool parse_value(const struct explore_attr *attr, const char **text, u32 *field,
			struct seq_buf *why)
{
	bool given = **text == '=';
	char word[WORD_LEN];
	u64 value = 1;

	*text += given;
	take_word(text, ":" STEP_ENDS, word);
	if (attr->words)
		return parse_keyword(attr, word, field, why);
	if (attr->most == 1 && given)
		return krping_reason(why, false, "%s takes no value", attr->name);
	if (krping_number_ambiguous(word, why))
		return false;
	if (attr->most > 1 && (!krping_number_parse(word, KRPING_BYTES, &value) ||
			       value < attr->least || value > attr->most))
		return krping_reason(why, false, "%s= takes a number from %u to %u", attr->name,
				     attr->least, attr->most);
	*field = value;
	return true;
}

static bool parse_attr(struct explore_step *step, const char **text, bool *seen,
		       struct seq_buf *why)
{
	char word[WORD_LEN];
	struct krping_guess guess = { .word = word };
	const struct explore_attr *attr;

	take_word(text, "=:" STEP_ENDS, word);
	for (attr = explore_attrs; attr->name && strcmp(word, attr->name); attr++)
		if (explore_is(step->op, attr->ops))
			krping_guess_try(&guess, attr->name);
	if (!attr->name)
		return refuse_word(word, "attribute", &guess, why);
	if (!explore_is(step->op, attr->ops))
		return krping_reason(why, false, "%s does not apply to %s", attr->name,
				     explore_op_names[step->op]);
	if (seen[attr - explore_attrs])
		return krping_reason(why, false, "%s is given twice", attr->name);
	seen[attr - explore_attrs] = true;
	return parse_value(attr, text, explore_field(step, attr), why);
}

static bool parse_step(struct explore_step *step, const char **text, struct seq_buf *why)
{
	char word[WORD_LEN];
	struct krping_guess guess = { .word = word };
	bool seen[EXPLORE_ATTRS] = {};
	u32 op;

	static_assert(ARRAY_SIZE(explore_attrs) <= EXPLORE_ATTRS);
	take_word(text, ":" STEP_ENDS, word);
	for (op = 0; op < EXPLORE_OPS && strcmp(word, explore_op_names[op]); op++)
		krping_guess_try(&guess, explore_op_names[op]);
	if (op == EXPLORE_OPS)
		return refuse_word(word, "step", &guess, why);
	explore_step_init(step, op);
	while (**text == ':') {
		(*text)++;
		if (!parse_attr(step, text, seen, why))
			return false;
	}
	return true;
}

/* With no @program it only checks @text. Whether the steps fit together is the model's to say. */
bool explore_parse(struct explore_program *program, const char *text, struct seq_buf *why)
{
	size_t start = why->len;
	struct explore_step step;
	u32 nr = 0;

	if (strlen(text) >= EXPLORE_TEXT_LEN)
		return krping_reason(why, false, "a program has at most %u characters",
				     EXPLORE_TEXT_LEN - 1);
	for (; *(text += strspn(text, STEP_ENDS)); nr++) {
		if (nr == EXPLORE_STEPS)
			return krping_reason(why, false, "a program has at most %u steps", nr);
		seq_buf_printf(why, "step %u: ", nr + 1);
		if (!parse_step(program ? &program->steps[nr] : &step, &text, why))
			return false;
		krping_text_cut(why, start);
	}
	if (!nr)
		return krping_reason(why, false, "a program needs a step, as in write/read");
	if (program)
		program->nr = nr;
	return true;
}

void explore_format_step(const struct explore_step *step, struct seq_buf *out)
{
	const struct explore_attr *attr;
	u32 value;

	seq_buf_printf(out, "%s", explore_op_names[step->op]);
	for (attr = explore_attrs; attr->name; attr++) {
		value = *explore_field(step, attr);
		if (value == attr->fallback)
			continue;
		seq_buf_printf(out, ":%s", attr->name);
		if (attr->words)
			seq_buf_printf(out, "=%s", attr->words[value - 1]);
		else if (attr->most > 1)
			seq_buf_printf(out, "=%u", value);
	}
}

/* @text has EXPLORE_TEXT_LEN bytes. Returns whether that was enough. */
bool explore_format(const struct explore_program *program, char *text)
{
	struct seq_buf out = krping_text(text, EXPLORE_TEXT_LEN);
	u32 i;

	for (i = 0; i < program->nr; i++) {
		seq_buf_printf(&out, "%s", i ? "/" : "");
		explore_format_step(&program->steps[i], &out);
	}
	return out.len < out.size;
}
