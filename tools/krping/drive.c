// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One write to the module. A child makes it, since it blocks; we follow the records. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "tools/krping/drive.h"

#define TICK_MS	100

struct driver {
	const struct plan *plan;
	const struct listener *listener;
	struct json_object *held;	/* records to give only if the write fails */
	unsigned int records;
};

static void write_commands(const char *text, struct outcome *outcome)
{
	static const char ours[] = "krping: ", refusal[] = "command error: ";
	int fd = open(CONTROL_FILE, O_RDWR | O_CLOEXEC);
	char answer[sizeof(outcome->why)] = "", *why = answer;

	if (fd >= 0 && write(fd, text, strlen(text)) >= 0)
		return;
	outcome->err = errno;
	outcome->refused = fd < 0 || errno == EPERM;
	/* With no answer to give, the read would list the live runs. */
	if (read(fd, answer, sizeof(answer) - 1) <= 0 || !starts_with(answer, ours)) {
		snprintf(outcome->why, sizeof(outcome->why), "%s: %s%s", CONTROL_FILE,
			 strerror(outcome->err), outcome->refused ? "; only root may write" : "");
		return;
	}
	why += strlen(ours);
	outcome->refused = starts_with(why, refusal);
	if (outcome->refused)
		why += strlen(refusal);
	snprintf(outcome->why, sizeof(outcome->why), "%.*s", (int)strcspn(why, "\n"), why);
}

/* Returns the descriptor on which its outcome arrives. */
static int start_writer(const char *text, pid_t *pid)
{
	struct outcome outcome = {};
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		err(EXIT_USAGE, "cannot make a pipe");
	*pid = child_fork();
	if (!*pid) {
		write_commands(text, &outcome);
		_exit(write(ends[1], &outcome, sizeof(outcome)) < 0);
	}
	close(ends[1]);
	return ends[0];
}

static void give(struct driver *d, struct json_object *record)
{
	progress_hide();
	d->records++;
	d->listener->take(d->listener->context, record);
}

/* Gives up @records. */
static void give_all(struct driver *d, struct json_object *records)
{
	size_t i;

	for (i = 0; i < list_len(records); i++)
		give(d, list_item(records, i));
	json_object_put(records);
}

/*
 * A background run's records would be shown or not by chance. And a server's that has no
 * client may be from a namesake which found our port taken.
 */
static bool is_certain(const struct plan_line *line, struct json_object *record)
{
	return (!line->opts.background || line->awaited) &&
	       (line->opts.verb != KRPING_SERVER || line->named_by_us || member(record, "peer"));
}

static void take_records(struct driver *d)
{
	struct json_object *record;

	while ((record = results_next())) {
		const struct plan_line *line = plan_claim(d->plan, record);

		if (line && is_certain(line, record))
			give(d, record);
		else if (line)
			json_object_array_add(d->held, json_object_get(record));
		json_object_put(record);
	}
}

static void take_awaited(struct driver *d)
{
	const struct plan_line *line;

	for (line = d->plan->lines; line < d->plan->lines + d->plan->count; line++)
		if ((line->opts.verb == KRPING_AWAIT || line->opts.verb == KRPING_STOP) &&
		    !line->refers_back)
			give_all(d, results_of_name(line->opts.name));
}

static void follow(struct driver *d, int fd, pid_t writer)
{
	struct pollfd fds[] = { { .fd = fd, .events = POLLIN }, { .fd = STDOUT_FILENO } };

	while (!fds[0].revents) {
		/* Again and again, since one that came before the write began did not end it. */
		if (stop_signal())
			kill(writer, SIGTERM);
		take_records(d);
		progress_show(d->records);
		if (poll(fds, ARRAY_SIZE(fds), TICK_MS) <= 0 || !fds[1].revents)
			continue;
		/* An endless run writes nothing, and would never learn that its reader has gone. */
		if ((fds[1].revents & POLLERR) && !isatty(STDOUT_FILENO))
			raise(SIGPIPE);
		fds[1].fd = -1;
	}
}

/* Carry out @plan, and give @listener each of its records. */
struct outcome drive(const struct plan *plan, const struct listener *listener)
{
	struct driver d = { plan, listener, must(json_object_new_array()) };
	struct outcome outcome;
	pid_t writer;
	int fd;

	results_skip();
	progress_begin(listener->label);
	fd = start_writer(plan->text, &writer);
	signals_pass_to(writer);
	follow(&d, fd, writer);
	signals_pass_to(0);
	if (read(fd, &outcome, sizeof(outcome)) != sizeof(outcome))
		outcome = (struct outcome){ .err = EINTR, .why = "the writing process was killed" };
	close(fd);
	child_wait(writer);

	take_records(&d);
	if (outcome.err)
		give_all(&d, json_object_get(d.held));
	json_object_put(d.held);
	/* After rmmod there are none to look up. */
	if (!outcome.refused && !access(RESULTS_FILE, F_OK))
		take_awaited(&d);
	progress_hide();
	outcome.records = d.records;
	outcome.lost = results_lost();
	return outcome;
}
