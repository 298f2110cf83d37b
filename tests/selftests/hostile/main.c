// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Choosing the trials, running them side by side, and judging each. */
#include <err.h>
#include <fnmatch.h>
#include <getopt.h>
#include <netdb.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "hostile.h"

#define MAX_TRIALS	4096
#define THREADS		16
/* Trials that may be at work. The others are waiting for a time-out. */
#define AT_WORK		3
#define TRIES		3
/* How much of what the module said is shown with a wrong trial. */
#define SHOWN		600
#define LIFE_SECONDS	1800

static const char usage[] =
	"Usage: hostile_peer [OPTION...] client|server ADDR PORT\n"
	"\n"
	"As a client it needs two servers with clients=0 on this host: on PORT with\n"
	"timeout=20, and on the next port with timeout=2. As a server it starts the clients.\n"
	"It prints each trial that ends wrongly, and then the counts.\n"
	"\n"
	"  -s N:K      take only part K of N of the misdeeds that fit many steps, and\n"
	"              every other one of the rest\n"
	"  -o PATTERN  take only the trials whose KIND/STEP/MISDEED matches\n"
	"  -n TIMES    repeat each\n"
	"  -c N        only open N connections, count the refusals, and never speak\n"
	"  -f          the server on PORT is not the module: be silent at step PATTERN\n"
	"              of test=mw, and succeed if it hangs up\n"
	"  -v          print every trial\n";

struct job {
	const struct kind *kind;
	const char *at;
	const struct deed *deed;
};

static struct sockaddr_storage address;
static unsigned int parts = 1, part, times = 1, crowd;
static const char *only = "*";
static bool client, verbose, foreign;

static struct job jobs[MAX_TRIALS];
static unsigned int nr_jobs;
static atomic_uint next_job, wrong, repeated;
static sem_t cpus;

void release_cpu(struct trial *t)
{
	if (t->holds_cpu)
		sem_post(&cpus);
	t->holds_cpu = false;
}

static struct peer *new_peer(void)
{
	struct sockaddr_storage any_port = address;

	*port_of(&any_port) = 0;
	return peer_new(&any_port);
}

static bool is_iwarp(const struct peer *p)
{
	return p->dev.verbs->device->transport_type == IBV_TRANSPORT_IWARP;
}

/* Returns the module's verdict. */
static const char *run_trial(struct trial *t, struct peer *p, const struct job *job)
{
	const char *verdict = "no session";

	sem_wait(&cpus);
	*t = (struct trial) {
		job->kind, job->deed, job->at, p, client, is_iwarp(p), address, .holds_cpu = true
	};
	t->log = krping_text(t->heard, sizeof(t->heard));
	t->deadline = now() + LONG_TIMEOUT * 3 / 2;
	if (!client) {
		*port_of(&t->addr) = rdma_get_src_port(p->listener.id);
		module_start_client(t);
	} else if (timeout_of(t) == SHORT_TIMEOUT && !foreign) {
		*port_of(&t->addr) = htons(ntohs(*port_of(&address)) + 1);
	}
	play(t);
	if (t->late)
		verdict = "no end";
	else if (!foreign && (!t->deed || t->deed->expect))
		verdict = module_verdict(t);
	caller_refuse(&p->listener.client, KRPING_GONE);
	release_cpu(t);
	return verdict;
}

static const char *expected(const struct trial *t)
{
	if (t->deed)
		return t->deed->expect;
	return t->kind->skips_as_server && !t->client ? "EOPNOTSUPP" : "OK";
}

static bool as_expected(const struct trial *t, const char *verdict)
{
	const char *expect = expected(t);

	/* JSON has this escape only for bytes that the module let through. */
	if (strstr(t->heard, "\\u00") || (t->deed && !t->struck))
		return false;
	if (t->deed && t->deed->says && !strstr(t->heard, t->deed->says))
		return false;
	if (!expect)
		return !t->late;
	return *expect == '*' ? strncmp(verdict, "no ", 3) : !!strstr(expect, verdict);
}

static bool run_and_judge(struct trial *t, struct peer *p, const struct job *job)
{
	const char *verdict = run_trial(t, p, job);
	int tries = 1;
	bool good;

	/* On a busy host a short time-out can run out before the misdeed. */
	while (job->deed && job->deed->slow && !t->struck && tries++ < TRIES) {
		repeated++;
		verdict = run_trial(t, p, job);
	}
	good = as_expected(t, verdict);
	wrong += !good;
	if (!good || verbose)
		printf("%s %s/%s/%s: %s%s, expected %s: %.*s\n", good ? "good" : "wrong",
		       job->kind->name, job->at ?: "", job->deed ? job->deed->name : "honesty",
		       verdict, job->deed && !t->struck ? " too early" : "",
		       expected(t) ?: "no session", good ? 0 : SHOWN, t->heard);
	return good;
}

static void *work(void *unused)
{
	struct peer *p = NULL;
	struct trial t;
	unsigned int n;

	while ((n = next_job++) < nr_jobs * times) {
		p = p ?: new_peer();
		run_and_judge(&t, p, &jobs[n % nr_jobs]);
	}
	if (p)
		peer_free(p);
	return NULL;
}

static bool for_us(enum role role)
{
	return role != (client ? SERVER : CLIENT);
}

