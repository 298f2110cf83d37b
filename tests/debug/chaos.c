// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * chaos FIRST LAST: a round for each of those seeds. It starts some tests, ends them in
 * one of several ways at a random moment, and checks what they leave. The seed fixes
 * all choices, but not how far the tests get.
 */
#include <signal.h>
#include <sys/wait.h>

#include "common.h"

#define FIRST_PORT	21000
#define MAX_TESTS	3
#define MAX_ENDS	(2 * MAX_TESTS)
#define MW_PEER		"./krping-mw-peer"

enum ending { SIGNALS, STOP_EACH, STOP_ALL, PEER_DEATH, REMOVAL, UNLOADING, ENDINGS };

static const char * const ending_names[ENDINGS] = {
	"signals", "stop=NAME", "stop=all", "peer death", "device removal", "rmmod",
};

static const char * const names[MAX_ENDS + 1] = { "e0", "e1", "e2", "e3", "e4", "e5" };

static const char * const tests[] = {
	"validate,size=20k", "mem_mode=mw,server_inv", "size=1..64k,count=2", "count=1",
	"test=send_lat,count=0,poll", "test=write_lat,count=0", "test=read_lat,count=0,qps=2",
	"test=atomic_lat,count=0", "test=atomic_bw,count=0,txdepth=8",
	"test=send_bw,count=0,size=1k,txdepth=8,srq,threads=2",
	"test=write_bw,count=0,size=4k,txdepth=8,duplex,validate",
	"test=read_bw,count=0,size=4k,txdepth=8,reverse", "test=send_lat,count=0,ud",
	"test=send_bw,count=0,mcast=239.1.2.%d,txdepth=4,rxdepth=16",
	"test=fr,count=0,txdepth=12,validate", "test=txn,count=0,qps=2,validate",
	"test=conn,count=0", "test=mw,case=fastreg.bounds", "test=verbs,case=data.opcode",
	"test=verbs,case=life.hang_up", "test=io,count=0,iodepth=4,bssplit=1k/50:9k/50,validate",
	"test=io,count=0,qps=2,rate=20,interval=50ms",
	"test=send_lat,count=0,reverse,interval=50ms",
};

static const char * const cq_modes[] = { "direct", "direct", "softirq", "workqueue" };

/* A run of the module's. */
static struct end {
	const struct device *dev;
	char line[LINE_LEN];
	pid_t writer;		/* 0 in the background */
} ends[MAX_ENDS];

static unsigned int nr_ends;

static unsigned int any(unsigned int below)
{
	return random() % below;
}

static const struct device *any_device(void)
{
	return &devices[any(ARRAY_SIZE(devices))];
}

static const char *name_of(const struct end *end)
{
	return names[end - ends];
}

static void carry_on(int number)
{
}

static bool has_exited(pid_t pid)
{
	siginfo_t info = {};

	return !waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) && info.si_pid;
}

/* It sleeps interruptibly only once its run has been started. */
static bool is_waiting(pid_t pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	return strstr(slurp(path), ") S ") || has_exited(pid);
}

static void start_writer(struct end *end)
{
	end->writer = fork();
	if (end->writer < 0)
		bail_out("cannot fork");
	if (!end->writer)
		_exit(command("%s", end->line));
	if (!eventually(is_waiting(end->writer)))
		bail_out("the writer of %s does not start", end->line);
}

static void start_end(const struct device *dev, int port, const char *role, const char *test)
{
	struct end *end = &ends[nr_ends++];
	bool background = random() % 2;

	*end = (struct end){ .dev = dev };
	snprintf(end->line, sizeof(end->line), "%s,addr=%s,port=%d,name=%s,cq=%s,%s," TIMEOUT "%s",
		 role, dev->addr, port, name_of(end), cq_modes[any(ARRAY_SIZE(cq_modes))], test,
		 background ? ",background" : "");
	if (!background)
		start_writer(end);
	else if (command("%s", end->line))
		complain("cannot start %s", end->line);
}

