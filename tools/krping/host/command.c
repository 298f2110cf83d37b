// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * One write to the module. A child makes it, since it blocks. We read the same descriptor,
 * on which the module gives the records of that write's runs and of no others.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "tools/krping/host/command.h"
#include "tools/krping/host/progress.h"
#include "tools/krping/util/child.h"

#define TICK_MS		100
/* The module runs on until we have read the record that stops it. */
#define EAGER_TICK_MS	10

struct follower {
	const struct host *host;
	const struct sink *sink;
	FILE *file;
	/* By run: the records of those in the background, which show only if they are awaited. */
	struct json_object *held;
	struct outcome outcome;
};

static FILE *open_control(const struct host *host)
{
	static const char follow[] = "follow\n";
	FILE *file = fopen(host->control_file, "r+e");

	if (file && write(fileno(file), follow, strlen(follow)) >= 0)
		return file;
	if (errno == EINVAL)
		errx(EXIT_USAGE, "the loaded module is older than this command; %s",
		     "\"rmmod rdma_krping\", and try again");
	errx(EXIT_USAGE, "%s: %s%s", host->control_file, strerror(errno),
	     errno == EPERM || errno == EACCES ? "; only root may write" : "");
}

/* Returns the descriptor on which its errno arrives. */
static int start_writer(FILE *file, const char *text, pid_t *pid)
{
	int ends[2], error = 0;

	if (pipe2(ends, O_CLOEXEC))
		err(EXIT_USAGE, "cannot make a pipe");
	*pid = child_fork();
	if (!*pid) {
		if (write(fileno(file), text, strlen(text)) < 0)
			error = errno;
		_exit(write(ends[1], &error, sizeof(error)) < 0);
	}
	close(ends[1]);
	return ends[0];
}

static void deliver(struct follower *f, struct json_object *record)
{
	progress_hide();
	f->outcome.records += record_has_verdict(record);
	f->sink->take(f->sink->context, record);
}

/* Give what is held of the run with this id, or of "all". */
static void release(struct follower *f, const char *id)
{
	json_object_object_foreach(f->held, run, records) {
		if (strcmp(id, "all") && strcmp(id, run))
			continue;
		for (size_t i = 0; i < json_object_array_length(records); i++)
			deliver(f, json_object_array_get_idx(records, i));
		json_object_object_del(f->held, run);
	}
}

static void take_record(struct follower *f, const char *line)
{
	struct json_object *record = json_tokener_parse(line), *held;
	char *error = record_error(record);

	if (error)
		errx(EXIT_USAGE, "%s: %s", f->host->control_file, error);
	held = member(f->held, json_object_get_string(member(record, "run")));
	if (held)
		json_object_array_add(held, json_object_get(record));
	else
		deliver(f, record);
	json_object_put(record);
}

static const char *after(const char *line, const char *start)
{
	return starts_with(line, start) ? line + strlen(start) : NULL;
}

static void take_line(struct follower *f, const char *line)
{
	struct outcome *outcome = &f->outcome;
	const char *refusal = after(line, "krping: command error: ");

	outcome->refused |= !!refusal;
	if (*line == '{')
		take_record(f, line);
	else if (after(line, "background "))
		json_object_object_add(f->held, after(line, "background "),
				       must(json_object_new_array()));
	else if (after(line, "await "))
		release(f, after(line, "await "));
	else if (after(line, "dropped "))
		outcome->dropped += strtoull(after(line, "dropped "), NULL, 10);
	else if (after(line, "krping: "))
		snprintf(outcome->why, sizeof(outcome->why), "%s",
			 refusal ?: after(line, "krping: "));
}

/* Up to the end for now. */
static void take_lines(struct follower *f)
{
	__autofree char *line = NULL;
	size_t size;

	clearerr(f->file);
	while (getline(&line, &size, f->file) > 0) {
		line[strcspn(line, "\n")] = '\0';
		take_line(f, line);
	}
}

static void follow(struct follower *f, int fd, pid_t writer)
{
	struct pollfd fds[] = { { .fd = fd, .events = POLLIN }, { .fd = STDOUT_FILENO } };
	const bool *enough = f->sink->enough;
	int tick = enough ? EAGER_TICK_MS : TICK_MS;

	while (!fds[0].revents) {
		take_lines(f);
		/* Again and again, since one that came before the write began did not end it. */
		if (stop_signal() || (enough && *enough))
			kill(writer, SIGTERM);
		progress_show(f->host, f->outcome.records);
		if (poll(fds, ARRAY_SIZE(fds), tick) <= 0 || !fds[1].revents)
			continue;
		/* An endless run writes nothing, and would never learn that its reader has gone. */
		if ((fds[1].revents & POLLERR) && !isatty(STDOUT_FILENO))
			raise(SIGPIPE);
		fds[1].fd = -1;
	}
}

static void explain(struct follower *f, const char *why)
{
	if (!*f->outcome.why)
		snprintf(f->outcome.why, sizeof(f->outcome.why), "%s", why);
}

/* Send the commands in @text, and give @sink each of their records. */
struct outcome host_send(const struct host *host, const char *text, const struct sink *sink)
{
	struct follower f = { host, sink, open_control(host), must(json_object_new_object()) };
	struct outcome *outcome = &f.outcome;
	pid_t writer;
	int fd;

	progress_begin(sink->label);
	fd = start_writer(f.file, text, &writer);
	signals_pass_to(writer);
	follow(&f, fd, writer);
	signals_pass_to(0);
	if (read(fd, &outcome->err, sizeof(outcome->err)) != sizeof(outcome->err)) {
		outcome->err = EINTR;
		explain(&f, "the writing process was killed");
	}
	close(fd);
	child_wait(writer);

	take_lines(&f);
	if (ferror(f.file)) {
		if (!outcome->err)
			outcome->err = ECANCELED;
		explain(&f, "the module was unloaded, and took the last records with it");
	}
	if (outcome->err) {
		explain(&f, strerror(outcome->err));
		release(&f, "all");
	}
	fclose(f.file);
	json_object_put(f.held);
	progress_hide();
	return f.outcome;
}

/* Stops the runs of this name, even if a signal has asked us to stop. There may be none. */
void host_stop(const struct host *host, const char *name)
{
	int fd = open(host->control_file, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	dprintf(fd, "stop=%s\n", name);
	close(fd);
}
