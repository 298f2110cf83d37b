// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One server or client of an agent's, in a process that SIGTERM stops. */
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "lib/errname.h"
#include "tools/krping/cluster/job.h"
#include "tools/krping/host/command.h"
#include "tools/krping/util/child.h"

struct job {
	unsigned long number;
	int fd;
};

static void send_json(const struct job *job, const char *word, struct json_object *object)
{
	const char *text = json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN);

	if (!text)
		out_of_memory();
	message_send(job->fd, word, job->number, text);
}

static void take(void *context, struct json_object *record)
{
	if (!is_server(record))
		send_json(context, "record", record);
}

static void await_stop(void)
{
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	while (!stop_signal())
		sigsuspend(&before);
}

/*
 * Only a background server tells when it listens, and siw misses a client that comes at that
 * very moment. It is not tied to its writer, so we must outlive the agent to stop it.
 */
static struct outcome serve(const struct host *host, const char *command, struct job *job)
{
	__autofree char *name = text_new("cluster-%d-%lld", getpid(), (long long)time(NULL));
	__autofree char *text = text_new("%s,background,name=%s\n", command, name);
	struct outcome outcome;

	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	outcome = host_send(host, text, &(struct sink){ take, job, "serving" });
	if (!outcome.err && message_send(job->fd, "listening", job->number, ""))
		await_stop();
	host_stop(host, name);
	return outcome;
}

/* Carries out a "serve" or a "run", and reports to @fd. */
void job_run(const struct host *host, const struct message *order, int fd)
{
	__autofree char *text = text_new("%s\n", order->text);
	struct json_object *done = must(json_object_new_object());
	struct job job = { order->number, fd };
	struct outcome outcome;

	if (message_is(order, "serve"))
		outcome = serve(host, order->text, &job);
	else
		outcome = host_send(host, text, &(struct sink){ take, &job, "running" });
	if (outcome.err) {
		set_string(done, "errno", krping_verdict_errname(-outcome.err));
		set_string(done, "reason", outcome.why);
		json_object_object_add(done, "refused", json_object_new_boolean(outcome.refused));
	}
	send_json(&job, "done", done);
	json_object_put(done);
}

pid_t job_start(const struct host *host, const struct message *order, int fd)
{
	pid_t pid = child_fork();

	if (pid)
		return pid;
	job_run(host, order, fd);
	_exit(EXIT_PASS);
}
