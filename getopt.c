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
#include "lib/address.h"
#include "lib/line.h"
#include "lib/value.h"

#define SENT		BIT(0)	/* the client tells the server */
#define EITHER		BIT(1)	/* applies if either end asks */
#define PER_TEST	BIT(2)	/* only for the tests that list it */
#define LENIENT		BIT(3)	/* the old krping ignored it, or it may be a server's wish */
#define ONCE		BIT(4)	/* a second value might be meant as well as the first */
#define MEASURER	BIT(5)	/* SENT only to a server that measures, so any release may serve */
#define TIMED_LIMIT	(PER_TEST | LENIENT)

#define HOUR_NS		3600000000000ULL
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
#define LATENCY(f)		RANGE(f, latency, KRPING_NSECS, 1, HOUR_NS)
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
	{ "follow", "read this descriptor for the records of its runs", .verb = KRPING_FOLLOW },

	{ "addr", "the server's address", 0, TYPED(addr, addr) },
	{ "port", "the server's port", 0, NUMBER(port, 1, U16_MAX) },
	{ "src", "the client's address", 0, TYPED(src, addr) },
	{ "dev", "the RDMA device to use", ONCE, TYPED(dev, word) },
	{ "allow", "whom a server serves", ONCE, TYPED(allow, networks) },
	{ "tos", "type of service", SENT, NUMBER(tos, 0, U8_MAX) },

	{ "test", "the test", SENT | ONCE, TYPED(test, name) },
	{ "size", "bytes in a message", SENT | PER_TEST,
	  RANGE(size, sizes, KRPING_BYTES, 1, KRPING_MAX_SIZE) },
	{ "count", "iterations per size, runs of a suite, or programs; 0 for no end",
	  SENT | PER_TEST, NUMBER(count, 0, MAX_COUNT) },
	{ "duration", "time per size", SENT | PER_TEST, TIME(duration, 1, 100000 * HOUR) },
	{ "warmup", "iterations before the clock starts", SENT | PER_TEST,
	  NUMBER(warmup, 0, U32_MAX - 1) },
	{ "validate", "check every byte moved", SENT | EITHER | PER_TEST, FLAG(validate) },
	{ "verbose", "log each ping's payload", PER_TEST, FLAG(verbose) },
	{ "case", "the start of the names of a suite's cases", SENT | PER_TEST | ONCE,
	  TYPED(cases, name) },
	{ "seed", "fixes patterns and random choices", SENT | PER_TEST,
	  NUMBER(seed, 0, U64_MAX - 1) },

	{ "interval", "time between records of a round's progress", SENT | MEASURER | PER_TEST,
	  TIME(interval, 10, 24 * HOUR) },
	{ "rate", "the load to offer", SENT | MEASURER | PER_TEST, TYPED(rate, rates) },
	{ "latency_target", "find the highest load with this latency", SENT | PER_TEST,
	  LATENCY(latency_target_ns) },
	{ "latency_percentile", "the percentile for latency_target and max_latency", TIMED_LIMIT,
	  RANGE(latency_percentile, number, KRPING_PERCENT, 1, 100 * KRPING_ONE_PERCENT) },
	{ "min_rate", "fail if the rate is lower", TIMED_LIMIT, TYPED(min_rate, rate) },
	{ "max_latency", "fail if the latency is higher", TIMED_LIMIT, LATENCY(max_latency_ns) },
	{ "max_stall", "fail if progress stops for longer", TIMED_LIMIT,
	  RANGE(max_stall_ns, number, KRPING_NSECS, 1, 24 * HOUR_NS) },

	{ "iodepth", "commands or messages in flight on each connection", SENT | PER_TEST,
	  RANGE(iodepth, sizes, KRPING_PLAIN, 1, KRPING_MAX_IODEPTH) },
	{ "rwmixread", "how many in a hundred commands are reads", SENT | PER_TEST,
	  NUMBER(rwmixread, 0, 100) },
	{ "bssplit", "a mix of sizes", SENT | PER_TEST,
	  RANGE(bssplit, mix, KRPING_BYTES, 1, KRPING_MAX_SIZE) },
	{ "capsule", "the longest write that its command carries", SENT | PER_TEST,
	  RANGE(capsule, number, KRPING_BYTES, 0, SZ_64K) },

	{ "mem_mode", "how buffers are registered", SENT | PER_TEST | LENIENT,
	  KEYWORD(mem_mode, mem_modes) },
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
	{ "sge", "segments in a request", SENT | PER_TEST,
	  NUMBER(sge, 1, KRPING_MAX_SGE) },
	{ "offset", "where in its page a buffer starts", SENT | PER_TEST,
	  RANGE(offset, number, KRPING_BYTES, 0, SZ_4K - 1) },
	{ "poll", "busy-poll for completions", 0, FLAG(poll) },
	{ "events", "take completions only after their event", PER_TEST | LENIENT, FLAG(events) },
	{ "cq", "completion context", 0, KEYWORD(cq, cq_modes) },

	{ "qps", "connections for each thread", SENT | PER_TEST,
	  NUMBER(qps, 1, KRPING_MAX_QPS) },
	{ "threads", "threads at each end", SENT | PER_TEST,
	  NUMBER(threads, 1, KRPING_MAX_THREADS) },
	{ "cpu", "where the threads run", 0, RANGE(cpu, ranges, KRPING_PLAIN, 0, U16_MAX) },
	{ "duplex", "both directions at once", SENT | PER_TEST | LENIENT, FLAG(duplex) },
	{ "reverse", "the server initiates", SENT | PER_TEST, FLAG(reverse) },
	{ "srq", "use a shared receive queue", SENT | PER_TEST, FLAG(srq) },
	{ "imm", "send immediate data", SENT | PER_TEST, FLAG(imm) },
	{ "ud", "send datagrams", SENT | PER_TEST, FLAG(ud) },
	{ "mcast", "the multicast group to send to", SENT | PER_TEST | ONCE,
	  TYPED(mcast, addr) },
	{ "max_loss", "fail if more of the datagrams are lost", PER_TEST | LENIENT,
	  RANGE(max_loss, number, KRPING_PERCENT, 0, 100 * KRPING_ONE_PERCENT) },
	{ "ops", "the steps of a transaction", SENT | PER_TEST,
	  RANGE(ops, script, KRPING_BYTES, 1, KRPING_MAX_SIZE) },
	{ "program", "what test=explore replays", PER_TEST | LENIENT | ONCE,
	  TYPED(program, program) },
	{ "shrink", "make that program smaller if it fails", PER_TEST | LENIENT, FLAG(shrink) },
	{ "risky", "explore also what crashes known drivers", PER_TEST | LENIENT, FLAG(risky) },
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
	{ "iters", "count" },
	{ "bs", "size" },
	{ "runtime", "duration" },
	{ "numjobs", "threads" },
	{ "rate_iops", "rate" },
	{ "wlat", "test", "write_lat" },
	{ "rlat", "test", "read_lat" },
	{ "bw", "test", "write_bw" },
	{ "fr", "test", "fr" },
};

