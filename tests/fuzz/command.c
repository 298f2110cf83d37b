// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The input is a line, as a user's command and as a peer's settings. */
#include "fuzz.h"
#include "krping.h"
#include "lib/wire.h"

/* The parser takes its line apart, and ASan sees an overrun only of an exact copy. */
static int parse(struct krping_opts *opts, enum krping_opt_group group, const char *text)
{
	char reason[KRPING_LINE_LEN], *line = strdup(text);
	struct seq_buf why = krping_text(reason, sizeof(reason));
	int err = group == KRPING_OPTS_ALL ? krping_opts_parse(opts, line, &why) :
					     krping_opts_parse_peer(opts, group, line, &why);

	free(line);
	opts->lenient = false;
	MUST(!err || err == -EINVAL || (err == -ENOENT && group != KRPING_OPTS_ALL));
	MUST(!err == !why.len);
	MUST(is_plain(&why));
	return err;
}

static const char *format(const struct krping_opts *opts, enum krping_opt_group group, char *buf)
{
	struct seq_buf text = krping_text(buf, KRPING_OPTIONS_LEN);

	krping_opts_format(opts, group, &text);
	MUST(text.len < KRPING_OPTIONS_LEN - 1);
	return buf;
}

static bool at_most(u32 value, u32 most)
{
	return !krping_given(value) || (value && value <= most);
}

/* The tests divide by these, and size their tables with them. */
static void check_ranges(const struct krping_opts *opts)
{
	u32 i;

	MUST(at_most(opts->threads, KRPING_MAX_THREADS) && at_most(opts->qps, KRPING_MAX_QPS));
	MUST(at_most(opts->txdepth, KRPING_MAX_DEPTH) && at_most(opts->rxdepth, KRPING_MAX_DEPTH));
	MUST(at_most(opts->batch, KRPING_MAX_DEPTH) && at_most(opts->signal, KRPING_MAX_DEPTH));
	MUST(at_most(opts->sge, KRPING_MAX_SGE) && at_most(opts->reads, U8_MAX));
	MUST(opts->size.n <= KRPING_MAX_LIST && opts->cpu.n <= KRPING_MAX_LIST);
	for (i = 0; i < opts->size.n; i++)
		MUST(opts->size.v[i] && opts->size.v[i] <= KRPING_MAX_SIZE);
	for (i = 0; i < opts->cpu.n; i += 2)
		MUST(opts->cpu.v[i] <= opts->cpu.v[i + 1]);
	MUST(opts->ops.n <= 2 * KRPING_MAX_OPS);
	for (i = 0; i < opts->ops.n; i += 2)
		MUST(opts->ops.v[i] <= KRPING_TXN_REPLY && opts->ops.v[i + 1] &&
		     opts->ops.v[i + 1] <= KRPING_MAX_SIZE);
}

static void as_command(const char *line)
{
	char buf[KRPING_OPTIONS_LEN], theirs[KRPING_OPTIONS_LEN];
	struct krping_opts opts, again;

	if (parse(&opts, KRPING_OPTS_ALL, line))
		return;
	check_ranges(&opts);
	if (!krping_starts_run(&opts))
		return;
	/* A record's options repeat its run. */
	MUST(!parse(&again, KRPING_OPTS_ALL, format(&opts, KRPING_OPTS_ALL, buf)));
	MUST(!memcmp(&opts, &again, sizeof(opts)));

	/* A server gets the settings of a round whole. */
	opts.size.n = !!opts.size.n;
	MUST(strlen(format(&opts, KRPING_OPTS_SETTINGS, buf)) < KRPING_MSG_BODY);
	krping_opts_init(&again);
	MUST(!parse(&again, KRPING_OPTS_SETTINGS, buf));
	MUST(!strcmp(buf, format(&again, KRPING_OPTS_SETTINGS, theirs)));
}

/* In struct krping_opts, an end's own options come before the test's, but for these. */
static void forget_link_settings(struct krping_opts *opts)
{
	opts->tos = 0;
	opts->reads = 0;
	opts->retry = 0;
	opts->rnr_retry = 0;
	opts->ack_timeout = 0;
}

static void forget_shared_flags(struct krping_opts *opts)
{
	opts->server_inv = false;
	opts->read_inv = false;
	opts->local_dma_lkey = false;
}

static void as_peer(const char *line, enum krping_opt_group group)
{
	bool by_client = group == KRPING_OPTS_SETTINGS;
	void (*forget)(struct krping_opts *opts) =
		by_client ? forget_link_settings : forget_shared_flags;
	static struct krping_opts command;
	struct krping_opts own, opts;

	if (!command.verb)
		MUST(!parse(&command, KRPING_OPTS_ALL, "server,name=n,cpu=1,timeout=3,validate"));
	memcpy(&own, &command, sizeof(own));
	memcpy(&opts, &command, sizeof(opts));
	if (!parse(&opts, group, line))
		check_ranges(&opts);
	/* Not even settings that are then refused may touch what is this end's own. */
	forget(&own);
	forget(&opts);
	MUST(!memcmp(&own, &opts, by_client ? offsetof(struct krping_opts, test) : sizeof(own)));
	MUST(opts.validate);
}

void fuzz(const u8 *data, size_t size)
{
	char *line = strndup((const char *)data, size);

	as_command(line);
	as_peer(line, KRPING_OPTS_SETTINGS);
	as_peer(line, KRPING_OPTS_EITHER);
	free(line);
}
