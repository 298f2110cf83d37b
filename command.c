// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The lines of one write: all are checked, then each is carried out. */
#define pr_fmt(fmt) "krping: " fmt

#include <linux/slab.h>

#include "command.h"
#include "core/session/report.h"

struct command {
	struct krping_opts opts;
	const struct krping_mode *mode;
	char why[KRPING_LINE_LEN];
	char line[];
};

/* Log a refusal, and leave the same line in @answer for the writer to read. */
int krping_refuse(struct seq_buf *answer, int err, const char *fmt, ...)
{
	struct va_format reason = { .fmt = fmt };
	va_list args;

	va_start(args, fmt);
	reason.va = &args;
	seq_buf_printf(answer, pr_fmt("command error: %pV"), &reason);
	pr_err("command error: %pV\n", &reason);
	va_end(args);
	return err;
}

static int check_role(const struct krping_opts *opts, struct seq_buf *why)
{
	bool many = krping_given(opts->clients) && opts->clients != 1;

	if (opts->verb == KRPING_LOOPBACK && many)
		return krping_invalid(why,
				      "\"clients\" is for a server; a loopback run has one client");
	if (opts->verb == KRPING_CLIENT && many)
		return krping_invalid(why, "\"clients\" is for a server; a client can have qps=");
	if (opts->verb == KRPING_CLIENT && (opts->barrier || *opts->allow))
		return krping_reason(why, -EINVAL,
				     "\"%s\" is for a server; give it in the server's command",
				     opts->barrier ? "barrier" : "allow");
	if (opts->barrier && many && (!opts->clients || opts->clients > KRPING_MAX_CLIENTS))
		return krping_reason(why, -EINVAL, "\"barrier\" needs clients= from 1 to %u",
				     KRPING_MAX_CLIENTS);
	return 0;
}

static int parse(struct command *cmd, const char *line, size_t len, struct seq_buf *why)
{
	int err;

	if (memchr(line, '\0', len))
		return krping_invalid(why,
				      "a NUL byte: commands are ASCII or UTF-8 text, not UTF-16");
	memcpy(cmd->line, line, len);
	cmd->line[len] = '\0';
	err = krping_opts_parse(&cmd->opts, cmd->line, why);
	if (err || !krping_starts_run(&cmd->opts))
		return err;
	cmd->mode = krping_mode_find(cmd->opts.test, why);
	if (!cmd->mode || check_role(&cmd->opts, why))
		return -EINVAL;
	/* A server's test is its client's to choose, and the client's options are harmless. */
	if (cmd->opts.verb == KRPING_SERVER)
		return 0;
	return krping_mode_check(cmd->mode, &cmd->opts, why);
}

static void help(struct command *cmd)
{
	struct seq_buf text = krping_text(cmd->why, sizeof(cmd->why));
	unsigned int i;

	for (i = 0; krping_opts_help(i, &text); i++) {
		krping_log("%s", text.buffer);
		text = krping_text(cmd->why, sizeof(cmd->why));
	}
	krping_modes_list(&text);
	krping_log("tests:%s", text.buffer);
}

static int carry_out(struct command *cmd, struct krping_writer *writer, struct seq_buf *answer)
{
	struct seq_buf why = krping_text(cmd->why, sizeof(cmd->why));
	int err = 0;

	switch (cmd->opts.verb) {
	case KRPING_NOTHING:
		break;
	case KRPING_CLEAR:
		krping_store_clear();
		break;
	case KRPING_HELP:
		help(cmd);
		break;
	case KRPING_FOLLOW:
		if (!writer->follower)
			writer->follower = krping_follower_new();
		err = writer->follower ? 0 : -ENOMEM;
		break;
	case KRPING_STOP:
		err = krping_runs_stop(cmd->opts.name, writer->follower, &why);
		break;
	case KRPING_AWAIT:
		err = krping_runs_await(cmd->opts.name, writer->follower, &why);
		break;
	default:
		err = krping_run_command(&cmd->opts, cmd->mode, writer, &why);
	}
	/* An earlier line's skip gives way. */
	if (err)
		krping_text_cut(answer, 0);
	if (err == -ENOMEM && !why.len)
		return krping_refuse(answer, err, "no memory to carry out the command");
	if (err == -ENOENT)
		return krping_refuse(answer, err, "%s", why.buffer);
	/* The run has logged its own end. */
	if (err && why.len)
		seq_buf_printf(answer, pr_fmt("%s"), why.buffer);
	return err;
}

static size_t line_len(const char *line, const char *end)
{
	const char *newline = memchr(line, '\n', end - line);

	return (newline ?: end) - line;
}

/**
 * krping_commands_run() - carry out the commands of a write, up to the first that fails
 * @text: the lines
 * @len: their length
 * @writer: gets a follower if a line asks for one
 * @wait: false runs them all in the background
 * @answer: gets a line that says why, if one fails
 *
 * Return: the errno of the one that failed; or -EOPNOTSUPP if any was skipped; or 0.
 */
int krping_commands_run(const char *text, size_t len, struct krping_writer *writer, bool wait,
			struct seq_buf *answer)
{
	struct command *cmd = kvmalloc(struct_size(cmd, line, len + 1), GFP_KERNEL);
	const char *end = text + len, *line;
	unsigned int number = 1;
	struct seq_buf why;
	bool skipped = false;
	int err = 0;

	if (!cmd)
		return krping_refuse(answer, -ENOMEM, "no memory to read the command");
	for (line = text; line < end && !err; line += line_len(line, end) + 1, number++) {
		why = krping_text(cmd->why, sizeof(cmd->why));
		if (line_len(text, end) + 1 < len)
			seq_buf_printf(&why, "line %u: ", number);
		err = parse(cmd, line, line_len(line, end), &why);
		if (err)
			krping_refuse(answer, err, "%s", why.buffer);
		cond_resched();
	}
	/* Parsed twice, since 64 KiB of lines would parse to many megabytes. */
	for (line = text; line < end && !err; line += line_len(line, end) + 1) {
		why = krping_text(cmd->why, sizeof(cmd->why));
		err = parse(cmd, line, line_len(line, end), &why);
		cmd->opts.background |= !wait;
		if (!err && (wait || cmd->opts.verb != KRPING_AWAIT))
			err = carry_out(cmd, writer, answer);
		if (err == -EOPNOTSUPP) {
			skipped = true;
			err = 0;
		}
	}
	kvfree(cmd);
	return !err && skipped ? -EOPNOTSUPP : err;
}