#define KRPING_TEST(test, text)	{ #test, text }

static const struct test {
	const char *name;
	const char *help;
} tests[] = {
#include "lib/tests.h"
};

/* One line being read. */
struct parser {
	struct krping_opts *opts;
	enum krping_opt_group group;
	struct seq_buf *why;
	u32 addr_port;		/* the port that came with addr=, or 0 */
	int settings;		/* items that are no verb */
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

/* The test whose name is the first @len characters of @name. */
static const char *find_test(const char *name, size_t len)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(tests); i++)
		if (len == strlen(tests[i].name) && !strncmp(name, tests[i].name, len))
			return tests[i].name;
	return NULL;
}

/* Say what to type for one of perftest's or rping's flags. @argument may be empty. */
void krping_explain_flag(const char *flag, const char *argument, struct seq_buf *why)
{
	static const char * const flags[][2] = {
		{ "-d", "dev" }, { "-p", "port" }, { "-a", "addr" }, { "-s", "size" },
		{ "-S", "size" }, { "-n", "count" }, { "-C", "count" }, { "-D", "duration" },
		{ "-t", "txdepth" }, { "-r", "rxdepth" }, { "-q", "qps" }, { "-I", "inline" },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(flags); i++) {
		if (strncmp(flag, flags[i][0], 2))
			continue;
		if (flag[2])
			argument = flag + 2;
		if (!*argument)
			break;
		seq_buf_printf(why, "options have no dashes; write %s=", flags[i][1]);
		krping_text_escape(why, argument, strnlen(argument, KRPING_WORD_LEN));
		return;
	}
	seq_buf_printf(why, "options have no dashes, as in %s; \"help\" lists them all",
		       "client,addr=192.0.2.1,size=4k");
}

