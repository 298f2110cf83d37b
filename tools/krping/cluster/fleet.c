// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The controller's connections to the hosts: making them, watching them, and ending them. */
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/krping/cluster/fleet.h"
#include "tools/krping/host/progress.h"
#include "tools/krping/util/child.h"

#define LOGINS_AT_ONCE	64
#define SPARE_FILES	32
#define TICK_MS		100
#define LONGEST_TICK	0.5
#define BEATS		4	/* in a timeout */
#define AGENT_TIMEOUTS	3	/* that an agent bears our silence */
#define PARTING_SECONDS	5

static void need_files(u32 hosts)
{
	unsigned long long needed = 2ULL * hosts + SPARE_FILES;
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= needed)
		return;
	limit.rlim_cur = needed;
	limit.rlim_max = max_t(rlim_t, limit.rlim_max, needed);
	if (setrlimit(RLIMIT_NOFILE, &limit))
		errx(EXIT_USAGE, "%u hosts need %llu open files; raise \"ulimit -Hn\"", hosts,
		     needed);
}

static void watch(struct fleet *fleet, int fd, u32 tag)
{
	struct epoll_event event = { EPOLLIN, { .u32 = tag } };

	if (epoll_ctl(fleet->epoll, EPOLL_CTL_ADD, fd, &event))
		err(EXIT_USAGE, "cannot poll a connection");
}

/* Closing is not enough, since a launcher that is just starting may hold a copy. */
static void unwatch(struct fleet *fleet, struct stream *stream)
{
	epoll_ctl(fleet->epoll, EPOLL_CTL_DEL, stream->fd, NULL);
	if (stream->fd >= 0)
		close(stream->fd);
	stream->fd = -1;
}

