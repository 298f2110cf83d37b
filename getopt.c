// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The option table. Parsing, ranges, help, the settings sent to a server and a
 * record's "options" all come from it.
 */
#include <linux/bits.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/stddef.h>
#include <linux/string.h>

#include "krping.h"
#include "lib/value.h"

#define SENT		BIT(0)	/* the client tells the server */
#define EITHER		BIT(1)	/* applies if either end asks */
#define PER_TEST	BIT(2)	/* only for the tests that list it */
#define STRICT		BIT(3)	/* another test would not do what was asked: refuse it */

#define HOUR		3600000ULL
#define MAX_WAIT	(500 * HOUR)	/* as jiffies, this still fits 31 bits */
#define MAX_COUNT	1000000000000000000ULL

struct option {
	const char *name;
	const char *help;
	unsigned int flags;
	struct krping_value value;	/* with no type, a flag */
	enum krping_verb verb;
};

/* Only the addresses and sizes of its fields are used. */
static const struct krping_opts layout;

#define MEMBER(m, ...)		{ .at = &(m), .size = sizeof(m), __VA_ARGS__ }
#define FIELD(f, ...)		MEMBER(layout.f, __VA_ARGS__)
#define FLAG(f)			FIELD(f)
#define TYPED(f, t)		FIELD(f, .type = &krping_type_##t)
#define RANGE(f, t, u, lo, hi)	FIELD(f, .type = &krping_type_##t, .unit = u, .min = lo, .max = hi)
#define NUMBER(f, lo, hi)	RANGE(f, number, KRPING_PLAIN, lo, hi)
#define TIME(f, lo, hi)		RANGE(f, number, KRPING_MSECS, lo, hi)
#define KEYWORD(f, list)	FIELD(f, .type = &krping_type_keyword, .keywords = list)

static const struct krping_keyword mem_modes[] = {
	{ "reg", KRPING_MEM_REG }, { "fastreg", KRPING_MEM_REG }, { "mr", KRPING_MEM_MR },
	{ "dma", KRPING_MEM_DMA }, { "mw", KRPING_MEM_MW }, { "window", KRPING_MEM_MW }, {}
};

static const struct krping_keyword cq_modes[] = {
	{ "direct", KRPING_CQ_DIRECT }, { "softirq", KRPING_CQ_SOFTIRQ },
	{ "workqueue", KRPING_CQ_WORKQUEUE }, {}
};