static int refuse_unknown(const char *name, bool has_value, struct seq_buf *why)
{
	struct krping_guess guess = { .word = name };
	const struct option *opt;
	size_t i;

	for (opt = options; opt->name; opt++)
		krping_guess_try(&guess, opt->name);
	for (i = 0; i < ARRAY_SIZE(aliases); i++)
		krping_guess_try(&guess, aliases[i].name);
	for (i = 0; i < ARRAY_SIZE(tests) && !has_value; i++)
		krping_guess_try(&guess, tests[i].name);
	if (!has_value && *name >= '0' && *name <= '9')
		seq_buf_printf(why, ": a value needs its option, and a list colons, as in %s",
			       "size=64:4k");
	else
		seq_buf_printf(why, ": unknown option; did you mean \"%s\"? %s", guess.best,
			       "\"help\" lists them all");
	return -ENOENT;
}

static int parse_value(struct parser *p, const struct option *opt, char *text, void *to)
{
	const struct krping_value *value = &opt->value;
	struct seq_buf *why = p->why;
	size_t start = why->len;

	seq_buf_printf(why, ": ");
	if (text && value->type->vet && !value->type->vet(text, why))
		return -EINVAL;
	if (!text || !value->type->parse(value, text, to)) {
		seq_buf_printf(why, "%s takes ", opt->name);
		value->type->describe(value, why);
		return -EINVAL;
	}
	krping_text_cut(why, start);
	return 0;
}

/* Take the brackets and the port off an address. */
static int split_address(struct parser *p, const struct option *opt, char **text)
{
	char *port = krping_split_port(text);

	if (field(p->opts, opt) == p->opts->addr) {
		p->addr_port = 0;
		return port ? parse_value(p, find_option("port"), port, &p->addr_port) : 0;
	}
	if (!port)
		return 0;
	return krping_reason(p->why, -EINVAL, ": %s takes no port", opt->name);
}

/* Every option that is ONCE is a string. */
static int check_once(struct parser *p, const struct option *opt, char *text)
{
	const char *earlier = field(p->opts, opt);

	if (opt->value.type == &krping_type_name)
		krping_fold(text);
	if (!*earlier || !strcmp(earlier, text))
		return 0;
	return krping_reason(p->why, -EINVAL, ": the command already has %s=%s; %s", opt->name,
			     earlier,
			     opt->value.type == &krping_type_networks ?
				     "join them with +" :
				     "give each a command of its own");
}

/* A label may hold blanks, and so could swallow an option that follows it without a comma. */
static int check_label(struct parser *p, const char *text)
{
	char name[KRPING_WORD_LEN];
	size_t len;

	while ((text = strpbrk(text, " \t"))) {
		len = strcspn(++text, " \t=");
		if (text[len] != '=' || len >= sizeof(name))
			continue;
		strscpy(name, text, len + 1);
		krping_fold(name);
		if (find_option(name) || find_alias(name))
			return krping_reason(p->why, -EINVAL,
					     ": put a comma between the label and %s=", name);
	}
	return 0;
}

static int store_value(struct parser *p, const struct option *opt, char *text)
{
	if (text && opt->value.type == &krping_type_label && check_label(p, text))
		return -EINVAL;
	if (text && opt->value.type == &krping_type_addr && split_address(p, opt, &text))
		return -EINVAL;
	if (text && (opt->flags & ONCE) && check_once(p, opt, text))
		return -EINVAL;
	return parse_value(p, opt, text, field(p->opts, opt));
}

static int store(struct parser *p, const struct option *opt, char *text)
{
	struct krping_opts *opts = p->opts;

	if (!in_group(opt, p->group))
		return krping_reason(p->why, -EINVAL, ": %s is not the peer's to choose",
				     opt->name);
	if (opt->value.type) {
		if (store_value(p, opt, text))
			return -EINVAL;
	} else if (text) {
		return krping_reason(p->why, -EINVAL, ": %s takes no value", opt->name);
	} else if (!opt->verb) {
		*(bool *)field(opts, opt) = true;
	}
	if (!opt->verb) {
		p->settings++;
		return 0;
	}
	if (opts->verb && opts->verb != opt->verb)
		return krping_invalid(p->why,
				      ": a command has exactly one of client, server, loopback, stop, await, clear, help and follow");
	opts->verb = opt->verb;
	return 0;
}

static int store_test(struct parser *p, char *name)
{
	const struct alias *alias;
	char test[KRPING_WORD_LEN];

	krping_fold(name);
	alias = find_alias(name);
	if (!alias || !alias->value)
		return store(p, find_option("test"), name);
	strscpy(test, alias->value, sizeof(test));
	return store(p, find_option("test"), test);
}

static bool looks_like_address(const char *item)
{
	size_t digits = strspn(item, "0123456789");

	if (strchr(item, '='))
		return false;
	if (digits && item[digits] == '.')
		return strchr(item + digits + 1, '.') && !strstr(item, "..");
	return strchr(item, ':') != strrchr(item, ':') || !strcasecmp(item, "localhost");
}