static void start(struct fleet *fleet, u32 host)
{
	__autofree char *input = NULL;
	const struct timeval patience = { .tv_sec = 1 };
	struct node *node = &fleet->nodes[host];
	int talk[2], errors[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, talk) || pipe2(errors, O_CLOEXEC))
		err(EXIT_USAGE, "cannot connect to %s", node->name);
	setsockopt(talk[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	fcntl(errors[0], F_SETFL, O_NONBLOCK);
	node->pid = launch(&fleet->launcher, node->name, talk[1], errors[1], &input);
	close(talk[1]);
	close(errors[1]);
	node->talk.fd = talk[0];
	node->errors.fd = errors[0];
	node->stage = LAUNCHED;
	node->heard = fleet->clock;
	watch(fleet, talk[0], 2 * host);
	watch(fleet, errors[0], 2 * host + 1);
	if (input)
		send(talk[0], input, strlen(input), MSG_NOSIGNAL);
}

static void disconnect(struct fleet *fleet, struct node *node)
{
	unwatch(fleet, &node->talk);
	unwatch(fleet, &node->errors);
	node->stage = GONE;
}

void fleet_lose(struct fleet *fleet, u32 host, const char *kind, const char *reason)
{
	struct node *node = &fleet->nodes[host];

	if (node->stage == GONE)
		return;
	if (fleet->held_long && node->stage == READY) {
		fleet->deserted = true;
	} else {
		node->loss = kind;
		node->loss_reason = must(strdup(reason));
		fleet->lost++;
	}
	disconnect(fleet, node);
	kill(-node->pid, SIGTERM);
}

/* Keeps the last line, but prefers the agent's own to what a launcher says of its exit. */
static bool read_errors(struct fleet *fleet, struct node *node)
{
	ssize_t got = stream_fill(&node->errors);
	char *line;

	while ((line = stream_line(&node->errors))) {
		if (!line[strspn(line, " \t")] ||
		    (starts_with(node->complaint ?: "", "krping: ") && !strstr(line, "krping: ")))
			continue;
		free(node->complaint);
		node->complaint = text_new("%.300s", line);
	}
	if (!got)
		unwatch(fleet, &node->errors);
	return got > 0;
}

/* Not without end, since a host may never stop talking. */
static void drain_errors(struct fleet *fleet, struct node *node)
{
	for (int reads = 0; reads < 64 && read_errors(fleet, node); reads++)
		;
}

static void lose_with_complaint(struct fleet *fleet, u32 host, const char *kind, const char *what)
{
	struct node *node = &fleet->nodes[host];
	__autofree char *reason = text_new("%s", what);

	drain_errors(fleet, node);
	if (node->stage == LAUNCHED && strstr(node->complaint ?: "", "no subcommand \"agent\""))
		return fleet_lose(fleet, host, "release", "krping there is an older release");
	text_add(&reason, ": ", "%s", node->complaint ?: "");
	fleet_lose(fleet, host, kind, reason);
}

static void take_end(struct fleet *fleet, u32 host)
{
	enum stage stage = fleet->nodes[host].stage;

	if (stage == LAUNCHED)
		lose_with_complaint(fleet, host, "unreachable", "krping could not be started");
	else if (stage == GREETED)
		lose_with_complaint(fleet, host, "module", "the module cannot be used");
	else
		lose_with_complaint(fleet, host, "died", "the connection ended during the tests");
}

void fleet_send(struct fleet *fleet, u32 host, const char *word, u32 number, const char *text)
{
	struct node *node = &fleet->nodes[host];

	/* A connection that has ended shows when it is read. */
	errno = EAGAIN;
	if (node->stage != GONE && !message_send(node->talk.fd, word, number, text) &&
	    errno == EAGAIN)
		fleet_lose(fleet, host, "hung", "krping there has stopped reading");
}

static void beat(struct fleet *fleet, u32 host)
{
	fleet_send(fleet, host, "beat", AGENT_TIMEOUTS * fleet->timeout + 1, "");
}

static void take_hello(struct fleet *fleet, u32 host, const char *release)
{
	__autofree char *reason = text_new("krping there is release %.40s, and this is %s", release,
					   KRPING_RELEASE);

	fleet->nodes[host].stage = GREETED;
	fleet->nodes[host].heard = fleet->clock;
	if (strcmp(release, KRPING_RELEASE))
		fleet_lose(fleet, host, "release", reason);
	else
		beat(fleet, host);
}

static void take_facts(struct fleet *fleet, u32 host, const char *text)
{
	struct json_object *facts = json_tokener_parse(text);
	struct node *node = &fleet->nodes[host];

	if (!json_object_is_type(member(facts, "ports"), json_type_array)) {
		json_object_put(facts);
		return fleet_lose(fleet, host, "unreachable", "its answer is garbled");
	}
	node->facts = facts;
	node->stage = READY;
	node->heard = fleet->clock;
	/* So far that was only a login's banner. */
	drain_errors(fleet, node);
	free(node->complaint);
	node->complaint = NULL;
}

/* Returns whether @message is about a job, and so for our caller. */
static bool take_message(struct fleet *fleet, u32 host, const struct message *message)
{
	struct node *node = &fleet->nodes[host];

	if (node->stage == LAUNCHED && message_is(message, "hello")) {
		take_hello(fleet, host, message->text);
	} else if (node->stage == GREETED && message_is(message, "facts")) {
		take_facts(fleet, host, message->text);
	} else if (node->stage == READY) {
		node->heard = fleet->clock;
		if (!message_is(message, "alive") || node->posted != message->number)
			node->active = fleet->clock;
		if (!message_is(message, "alive"))
			return true;
		node->posted = message->number;
	}
	return false;
}

static void read_talk(struct fleet *fleet, u32 host, message_fn *take, void *context)
{
	struct node *node = &fleet->nodes[host];
	struct message message;
	char *line;

	if (stream_fill(&node->talk) <= 0)
		return take_end(fleet, host);
	while (node->stage != GONE && (line = stream_line(&node->talk)))
		if (message_parse(&message, line) && take_message(fleet, host, &message) && take)
			take(context, host, &message);
}

/* Ctrl-Z, or a reader of our output that pauses, is no host's fault. */
static void advance_clock(struct fleet *fleet)
{
	double time = now();

	fleet->clock += min(time - fleet->last_tick, LONGEST_TICK);
	fleet->last_tick = time;
	fleet->held_long |= time - fleet->last_beat > AGENT_TIMEOUTS * fleet->timeout;
}

static void keep_watch(struct fleet *fleet)
{
	__autofree char *silent = NULL;

	if (fleet->last_tick - fleet->last_beat < fleet->timeout / BEATS)
		return;
	fleet->last_beat = fleet->last_tick;
	silent = text_new("no answer came for %g s", fleet->timeout);
	for (u32 host = 0; host < fleet->count; host++) {
		struct node *node = &fleet->nodes[host];
		const char *kind = node->stage == LAUNCHED ? "unreachable" : "hung";

		if (node->stage == UNLAUNCHED || node->stage == GONE)
			continue;
		if (fleet->clock - node->heard > fleet->timeout)
			lose_with_complaint(fleet, host, kind, silent);
		else if (node->stage != LAUNCHED)
			beat(fleet, host);
	}
}

/* Waits a moment, and gives @take what the hosts have said of their jobs. */
void fleet_listen(struct fleet *fleet, message_fn *take, void *context)
{
	struct epoll_event events[256];
	int count = epoll_wait(fleet->epoll, events, ARRAY_SIZE(events), TICK_MS);

	for (int i = 0; i < count; i++) {
		u32 host = events[i].data.u32 / 2;

		advance_clock(fleet);
		if (fleet->nodes[host].stage == GONE)
			continue;
		if (events[i].data.u32 % 2)
			read_errors(fleet, &fleet->nodes[host]);
		else
			read_talk(fleet, host, take, context);
	}
	advance_clock(fleet);
	keep_watch(fleet);
}

bool fleet_stopped(const struct fleet *fleet)
{
	return stop_signal() || fleet->deserted;
}

static u32 count_logins(const struct fleet *fleet)
{
	u32 count = 0;

	for (u32 host = 0; host < fleet->count; host++)
		count += fleet->nodes[host].stage == LAUNCHED ||
			 fleet->nodes[host].stage == GREETED;
	return count;
}

/* Returns when each host is ready or lost. The caller has set the launcher and the timeout. */
void fleet_open(struct fleet *fleet, const struct strtab *names)
{
	u32 next = 0, logins;

	need_files(names->count);
	fleet->count = names->count;
	fleet->nodes = must(calloc(fleet->count, sizeof(*fleet->nodes)));
	for (u32 host = 0; host < fleet->count; host++)
		fleet->nodes[host] = (struct node){
			.name = names->texts[host], .talk.fd = -1, .errors.fd = -1,
		};
	fleet->epoll = epoll_create1(EPOLL_CLOEXEC);
	fleet->last_tick = now();
	fleet->last_beat = fleet->last_tick;
	while (!fleet_stopped(fleet) && ((logins = count_logins(fleet)) || next < fleet->count)) {
		__autofree char *text = text_new("connecting: %u of %u hosts", next - logins,
						 fleet->count);

		progress_say(text);
		for (; next < fleet->count && logins < LOGINS_AT_ONCE; logins++)
			start(fleet, next++);
		fleet_listen(fleet, NULL, NULL);
	}
}

/* Whether any launcher still runs. One that has ended stays a zombie, to keep its group's id. */
static bool any_running(const struct fleet *fleet)
{
	for (u32 host = 0; host < fleet->count; host++) {
		const struct node *node = &fleet->nodes[host];
		siginfo_t info = {};

		if (node->stage >= GREETED && node->stage != GONE &&
		    !waitid(P_PID, node->pid, &info, WEXITED | WNOHANG | WNOWAIT) && !info.si_pid)
			return true;
	}
	return false;
}

/* An agent whose input closes stops its runs, and then exits. */
void fleet_close(struct fleet *fleet)
{
	double deadline = now() + PARTING_SECONDS;
	struct node *node, *end = fleet->nodes + fleet->count;

	for (node = fleet->nodes; node < end; node++)
		shutdown(node->talk.fd, SHUT_WR);
	while (any_running(fleet) && now() < deadline)
		usleep(10000);
	for (node = fleet->nodes; node < end; node++) {
		disconnect(fleet, node);
		if (!node->pid)
			continue;
		kill(-node->pid, SIGKILL);
		kill(node->pid, SIGKILL);
		/* One that has become another user's cannot be killed, and is not waited for. */
		waitpid(node->pid, NULL, WNOHANG);
	}
	close(fleet->epoll);
}

void fleet_free(struct fleet *fleet)
{
	for (struct node *node = fleet->nodes; node < fleet->nodes + fleet->count; node++) {
		stream_close(&node->talk);
		stream_close(&node->errors);
		json_object_put(node->facts);
		free(node->loss_reason);
		free(node->complaint);
	}
	free(fleet->nodes);
}