static const struct option options[] = {
	{ "client", "connect to a server and run the test", .verb = KRPING_CLIENT },
	{ "server", "listen, and run what the client asks for", .verb = KRPING_SERVER },
	{ "loopback", "run both ends on this host", .verb = KRPING_LOOPBACK },
	{ "stop", "stop the runs of this name, or all", 0, TYPED(name, label), KRPING_STOP },
	{ "await", "wait for a background run's verdict", 0, TYPED(name, label), KRPING_AWAIT },
	{ "clear", "drop the records", .verb = KRPING_CLEAR },
	{ "help", "log this list", .verb = KRPING_HELP },

	{ "addr", "the server's address", 0, TYPED(addr, addr) },
	{ "port", "the server's port", 0, NUMBER(port, 1, U16_MAX) },
	{ "src", "the client's address", 0, TYPED(src, addr) },
	{ "dev", "the RDMA device that must be used", 0, TYPED(dev, word) },
	{ "tos", "type of service", SENT, NUMBER(tos, 0, U8_MAX) },

	{ "test", "the test", SENT, TYPED(test, name) },
	{ "size", "bytes in a message", SENT | PER_TEST,
	  RANGE(size, sizes, KRPING_BYTES, 1, KRPING_MAX_SIZE) },
	{ "count", "iterations per size, 0 for no end", SENT | PER_TEST,
	  NUMBER(count, 0, MAX_COUNT) },
	{ "duration", "time per size", SENT | PER_TEST, TIME(duration, 1, 100000 * HOUR) },
	{ "warmup", "iterations before the clock starts", SENT | PER_TEST,
	  NUMBER(warmup, 0, U32_MAX - 1) },
	{ "validate", "check every byte moved", SENT | EITHER | PER_TEST, FLAG(validate) },
	{ "verbose", "log each ping's payload", PER_TEST, FLAG(verbose) },
	{ "case", "the start of the names of a suite's cases", SENT | PER_TEST | STRICT,
	  TYPED(cases, name) },
	{ "seed", "fixes patterns and random choices", SENT | PER_TEST,
	  NUMBER(seed, 0, U64_MAX - 1) },

	{ "mem_mode", "how buffers are registered", SENT | PER_TEST, KEYWORD(mem_mode, mem_modes) },
	{ "server_inv", "the server invalidates each key it was given", SENT | EITHER | PER_TEST,
	  FLAG(server_inv) },
	{ "read_inv", "the server reads with READ_WITH_INV", SENT | EITHER | PER_TEST,
	  FLAG(read_inv) },
	{ "local_dma_lkey", "local buffers use the DMA key", SENT | EITHER | PER_TEST,
	  FLAG(local_dma_lkey) },

	{ "txdepth", "send queue depth", SENT | PER_TEST, NUMBER(txdepth, 1, KRPING_MAX_DEPTH) },
	{ "rxdepth", "receive queue depth", SENT | PER_TEST, NUMBER(rxdepth, 1, KRPING_MAX_DEPTH) },
	{ "batch", "requests in one post", SENT | PER_TEST, NUMBER(batch, 1, KRPING_MAX_DEPTH) },
	{ "signal", "every Nth request is signalled", SENT | PER_TEST,
	  NUMBER(signal, 1, KRPING_MAX_DEPTH) },
	{ "inline", "the longest message to send inline", SENT | PER_TEST,
	  RANGE(max_inline, number, KRPING_BYTES, 0, SZ_64K) },
	{ "sge", "segments in a request", SENT | PER_TEST | STRICT,
	  NUMBER(sge, 1, KRPING_MAX_SGE) },
	{ "offset", "where in its page a buffer starts", SENT | PER_TEST,
	  RANGE(offset, number, KRPING_BYTES, 0, SZ_4K - 1) },
	{ "poll", "busy-poll for completions", 0, FLAG(poll) },
	{ "cq", "completion context", 0, KEYWORD(cq, cq_modes) },

	{ "qps", "connections for each thread", SENT | PER_TEST | STRICT,
	  NUMBER(qps, 1, KRPING_MAX_QPS) },
	{ "threads", "threads at each end", SENT | PER_TEST | STRICT,
	  NUMBER(threads, 1, KRPING_MAX_THREADS) },
	{ "cpu", "where the threads run", 0, RANGE(cpu, ranges, KRPING_PLAIN, 0, U16_MAX) },
	{ "duplex", "both directions at once", SENT | PER_TEST, FLAG(duplex) },
	{ "reverse", "the server initiates", SENT | PER_TEST | STRICT, FLAG(reverse) },
	{ "srq", "use a shared receive queue", SENT | PER_TEST | STRICT, FLAG(srq) },
	{ "imm", "send immediate data", SENT | PER_TEST | STRICT, FLAG(imm) },
	{ "ud", "send datagrams", SENT | PER_TEST | STRICT, FLAG(ud) },
	{ "mcast", "the multicast group to send to", SENT | PER_TEST | STRICT, TYPED(mcast, addr) },
	{ "ops", "the steps of a transaction", SENT | PER_TEST | STRICT,
	  RANGE(ops, script, KRPING_BYTES, 1, KRPING_MAX_SIZE) },
	{ "clients", "how many a server serves, 0 for no end", 0, NUMBER(clients, 0, U32_MAX - 1) },
	{ "barrier", "no client starts until all are ready", 0, FLAG(barrier) },

	{ "reads", "outstanding READs and atomics", SENT, NUMBER(reads, 1, U8_MAX) },
	{ "retry", "transport retries", SENT, NUMBER(retry, 0, 7) },
	{ "rnr_retry", "retries when the receiver is not ready", SENT, NUMBER(rnr_retry, 0, 7) },
	{ "ack_timeout", "N waits 4.096 us * 2^N for an ACK", SENT, NUMBER(ack_timeout, 0, 31) },
	{ "wait", "how long to wait for the peer to appear", 0, TIME(wait, 0, MAX_WAIT) },
	{ "timeout", "longest time without progress", 0, TIME(timeout, 1, MAX_WAIT) },
	{ "background", "return once the run has started", 0, FLAG(background) },
	{ "name", "a label for records, stop and await", 0, TYPED(name, label) },
	{}
};

/* Other spellings; the old names of tests are whole items. */
static const struct alias {
	const char *name;
	const char *option;
	const char *value;
} aliases[] = {
	{ "addr6", "addr" },
	{ "tx_depth", "txdepth" },
	{ "wlat", "test", "write_lat" },
	{ "rlat", "test", "read_lat" },
	{ "bw", "test", "write_bw" },
	{ "fr", "test", "fr" },
};

static void *field(const struct krping_opts *opts, const struct option *opt)
{
	return (char *)opts + ((const char *)opt->value.at - (const char *)&layout);
}