static int refuse_flag(struct parser *p, char *item)
{
	char *flag = strsep(&item, " \t=");

	seq_buf_printf(p->why, ": ");
	krping_explain_flag(flag, item ? krping_trim(item) : "", p->why);
	return -ENOENT;
}

/* Returns -ENOENT for an option that there is not. */
static int parse_item(struct parser *p, char *item)
{
	const struct alias *alias;
	const struct option *opt;
	char *name, *text;

	if (*item == '-')
		return refuse_flag(p, item);
	if (looks_like_address(item) && *p->opts->addr)
		return krping_reason(p->why, -EINVAL, ": the command already has addr=%s; %s",
				     p->opts->addr, "the client's own address is src=");
	if (looks_like_address(item))
		return store(p, find_option("addr"), item);
	name = krping_trim(strsep(&item, "="));
	text = item ? krping_trim(item) : NULL;
	krping_fold(name);
	alias = find_alias(name);
	if ((alias && alias->value) || find_test(name, strlen(name))) {
		if (text)
			return krping_reason(p->why, -EINVAL, ": %s takes no value", name);
		p->opts->lenient |= !!alias;
		return store_test(p, name);
	}
	opt = find_option(alias ? alias->option : name);
	if (!opt)
		return refuse_unknown(name, text, p->why);
	if (text && field(p->opts, opt) == p->opts->test && !opt->verb)
		return store_test(p, text);
	return store(p, opt, text);
}

static int parse_items(struct parser *p, char *text)
{
	struct krping_line line = { .rest = text };
	size_t start = p->why->len;
	char *item;
	int err;

	while ((item = krping_line_next(&line))) {
		/* Parsing takes the item apart, so quote it first, in case. */
		krping_text_quote(p->why, item);
		err = parse_item(p, item);
		if (err)
			return err;
		krping_text_cut(p->why, start);
	}
	return 0;
}

/* A case's full name, as "krping check" gives it, starts with its test. */
static int split_case(struct krping_opts *opts, struct seq_buf *why)
{
	size_t len = strcspn(opts->cases, ".");
	const char *test = find_test(opts->cases, len);
	char rest[KRPING_WORD_LEN];

	if (!test)
		return 0;
	if (*opts->test && strcmp(opts->test, test))
		return krping_reason(why, -EINVAL, "\"case=%s\" belongs to test=%s, not to test=%s",
				     opts->cases, test, opts->test);
	strscpy_pad(opts->test, test, sizeof(opts->test));
	strscpy(rest, opts->cases + len + !!opts->cases[len], sizeof(rest));
	strscpy_pad(opts->cases, rest, sizeof(opts->cases));
	if (!find_test(rest, strcspn(rest, ".")))
		return 0;
	return krping_reason(why, -EINVAL, "\"case=%s.%s\" names two tests", test, rest);
}

static int check_addresses(struct parser *p)
{
	struct krping_opts *opts = p->opts;

	if (p->addr_port && krping_given(opts->port) && opts->port != p->addr_port)
		return krping_reason(p->why, -EINVAL,
				     "addr= names port %u and port= names %u; give only one",
				     p->addr_port, opts->port);
	if (p->addr_port)
		opts->port = p->addr_port;
	if (opts->verb == KRPING_CLIENT && !*opts->addr)
		return krping_invalid(p->why, "no address: \"client\" needs its server's addr=");
	if (opts->verb == KRPING_LOOPBACK && !*opts->addr && !*opts->dev)
		return krping_invalid(p->why, "no address: \"loopback\" needs addr= or dev=");
	if (opts->verb != KRPING_SERVER && *opts->src && *opts->addr &&
	    !strchr(opts->src, ':') != !strchr(opts->addr, ':'))
		return krping_invalid(p->why, "src= and addr= must be both IPv4 or both IPv6");
	return 0;
}

/**
 * krping_opts_parse() - read one line of a write
 * @opts: filled in; its verb is KRPING_NOTHING for a line that holds no command
 * @line: without its newline; taken apart
 * @why: gets the reason for a refusal
 *
 * Return: 0 or -EINVAL.
 */
