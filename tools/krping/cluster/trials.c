// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Running one command between many pairs at once. Each server is started, then its clients, and
 * then it is stopped. Trial N's client is job 2N, and the server that it is the first of 2N + 1.
 */
#include <math.h>

#include "krping.h"
#include "tools/krping/cluster/findings.h"
#include "tools/krping/cluster/trials.h"
#include "tools/krping/format/output.h"
#include "tools/krping/host/progress.h"

#define CHECK_PERIOD	0.1

enum job_stage {
	JOB_UNBORN,
	JOB_STARTING,
	JOB_RUNNING,
	JOB_STOPPING,
	JOB_DONE,
};

struct job {
	enum job_stage stage;
	double since;
	u32 server;		/* of a client: that job */
	u32 clients, left;	/* of a server, and how many of them have yet to end */
	unsigned int port;
	double sum;		/* of a client's scores */
	u32 scores;
	bool told_failure, stuck;
};

struct step {
	struct cluster *cluster;
	struct rail *rail;
	const struct command *command;
	enum trials_mode mode;
	struct trial *trials;
	struct job *jobs;
	u32 nr_jobs, open, refused;
};

static u32 host_of(const struct step *step, u32 job)
{
	const struct route *route = &step->trials[job / 2].route;

	return job % 2 ? route->server : route->client;
}

static void set_stage(struct step *step, u32 job, enum job_stage stage)
{
	step->open -= stage == JOB_DONE;
	step->jobs[job].stage = stage;
	step->jobs[job].since = step->cluster->fleet.clock;
}

static void order(struct step *step, u32 job, const char *word, const char *text,
		  enum job_stage stage)
{
	fleet_send(&step->cluster->fleet, host_of(step, job), word, job, text);
	set_stage(step, job, stage);
}

/*
 * For as many of the trials from @first on as have its server and fit in allow=. Returns how
 * many those are.
 */
static u32 start_server(struct step *step, u32 first, unsigned int port)
{
	__autofree char *allow = text_new("%s", ""), *text = NULL;
	u32 host = step->trials[first].route.server, job = 2 * first + 1, at;
	struct job *server = &step->jobs[job];

	for (at = first; at < step->nr_jobs / 2 && step->trials[at].route.server == host; at++) {
		const char *address = step->rail->ends[step->trials[at].route.client].address;

		if (strlen(allow) + strlen("+") + strlen(address) >= KRPING_NETWORKS_LEN)
			break;
		text_add(&allow, "+", "%s", address);
		step->jobs[2 * at].server = job;
	}
	server->clients = at - first;
	server->left = server->clients;
	server->port = port;
	step->open += 1 + server->clients;
	text = text_new("server,addr=%s,port=%u,allow=%s,clients=%u,wait=%.0fs%s%s",
			step->rail->ends[host].address, port, allow, server->clients,
			2 * step->cluster->fleet.timeout,
			step->mode == TRIALS_BARRIER ? ",barrier" : "", step->command->server);
	order(step, job, "serve", text, JOB_STARTING);
	return server->clients;
}

static void start_client(struct step *step, u32 job)
{
	const struct route *route = &step->trials[job / 2].route;
	__autofree char *text = text_new("client,addr=%s,port=%u,src=%s,%s",
					 step->rail->ends[route->server].address,
					 step->jobs[step->jobs[job].server].port,
					 step->rail->ends[route->client].address,
					 step->command->text);

	order(step, job, "run", text, JOB_RUNNING);
}

static void end_client(struct step *step, u32 job)
{
	u32 server = step->jobs[job].server;

	set_stage(step, job, JOB_DONE);
	if (!--step->jobs[server].left && step->jobs[server].stage == JOB_RUNNING)
		order(step, server, "stop", "", JOB_STOPPING);
}

static void print_record(const struct step *step, u32 job, struct json_object *record)
{
	const struct route *route = &step->trials[job / 2].route;
	const struct cluster *cluster = step->cluster;

	if (!cluster->prints_records)
		return;
	set_string(record, "host", name_of(cluster, route->client));
	set_string(record, "peer_host", name_of(cluster, route->server));
	if (cluster->nr_rails > 1) {
		/* The module names only the device, which the ports of one card share. */
		set_string(record, "device", step->rail->ends[route->client].name);
		set_string(record, "peer_device", step->rail->ends[route->server].name);
	}
	if (step->mode == TRIALS_RETEST)
		json_object_object_add(record, "retest", json_object_new_boolean(true));
	progress_hide();
	output_json(stdout, record);
	output_flush();
}