static void add_job(const struct kind *kind, const char *at, const struct deed *deed)
{
	char name[256];

	snprintf(name, sizeof(name), "%s/%s/%s", kind->name, at, deed->name);
	if (!for_us(deed->role) || fnmatch(only, name, 0))
		return;
	if (nr_jobs == MAX_TRIALS)
		errx(1, "too many trials");
	jobs[nr_jobs++] = (struct job){ kind, at, deed };
}

/* The part that is taken moves on from step to step, so all steps and misdeeds have a share. */
static void add_step(const struct kind *kind, const struct step *step)
{
	static unsigned int nth;
	const struct deed *deed;

	/* The handshake is tried with one kind, and its connection has misdeeds of its own. */
	if ((step->flags & HANDSHAKE) && (kind != kinds || (step->flags & CALL)))
		return;
	nth++;
	for (deed = deeds; deed->name; deed++)
		if ((step->flags & deed->on) && !(step->flags & deed->unless) &&
		    !strcmp(deed->kind ?: kind->name, kind->name) &&
		    (nth + (deed - deeds)) % parts == part)
			add_job(kind, step->name, deed);
}

/* An honest run shows that the script is right, and which steps it has. */
static void add_kind(struct peer *p, const struct kind *kind)
{
	size_t named = strcspn(only, "*?[/");
	const struct deed *deed;
	struct trial t;
	unsigned int i;

	if (strncmp(only, kind->name, named))
		return;
	for (deed = deeds; deed->name; deed++)
		if (deed->at && !strcmp(deed->kind ?: kinds->name, kind->name) &&
		    (parts == 1 || kind->not_iwarp || (deed - deeds + part) % 2))
			add_job(kind, deed->at, deed);
	if (!kind->endless && run_and_judge(&t, p, &(struct job){ kind }))
		for (i = 0; i < t.nr_steps; i++)
			add_step(kind, &t.steps[i]);
}

static int slow_first(const void *a, const void *b)
{
	return ((const struct job *)b)->deed->slow - ((const struct job *)a)->deed->slow;
}

static int try_the_module(struct peer *p)
{
	pthread_t threads[THREADS];
	const struct kind *kind;
	u64 start;
	int i;

	module_open();
	for (kind = kinds; kind->name; kind++)
		if (for_us(kind->role) && !(kind->not_iwarp && is_iwarp(p)))
			add_kind(p, kind);
	peer_free(p);
	qsort(jobs, nr_jobs, sizeof(*jobs), slow_first);
	puts("begun");
	start = now();
	for (i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, work, NULL))
			errx(1, "cannot start a thread");
	for (i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("%u trials in %llu ms: %u wrong, %u begun again\n", nr_jobs * times, now() - start,
	       wrong, repeated);
	return wrong || !nr_jobs;
}

static int try_another_server(struct peer *p)
{
	struct job job = { kinds, only, deeds };
	struct trial t;

	while (strcmp(job.kind->name, "mw"))
		job.kind++;
	while (job.deed->sequel != FALLS_SILENT)
		job.deed++;
	run_trial(&t, p, &job);
	peer_free(p);
	return !t.struck || t.late;
}

/* The connections last until a signal ends us. */
static int try_a_crowd(struct peer *p)
{
	unsigned int taken = 0, busy = 0, i;

	for (i = 0; i < crowd; i++) {
		struct trial t = { .kind = kinds, .peer = p, .client = true, .addr = address };

		t.log = krping_text(t.heard, sizeof(t.heard));
		call(&t, &p->control, "first connection", 0);
		taken += !t.over;
		busy += !strcmp(t.heard, KRPING_BUSY);
	}
	printf("%u were taken, and %u told that it is busy\n", taken, busy);
	while (!p->listener.stopped) {
		listener_poll(&p->listener, -1, -1);
		listener_take_events(&p->listener);
	}
	return taken + busy != crowd;
}

static bool parse(int argc, char **argv)
{
	struct addrinfo *info, hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };
	int letter;

	while ((letter = getopt(argc, argv, "s:o:n:c:fv")) != -1) {
		if (letter == '?' || (letter == 's' && sscanf(optarg, "%u:%u", &parts, &part) != 2))
			return false;
		times = letter == 'n' ? atoi(optarg) : times;
		crowd = letter == 'c' ? atoi(optarg) : crowd;
		only = letter == 'o' ? optarg : only;
		foreign |= letter == 'f';
		verbose |= letter == 'v';
	}
	if (argc - optind != 3 || part >= parts ||
	    getaddrinfo(argv[optind + 1], argv[optind + 2], &hints, &info))
		return false;
	memcpy(&address, info->ai_addr, info->ai_addrlen);
	freeaddrinfo(info);
	client = !strcmp(argv[optind], "client");
	return client || !strcmp(argv[optind], "server");
}

int main(int argc, char **argv)
{
	if (!parse(argc, argv)) {
		fputs(usage, stderr);
		return 2;
	}
	setlinebuf(stdout);
	alarm(LIFE_SECONDS);
	sem_init(&cpus, 0, AT_WORK);
	/* Soft iWARP misses a message that comes before its accept has returned. */
	if (!client)
		setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	if (crowd)
		return try_a_crowd(new_peer());
	return (foreign ? try_another_server : try_the_module)(new_peer());
}