static u8 unset_byte(const struct option *opt)
{
	return opt->value.type ? opt->value.type->unset : 0;
}

static bool is_set(const struct krping_opts *opts, const struct option *opt)
{
	return !opt->verb && memchr_inv(field(opts, opt), unset_byte(opt), opt->value.size);
}

static void unset(struct krping_opts *opts, const struct option *opt)
{
	memset(field(opts, opt), unset_byte(opt), opt->value.size);
}

static bool in_group(const struct option *opt, enum krping_opt_group group)
{
	if (group == KRPING_OPTS_ALL)
		return true;
	return opt->flags & (group == KRPING_OPTS_SETTINGS ? SENT : EITHER);
}

void krping_opts_init(struct krping_opts *opts)
{
	const struct option *opt;

	memset(opts, 0, sizeof(*opts));
	for (opt = options; opt->name; opt++)
		unset(opts, opt);
}

static const struct alias *find_alias(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(aliases); i++)
		if (!strcmp(name, aliases[i].name))
			return &aliases[i];
	return NULL;
}

static const struct option *find_option(const char *name)
{
	const struct option *opt;

	for (opt = options; opt->name; opt++)
		if (!strcmp(name, opt->name))
			return opt;
	return NULL;
}

static int refuse_unknown(const char *name, struct krping_text *why)
{
	struct krping_guess guess = { .word = name };
	const struct option *opt;
	size_t i;

	for (opt = options; opt->name; opt++)
		krping_guess_try(&guess, opt->name);
	for (i = 0; i < ARRAY_SIZE(aliases); i++)
		krping_guess_try(&guess, aliases[i].name);
	krping_text_add(why, ": unknown option; did you mean \"%s\"? \"help\" lists them all",
			guess.best);
	return -ENOENT;
}

static int store(struct krping_opts *opts, const struct option *opt, char *text,
		 struct krping_text *why)
{
	const struct krping_value *value = &opt->value;

	if (!value->type && text) {
		krping_text_add(why, ": %s takes no value", opt->name);
		return -EINVAL;
	}
	if (value->type && (!text || !value->type->parse(value, text, field(opts, opt)))) {
		krping_text_add(why, ": %s takes ", opt->name);
		value->type->describe(value, why);
		return -EINVAL;
	}
	if (!opt->verb) {
		if (!value->type)
			*(bool *)field(opts, opt) = true;
		return 0;
	}
	if (opts->verb && opts->verb != opt->verb) {
		krping_text_add(why, ": a command has exactly one of %s",
				"client, server, loopback, stop, await, clear and help");
		return -EINVAL;
	}
	opts->verb = opt->verb;
	return 0;
}

/* Returns the item's option, or NULL with *@err set: -ENOENT if there is none. */
static const struct option *parse_item(struct krping_opts *opts, enum krping_opt_group group,
				       char *item, struct krping_text *why, int *err)
{
	char *name = krping_trim(strsep(&item, "="));
	char *text = item ? krping_trim(item) : NULL;
	const struct alias *alias;
	const struct option *opt;

	krping_fold(name);
	alias = find_alias(name);
	opt = find_option(alias ? alias->option : name);
	*err = -EINVAL;
	if (!opt) {
		*err = refuse_unknown(name, why);
	} else if (!in_group(opt, group)) {
		krping_text_add(why, ": %s is not the peer's to choose", opt->name);
	} else if (alias && alias->value && text) {
		krping_text_add(why, ": %s takes no value", alias->name);
	} else if (alias && alias->value) {
		strscpy_pad(field(opts, opt), alias->value, opt->value.size);
		*err = 0;
	} else {
		*err = store(opts, opt, text, why);
	}
	return *err ? NULL : opt;
}

/* Returns the number of items that are no verb, or an errno. */
static int parse_items(struct krping_opts *opts, enum krping_opt_group group, char *line,
		       struct krping_text *why)
{
	const struct alias *alias;
	size_t start = why->len;
	int settings = 0, err;
	char *item;

	while ((item = strsep(&line, ","))) {
		const struct option *opt;

		item = krping_trim(item);
		if (!*item)
			continue;
		/* Parsing takes the item apart, so quote it first, in case. */
		krping_text_quote(why, item);
		opt = parse_item(opts, group, item, why, &err);
		if (!opt)
			return err;
		why->len = start;
		why->buf[start] = '\0';
		settings += !opt->verb;
	}
	alias = find_alias(opts->test);
	if (alias && alias->value)
		strscpy_pad(opts->test, alias->value, sizeof(opts->test));
	return settings;
}

/**
 * krping_opts_parse() - read one line of a write
 * @opts: filled in; its verb is KRPING_NOTHING for a line that holds no command
 * @line: without its newline; taken apart
 * @why: gets the reason for a refusal
 *
 * Return: 0 or -EINVAL.
 */