static double score_of(const struct command *command, struct json_object *record)
{
	switch (command->measure) {
	case MEASURE_BYTES:
		return log(number_of(record, "bytes_per_s") ?: 1);
	case MEASURE_RATE:
		return log(number_of(record, "msgs_per_s") ?: 1);
	case MEASURE_LATENCY:
		return -log(number_of(record, "lat_ns/p50"));
	default:
		return NAN;
	}
}

static void take_record(struct step *step, u32 number, struct json_object *record)
{
	enum krping_verdict verdict = verdict_of(record);
	double score = score_of(step->command, record);
	struct job *job = &step->jobs[number];

	if (verdict == KRPING_PASS && isfinite(score)) {
		job->sum += score;
		job->scores++;
	}
	job->told_failure |= verdict == KRPING_FAIL || verdict == KRPING_SKIP;
	print_record(step, number, record);
}

/* For a failure that the module has no record of. */
static void print_failure(struct step *step, u32 job, const char *error, const char *reason)
{
	struct json_object *record = record_new();
	const struct end *end = &step->rail->ends[host_of(step, job)];

	set_string(record, "role", "client");
	set_string(record, "test", step->command->test);
	set_string(record, "verdict", strcmp(error, "EOPNOTSUPP") ? "fail" : "skip");
	set_string(record, "errno", error);
	set_string(record, "reason", reason);
	set_string(record, "device", string_of(end->facts, "device"));
	set_string(record, "options", step->command->text);
	print_record(step, job, record);
	json_object_put(record);
}

static void fail_client(struct step *step, u32 job, const char *error, const char *reason)
{
	static const char * const unreachable[] = {
		"ECONNREFUSED", "EHOSTUNREACH", "ENETUNREACH", "ENETDOWN", "ETIMEDOUT", NULL
	};
	__autofree char *why = text_new("%.15s: %s", error, reason);
	struct strtab *failures = &step->cluster->failures;
	struct trial *trial = &step->trials[job / 2];

	if (!step->jobs[job].told_failure)
		print_failure(step, job, error, reason);
	/* When the table is full, a retest must still be able to name its errno. */
	if (failures->count > U16_MAX / 2 && step->mode != TRIALS_RETEST)
		why[strcspn(why, ":")] = '\0';
	trial->why = failures->count < U16_MAX ? strtab_add(failures, why) : 0;
	trial->valid = true;
	trial->score = -INFINITY;
	trial->unreachable = among(error, unreachable);
}

/* If all clients refuse it, and they are several, the command is wrong and no host. */
static void note_refusal(struct step *step, u32 job, const char *reason)
{
	struct cluster *cluster = step->cluster;
	const struct node *client = &cluster->fleet.nodes[host_of(step, job)];

	if (++step->refused < step->nr_jobs / 2)
		return;
	if (step->refused > 1 || (cluster->refuser && cluster->refuser != client))
		cluster->refusal = text_plain(reason);
	cluster->refuser = client;
}

static void take_client_end(struct step *step, u32 number, struct json_object *outcome)
{
	const char *error = string_of(outcome, "errno"), *reason = string_of(outcome, "reason");
	struct trial *trial = &step->trials[number / 2];
	const struct job *job = &step->jobs[number];

	if (job->stuck) {
		fail_client(step, number, "ETIMEDOUT", "the test made no progress and was stopped");
	} else if (*error) {
		fail_client(step, number, error, reason);
	} else {
		trial->valid = true;
		trial->score = job->scores ? job->sum / job->scores : NAN;
	}
	if (json_object_get_boolean(member(outcome, "refused")))
		note_refusal(step, number, reason);
	end_client(step, number);
}

/* Starts the clients of the server @job, or if it has ended, gives them its @outcome. */
static void release_clients(struct step *step, u32 job, struct json_object *outcome)
{
	for (u32 client = job - 1; client < job - 1 + 2 * step->jobs[job].clients; client += 2) {
		__autofree char *reason = NULL;

		if (step->jobs[client].stage != JOB_UNBORN)
			continue;
		if (step->jobs[job].stage == JOB_RUNNING) {
			start_client(step, client);
			continue;
		}
		if (outcome) {
			reason = text_new("the server did not start: %s",
					  string_of(outcome, "reason"));
			fail_client(step, client, string_of(outcome, "errno"), reason);
		}
		end_client(step, client);
	}
}