/* Whether the only run has received something, or has a record. */
static bool has_met_peer(void)
{
	unsigned int received;

	return (sscanf(slurp(COMMANDS), "%*u-%*s %*u %*u %u", &received) == 1 && received) ||
	       *slurp(RESULTS);
}

/* Only a peer in user space can die with no farewell. Its run must be the first. */
static pid_t start_with_peer(const struct device *dev, int port)
{
	pid_t peer;

	switch (random() % 3) {
	case 0:
		start_end(dev, port, "server", "validate");
		if (!eventually(strstr(slurp(COMMANDS), "listen")))
			bail_out("the server does not listen");
		peer = spawn(OLD_PEER " client %s %d 64 1000000", dev->addr, port);
		break;
	case 1:
		peer = spawn(OLD_PEER " server %s %d 64 0", dev->addr, port);
		start_end(dev, port, "client,wait=1h", "validate");
		break;
	default:
		peer = spawn(MW_PEER " --addr %s --port %d", dev->addr, port);
		start_end(dev, port, "client,wait=1h", "test=mw,case=type2.rights");
	}
	if (!eventually(has_met_peer()))
		bail_out("no peer came for %s", ends->line);
	return peer;
}

static void start_test(int port)
{
	const struct device *dev = any_device();
	char test[LINE_LEN / 4];

	snprintf(test, sizeof(test), tests[any(ARRAY_SIZE(tests))], port - FIRST_PORT + 1);
	if (random() % 2) {
		start_end(dev, port, "loopback", test);
	} else {
		start_end(dev, port, random() % 3 ? "server" : "server,clients=0", test);
		start_end(dev, port, "client,wait=1h", test);
	}
}

/* From 1 ms to 2 s, with as many in each octave. */
static void dawdle(void)
{
	unsigned int least = 1000 << random() % 11;

	usleep(least + random() % least);
}

static void stop_by_name(const struct end *end)
{
	int error = command("stop=%s", name_of(end));

	if (error && error != ENOENT)
		complain("stop=%s gave %s", name_of(end), verdict_name(error));
}

static void end_each(bool by_signal)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGKILL };
	unsigned int first = random(), i;

	for (i = 0; i < nr_ends; i++) {
		struct end *end = &ends[(first % nr_ends + i) % nr_ends];

		if (by_signal && end->writer)
			kill(end->writer, signals[any(ARRAY_SIZE(signals))]);
		else
			stop_by_name(end);
	}
}

/* Its run must then end by itself. */
static void kill_peer(pid_t peer)
{
	kill(peer, SIGKILL);
	reap(peer);
	if (!ends->writer)
		command("await=%s", name_of(ends));
	else if (!eventually(has_exited(ends->writer)))
		complain("%s outlives its peer", name_of(ends));
}

static bool is_usable(const struct device *dev)
{
	return !command("loopback,addr=%s,count=1," TIMEOUT, dev->addr);
}

static void remove_device(const struct device *dev)
{
	if (reap(spawn("rdma link delete %s", dev->name)))
		bail_out("cannot delete %s", dev->name);
	poke(COMMANDS, "stop=all");
	if (reap(spawn("rdma link add %s type %s netdev %s", dev->name, dev->type, dev->netdev)) ||
	    !eventually(is_usable(dev)))
		bail_out("%s does not come back", dev->name);
}

/* Whether the result in @line could be true of a sound device, in a round with that ending. */
static bool is_fair(const char *line, enum ending ending)
{
	return strstr(line, "verdict=pass") || strstr(line, "verdict=stopped") ||
	       strstr(line, "verdict=skip") || strstr(line, "errno=ECONNRESET") ||
	       strstr(line, "errno=ECONNREFUSED") ||
	       (ending == REMOVAL && strstr(line, "errno=ENODEV"));
}