int krping_opts_parse(struct krping_opts *opts, char *line, struct seq_buf *why)
{
	static const char bom[] = "\xef\xbb\xbf";
	struct parser p = { opts, KRPING_OPTS_ALL, why };

	krping_opts_init(opts);
	if (!strncmp(line, bom, strlen(bom)))
		line += strlen(bom);
	if (parse_items(&p, line))
		return -EINVAL;
	if (p.settings && !opts->verb)
		return krping_invalid(why, "no role: add \"client\", \"server\" or \"loopback\"");
	if (p.settings && !krping_starts_run(opts))
		return krping_invalid(why, "stop, await, clear, help and follow take no options");
	if (split_case(opts, why))
		return -EINVAL;
	if (*opts->program && !*opts->test)
		strscpy(opts->test, "explore", sizeof(opts->test));
	return check_addresses(&p);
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
			   struct seq_buf *why)
{
	struct parser p = { opts, group, why };
	const struct option *opt;

	for (opt = options; opt->name; opt++)
		if (in_group(opt, group) && !(opt->flags & EITHER))
			unset(opts, opt);
	opts->lenient = true;
	return parse_items(&p, line);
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

static bool is_unused(const struct krping_opts *opts, const struct option *opt, const char *used)
{
	return (opt->flags & PER_TEST) && is_set(opts, opt) && !listed(used, opt->name);
}

/* Whether a test that does not take @opt does what it asks all the same. */
static bool is_implied(const struct krping_opts *opts, const struct option *opt)
{
	const void *value = field(opts, opt);

	/* The one only logs, and a test that does not take the other always checks its data. */
	if (value == &opts->verbose || value == &opts->validate)
		return true;
	/* A test that knows no others has one thread, connection, segment and request in a post. */
	if (value == &opts->threads || value == &opts->qps || value == &opts->sge ||
	    value == &opts->batch)
		return *(const u32 *)value == 1;
	if (value == &opts->iodepth)
		return opts->iodepth.n == 1 && opts->iodepth.v[0] == 1;
	if (value == &opts->warmup || value == &opts->max_inline)
		return *(const u32 *)value == 0;
	return false;
}

/* Drop the options that are not among those @used, so that a record never names one. */
void krping_opts_drop(struct krping_opts *opts, const char *used)
{
	const struct option *opt;

	for (opt = options; opt->name; opt++)
		if (is_unused(opts, opt, used))
			unset(opts, opt);
}

/*
 * The same, but refuse an option that asks for what the test would not do. A command is
 * lenient about a few if it names its test as the old krping did, or has met its peer's.
 */
int krping_opts_restrict(struct krping_opts *opts, const char *used, struct seq_buf *why)
{
	const struct option *opt;

	for (opt = options; opt->name; opt++) {
		if (!is_unused(opts, opt, used) || is_implied(opts, opt))
			continue;
		if (opts->lenient && (opt->flags & (LENIENT | EITHER)))
			continue;
		return krping_reason(why, -EINVAL,
				     "\"%s\" does not apply to test=%s, which takes: %s", opt->name,
				     opts->test, used);
	}
	krping_opts_drop(opts, used);
	return 0;
}

/* Write the options of @group that are set, as a command that parses back to them. */
void krping_opts_format(const struct krping_opts *opts, enum krping_opt_group group,
			struct seq_buf *out)
{
	const struct option *opt;
	const char *comma = "";

	for (opt = options; opt->name; opt++) {
		if (!in_group(opt, group))
			continue;
		if (group != KRPING_OPTS_ALL && (opt->flags & MEASURER) &&
		    !krping_server_measures(opts))
			continue;
		if (opt->verb ? opt->verb != opts->verb : !is_set(opts, opt))
			continue;
		seq_buf_printf(out, "%s%s", comma, opt->name);
		comma = ",";
		if (opt->value.type) {
			seq_buf_printf(out, "=");
			opt->value.type->format(&opt->value, field(opts, opt), out);
		}
	}
}

/* Describe option number @index; false when there is no such option. */
bool krping_opts_help(unsigned int index, struct seq_buf *out)
{
	const struct option *opt;
	size_t i;

	if (index >= ARRAY_SIZE(options) - 1)
		return false;
	opt = &options[index];
	seq_buf_printf(out, "%s%s  %s", opt->name, opt->value.type ? "=" : "", opt->help);
	if (opt->value.type) {
		seq_buf_printf(out, ": ");
		opt->value.type->describe(&opt->value, out);
	}
	for (i = 0; i < ARRAY_SIZE(aliases); i++)
		if (!strcmp(aliases[i].option, opt->name))
			seq_buf_printf(out, "; also %s%s", aliases[i].name,
				       aliases[i].value ? "" : "=");
	return true;
}

/* The same for the tests. */
bool krping_tests_help(unsigned int index, struct seq_buf *out)
{
	if (index >= ARRAY_SIZE(tests))
		return false;
	seq_buf_printf(out, "test=%s  %s", tests[index].name, tests[index].help);
	return true;
}