static void take(void *context, u32 host, const struct message *message)
{
	struct step *step = context;
	u32 job = message->number;
	struct json_object *object;

	if (message->number >= step->nr_jobs || host != host_of(step, job) ||
	    step->jobs[job].stage == JOB_UNBORN || step->jobs[job].stage == JOB_DONE)
		return;
	if (message_is(message, "listening") && step->jobs[job].stage == JOB_STARTING) {
		set_stage(step, job, JOB_RUNNING);
		release_clients(step, job, NULL);
		if (!step->jobs[job].left)
			order(step, job, "stop", "", JOB_STOPPING);
		return;
	}
	object = json_tokener_parse(message->text);
	if (!json_object_is_type(object, json_type_object)) {
		fleet_lose(&step->cluster->fleet, host, "died", "its answer is garbled");
	} else if (message_is(message, "record")) {
		take_record(step, job, object);
	} else if (job % 2) {
		set_stage(step, job, JOB_DONE);
		release_clients(step, job, object);
	} else {
		take_client_end(step, job, object);
	}
	json_object_put(object);
}

static bool is_gone(const struct step *step, u32 job)
{
	return step->cluster->fleet.nodes[host_of(step, job)].stage == GONE;
}

static void check_client(struct step *step, u32 number)
{
	const struct fleet *fleet = &step->cluster->fleet;
	struct job *job = &step->jobs[number];
	double active = max(fleet->nodes[host_of(step, number)].active,
			    fleet->nodes[host_of(step, job->server)].active);

	job->stuck = fleet->clock - max(active, job->since) > fleet->timeout + step->command->quiet;
	if (job->stuck || is_gone(step, job->server))
		order(step, number, "stop", "", JOB_STOPPING);
}

/* No wait is without end, and a lost host's jobs are over. */
static void check_job(struct step *step, u32 number)
{
	struct fleet *fleet = &step->cluster->fleet;
	struct job *job = &step->jobs[number];

	if (job->stage == JOB_DONE || (number % 2 && job->stage == JOB_UNBORN))
		return;
	if ((job->stage == JOB_STARTING || job->stage == JOB_STOPPING) &&
	    fleet->clock - job->since > fleet->timeout)
		fleet_lose(fleet, host_of(step, number), "hung",
			   job->stage == JOB_STARTING ? "a server is stuck in starting" :
							"a test is stuck, and cannot be stopped");
	if (is_gone(step, number) && number % 2) {
		set_stage(step, number, JOB_DONE);
		release_clients(step, number, NULL);
	} else if (is_gone(step, number)) {
		end_client(step, number);
	} else if (!(number % 2) && job->stage == JOB_RUNNING) {
		check_client(step, number);
	}
}

/* These patterns ask how a shared link bears the load, which a retest alone cannot say. */
static bool tests_load(const struct cluster *cluster)
{
	return cluster->pattern.kind == PATTERN_BISECTION ||
	       cluster->pattern.kind == PATTERN_INCAST;
}

/* A failure is remembered even if a retest passes, unless it is only a limit on speed. */
static void settle(struct step *step, u32 at)
{
	const struct cluster *cluster = step->cluster;
	struct trial *trial = &step->trials[at];
	struct cell *cell = cell_of(cluster, step->rail, step->command, trial->route);
	const char *why = cluster->failures.texts[trial->why];
	bool wrong_data = starts_with(why, WRONG_DATA_ERRNO);

	if ((is_gone(step, 2 * at) || is_gone(step, 2 * at + 1)) && !wrong_data)
		trial->valid = false;
	if (!trial->valid || trial->score != -INFINITY ||
	    (starts_with(why, "ERANGE") && !tests_load(cluster)))
		return;
	if (!cell->wrong_data)
		cell->why = trial->why;
	cell->failed = true;
	cell->wrong_data |= wrong_data;
}

/* Trials that share a server are next to each other. The caller has set only their routes. */
void trials_run(struct cluster *cluster, struct rail *rail, const struct command *command,
		struct trial *trials, u32 count, enum trials_mode mode)
{
	struct step step = {
		cluster, rail, command, mode, trials,
		must(calloc(2 * count + 1, sizeof(struct job))), 2 * count,
	};
	struct fleet *fleet = &cluster->fleet;
	unsigned int port = 0;
	double checked = 0;
	u32 at;

	for (at = 0; at < count; at++)
		trials[at] = (struct trial){ trials[at].route };
	for (at = 0; at < count && !cluster_stopped(cluster); at += start_server(&step, at, port))
		port = at && trials[at].route.server == trials[at - 1].route.server ? port + 1 :
										      cluster->port;
	while (step.open && !cluster_stopped(cluster)) {
		progress_say(cluster->progress);
		fleet_listen(fleet, take, &step);
		if (fleet->clock - checked < CHECK_PERIOD)
			continue;
		checked = fleet->clock;
		for (at = 0; at < step.nr_jobs; at++)
			check_job(&step, at);
	}
	for (at = 0; at < count; at++)
		settle(&step, at);
	free(step.jobs);
}
