// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The far end of "krping cluster": does what its standard input says, until that closes or
 * falls silent. Its jobs end with it, however it ends.
 */
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/krping/cluster/agent.h"
#include "tools/krping/cluster/job.h"
#include "tools/krping/host/describe.h"
#include "tools/krping/util/child.h"

/* Seconds, until the first beat names its own. */
#define FIRST_PATIENCE	120

struct agent {
	const struct host *host;
	struct stream orders;
	int reports[2];		/* from the jobs, in packets, so that their lines do not mix */
	unsigned int patience;
	struct running {
		unsigned long number;
		pid_t pid;
	} *jobs;
	size_t count;
};

static void start(struct agent *agent, const struct message *order)
{
	pid_t pid = job_start(agent->host, order, agent->reports[1]);

	if (!pid)
		return;
	agent->jobs = grow(agent->jobs, agent->count, sizeof(*agent->jobs));
	agent->jobs[agent->count++] = (struct running){ order->number, pid };
}

static void obey(struct agent *agent, const struct message *order)
{
	if (message_is(order, "beat")) {
		agent->patience = order->number;
		message_send(STDOUT_FILENO, "alive", host_read_counters(agent->host).msgs, "");
	} else if (message_is(order, "serve") || message_is(order, "run")) {
		start(agent, order);
	} else if (message_is(order, "stop")) {
		for (size_t i = 0; i < agent->count; i++)
			if (agent->jobs[i].number == order->number)
				kill(agent->jobs[i].pid, SIGTERM);
	}
	/* SIGALRM kills us even while we are blocked on our output. */
	alarm(agent->patience);
}

static bool take_orders(struct agent *agent)
{
	struct message order;
	char *line;

	if (stream_fill(&agent->orders) <= 0)
		return false;
	while ((line = stream_line(&agent->orders)))
		if (message_parse(&order, line))
			obey(agent, &order);
	return true;
}

static bool relay(struct agent *agent)
{
	static char line[LONGEST_MESSAGE];
	ssize_t len = read(agent->reports[0], line, sizeof(line));

	return len > 0 && write(STDOUT_FILENO, line, len) == len;
}

/* False if a job has died without its report, as when the module was unloaded. */
static bool reap(struct agent *agent)
{
	bool sound = true;
	int status;

	for (size_t i = agent->count; i--;) {
		if (waitpid(agent->jobs[i].pid, &status, WNOHANG) <= 0)
			continue;
		agent->jobs[i] = agent->jobs[--agent->count];
		sound &= !status;
	}
	return sound;
}

static void introduce(const struct host *host)
{
	struct json_object *facts;

	message_send(STDOUT_FILENO, "hello", 0, KRPING_RELEASE);
	host_need_module(host);
	facts = host_describe(host);
	message_send(STDOUT_FILENO, "facts", 0, json_object_to_json_string(facts));
	json_object_put(facts);
}

static void finish(struct agent *agent)
{
	/* A job must not block on a report that nobody will read. */
	shutdown(agent->reports[0], SHUT_RDWR);
	for (size_t i = 0; i < agent->count; i++)
		kill(agent->jobs[i].pid, SIGTERM);
	for (size_t i = 0; i < agent->count; i++)
		child_wait(agent->jobs[i].pid);
	free(agent->jobs);
	free(agent->orders.buf);
}

int agent_serve(const struct host *host)
{
	struct agent agent = { host, { STDIN_FILENO }, .patience = FIRST_PATIENCE };
	struct pollfd fds[] = { { STDIN_FILENO, POLLIN }, { -1, POLLIN } };
	bool going = true;

	signal(SIGALRM, SIG_DFL);
	alarm(agent.patience);
	introduce(host);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, agent.reports))
		err(EXIT_USAGE, "cannot make a socket");
	fds[1].fd = agent.reports[0];
	signals_catch();
	while (going && !stop_signal() && reap(&agent)) {
		if (poll(fds, ARRAY_SIZE(fds), -1) < 0)
			continue;
		going = (!fds[1].revents || relay(&agent)) &&
			(!fds[0].revents || take_orders(&agent));
	}
	finish(&agent);
	return going ? EXIT_FAIL : EXIT_PASS;
}