int krping_opts_parse(struct krping_opts *opts, char *line, struct krping_text *why)
{
	static const char bom[] = "\xef\xbb\xbf";
	int settings;

	krping_opts_init(opts);
	if (!strncmp(line, bom, strlen(bom)))
		line += strlen(bom);
	line = krping_trim(line);
	if (*line == '#')
		return 0;
	settings = parse_items(opts, KRPING_OPTS_ALL, line, why);
	if (settings < 0)
		return -EINVAL;
	if (settings && !opts->verb)
		return krping_invalid(why, "no role: add \"client\", \"server\" or \"loopback\"");
	if (settings && !krping_starts_run(opts))
		return krping_invalid(why, "stop, await, clear and help take no options");
	if (krping_starts_run(opts) && opts->verb != KRPING_SERVER && !*opts->addr)
		return krping_invalid(why, "no address: \"client\" and \"loopback\" need addr=");
	if (opts->verb != KRPING_SERVER && *opts->src &&
	    !strchr(opts->src, ':') != !strchr(opts->addr, ':'))
		return krping_invalid(why, "src= and addr= must be both IPv4 or both IPv6");
	return 0;
}

/**
 * krping_opts_parse_peer() - let a peer's text replace one group of our options
 * @opts: this end's own options; what either end may ask for stays on
 * @group: the options that the peer may set
 * @line: its text; taken apart
 * @why: gets the reason for a refusal
 *
 * Return: 0, -ENOENT for an option that this release lacks, or -EINVAL.
 */
int krping_opts_parse_peer(struct krping_opts *opts, enum krping_opt_group group, char *line,
			   struct krping_text *why)
{
	const struct option *opt;

	for (opt = options; opt->name; opt++)
		if (in_group(opt, group) && !(opt->flags & EITHER))
			unset(opts, opt);
	return min(parse_items(opts, group, line, why), 0);
}

static bool listed(const char *list, const char *name)
{
	size_t len = strlen(name);
	const char *at;

	for (at = list; (at = strstr(at, name)); at += len)
		if ((at == list || at[-1] == ' ') && (!at[len] || at[len] == ' '))
			return true;
	return false;
}

/* Every test runs on one thread, one connection and one segment if it knows no others. */
static bool is_one(const struct krping_opts *opts, const struct option *opt)
{
	return opt->value.type == &krping_type_number && *(u32 *)field(opts, opt) == 1;
}

/*
 * Drop the options that are not among those @used by the test, so that a record
 * never names one that had no effect.
 */
int krping_opts_restrict(struct krping_opts *opts, const char *used, struct krping_text *why)
{
	const struct option *opt;

	for (opt = options; opt->name; opt++) {
		if (!(opt->flags & PER_TEST) || !is_set(opts, opt) || listed(used, opt->name))
			continue;
		if ((opt->flags & STRICT) && !is_one(opts, opt)) {
			krping_text_add(why, "\"%s\" does not apply to test=%s, which takes: %s",
					opt->name, opts->test, used);
			return -EINVAL;
		}
		unset(opts, opt);
	}
	return 0;
}

/* Write the options of @group that are set, as a command that parses back to them. */
void krping_opts_format(const struct krping_opts *opts, enum krping_opt_group group,
			struct krping_text *out)
{
	const struct option *opt;
	const char *comma = "";

	for (opt = options; opt->name; opt++) {
		if (!in_group(opt, group))
			continue;
		if (opt->verb ? opt->verb != opts->verb : !is_set(opts, opt))
			continue;
		krping_text_add(out, "%s%s", comma, opt->name);
		comma = ",";
		if (opt->value.type) {
			krping_text_add(out, "=");
			opt->value.type->format(&opt->value, field(opts, opt), out);
		}
	}
}

/* Describe option number @index; false when there is no such option. */
bool krping_opts_help(unsigned int index, struct krping_text *out)
{
	const struct option *opt;
	size_t i;

	if (index >= ARRAY_SIZE(options) - 1)
		return false;
	opt = &options[index];
	krping_text_add(out, "%s%s  %s", opt->name, opt->value.type ? "=" : "", opt->help);
	if (opt->value.type) {
		krping_text_add(out, ": ");
		opt->value.type->describe(&opt->value, out);
	}
	for (i = 0; i < ARRAY_SIZE(aliases); i++)
		if (!strcmp(aliases[i].option, opt->name))
			krping_text_add(out, "; also %s%s", aliases[i].name,
					aliases[i].value ? "" : "=");
	return true;
}