/* The records go with the module, so after rmmod the log has to do. */
static void check_end(const struct end *end, enum ending ending, const char *log)
{
	char *lines = strdupa(log), *line, *reason = "", name[64];
	unsigned int results = 0;

	snprintf(name, sizeof(name), " name=%s ", name_of(end));
	while ((line = strsep(&lines, "\n"))) {
		if (strstr(line, " failed: "))
			reason = line;
		if (!strstr(line, "krping: result ") || !strstr(line, name))
			continue;
		results++;
		if (!is_fair(line, ending))
			complain("a sound device was blamed:\n%s\n%s", reason, line);
	}
	if (!results)
		complain("%s logged no result", name_of(end));
	snprintf(name, sizeof(name), "\"name\":\"%s\"", name_of(end));
	if (ending != UNLOADING && !strstr(slurp(RESULTS), name))
		complain("%s left no record", name_of(end));
}

static void check_round(unsigned int seed, enum ending ending)
{
	unsigned int before = complaints, i;
	const char *log;

	for (i = 0; i < nr_ends; i++)
		if (ends[i].writer)
			reap(ends[i].writer);
	if (!eventually(!strstr(slurp(PROBE "live"), "thread")))
		bail_out("seed %u: threads are left, and these runs: %s", seed, slurp(COMMANDS));
	log = read_log();
	for (i = 0; i < nr_ends; i++)
		check_end(&ends[i], ending, log);
	if (complaints == before)
		return;
	complain("in the round of seed %u, ended by %s:", seed, ending_names[ending]);
	for (i = 0; i < nr_ends; i++)
		complain("  %s", ends[i].line);
}

static void play_round(unsigned int seed)
{
	enum ending ending = seed % ENDINGS;
	int n, port = FIRST_PORT;
	pid_t peer = 0;

	srandom(seed);
	nr_ends = 0;
	read_log();
	if (ending == PEER_DEATH)
		peer = start_with_peer(any_device(), port++);
	for (n = 1 + random() % (MAX_TESTS - nr_ends); n; n--)
		start_test(port++);
	dawdle();

	if (peer)
		kill_peer(peer);
	if (ending == SIGNALS || ending == STOP_EACH)
		end_each(ending == SIGNALS);
	else if (ending == REMOVAL)
		remove_device(ends[random() % nr_ends].dev);
	else if (ending == UNLOADING)
		unload_module();
	else
		poke(COMMANDS, "stop=all");

	check_round(seed, ending);
	if (ending != UNLOADING)
		check_idle();
	else if (load_module())
		bail_out("seed %u: cannot load the module again", seed);
	else
		note_idle(names);
}

static bool is_record(const char *line)
{
	return !strncmp(line, "{\"schema\":1,", 12) && line[strlen(line) - 1] == '}';
}

static bool is_live_run(const char *line)
{
	int len = 0;

	if (sscanf(line, "%*u listen%n", &len) == EOF || !len)
		sscanf(line, "%*u-%*s %*u %*u %*u %*u %*u %*u %*u %*u%n", &len);
	return len && !line[len];
}

/* Reads @path until it is killed, or finds a line that is not @well_formed. */
static pid_t start_reader(const char *path, bool (*well_formed)(const char *line))
{
	pid_t pid = fork();

	while (!pid) {
		char *lines = (char *)slurp(path), *line;

		/* An unload may cut the last line short. */
		while ((line = strsep(&lines, "\n")) && lines)
			if (!well_formed(line))
				errx(1, "%s has the line: %s", path, line);
		usleep(20000);
	}
	return pid;
}

int main(int argc, char **argv)
{
	unsigned int seed, last, i;
	pid_t readers[2];

	if (argc != 3)
		errx(2, "usage: chaos FIRST LAST");
	puts("KTAP version 1");
	fflush(stdout);
	signal(SIGINT, carry_on);
	note_idle(names);
	readers[0] = start_reader(COMMANDS, is_live_run);
	readers[1] = start_reader(RESULTS, is_record);
	for (seed = atoi(argv[1]), last = atoi(argv[2]); seed <= last; seed++) {
		play_round(seed);
		end_case("seed %u: %u runs, %s", seed, nr_ends, ending_names[seed % ENDINGS]);
	}
	for (i = 0; i < ARRAY_SIZE(readers); i++)
		if (readers[i] < 0 || kill(readers[i], SIGKILL) || reap(readers[i]) != -SIGKILL)
			complain("a reader has ended early");
	end_case("the readers saw only whole lines");
	return end_cases();
}
