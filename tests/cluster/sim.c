// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Linked with --wrap for each of these, this makes "krping agent" a simulated host. All else is
 * the real agent. No address is ever used: the last three bytes of one are its rail and its host.
 *
 * In the directory where it runs, facts/$SIM_HOST describes the host, and each line of "faults" is
 * "KIND FIRST LAST FIRST LAST RAIL VALUE", for the tests from the first range of hosts to the
 * second on that rail, or on any for -1. Its commands are added to "sent" if that exists, and a
 * server has a file in listening/ until it is stopped.
 */
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "lib/address.h"
#include "lib/errname.h"
#include "tools/krping/cluster/job.h"
#include "tools/krping/host/command.h"
#include "tools/krping/util/child.h"
#include "tools/krping/util/strtab.h"

#define BYTES_PER_S	12e9
#define LATENCY_NS	1500

/* What else the module tells, so that the controller has as much to read and write. */
#define OTHER_FIELDS \
	"\"role\":\"client\",\"driver\":\"sim\",\"transport\":\"roce\"," \
	"\"time\":1700000000,\"run\":1,\"firmware\":\"1.0\",\"kernel\":\"6.12.0\"," \
	"\"link_bits_per_s\":100000000000,\"mtu\":4096,\"iters\":91552,\"bytes\":5999951872," \
	"\"elapsed_ns\":500000000,\"off_cpu_ns\":4206,\"stall_ns\":38668," \
	"\"waits\":{\"polled\":2861,\"event\":0},\"counters\":{},\"cpu\":{" \
	"\"client\":{\"threads_ns\":499512555,\"host_ns\":504000000,\"cpus\":64}," \
	"\"server\":{\"threads_ns\":30997,\"host_ns\":4000000,\"cpus\":64}}"

struct place {
	int rail, host;
};

static struct fault {
	char kind[16], value[32];
	int from[2], to[2], rail;
	unsigned int met;
} faults[64];

static size_t nr_faults;
static int log_fd;
static u64 draws;

void __wrap_host_need_module(const struct host *host)
{
	FILE *file = must(fopen("faults", "re"));
	struct fault *f = faults;

	if (getenv("SIM_NO_MODULE"))
		errx(EXIT_USAGE, "cannot load rdma_krping");
	while (f < faults + ARRAY_SIZE(faults) &&
	       fscanf(file, "%15s %d %d %d %d %d %31s", f->kind, &f->from[0], &f->from[1],
		      &f->to[0], &f->to[1], &f->rail, f->value) == 7)
		f++;
	nr_faults = f - faults;
	fclose(file);
	log_fd = open("sent", O_WRONLY | O_APPEND | O_CLOEXEC);
}

struct json_object *__wrap_host_describe(const struct host *host)
{
	__autofree char *path = text_new("facts/%s", getenv("SIM_HOST"));

	return must(json_object_from_file(path));
}

struct counters __wrap_host_read_counters(const struct host *host)
{
	return (struct counters){};
}

static struct place place_of(const char *address)
{
	struct krping_ip ip;
	const u8 *end;

	if (!krping_ip_parse(&ip, address, strlen(address)))
		errx(EXIT_USAGE, "no address: %s", address);
	end = ip.bytes + ip.len;
	return (struct place){ end[-3], end[-2] << 8 | end[-1] };
}

static struct fault *fault(const char *kind, struct place from, struct place to)
{
	for (struct fault *f = faults; f < faults + nr_faults; f++)
		if (from.host >= f->from[0] && from.host <= f->from[1] && to.host >= f->to[0] &&
		    to.host <= f->to[1] && (f->rail < 0 || f->rail == from.rail) &&
		    !strcmp(f->kind, kind))
			return f;
	return NULL;
}

static double value_of(const struct fault *f, double otherwise)
{
	return f ? strtod(f->value, NULL) : otherwise;
}

/* The fault, the first time that this host meets it. */
static struct fault *once(struct fault *f)
{
	return f && !f->met++ ? f : NULL;
}

/* The same in every run with this SIM_SEED. */
static double uniform(struct place from)
{
	const u64 key[] = { from.host, draws++ };
	u64 seed = strtoull(getenv("SIM_SEED") ?: "0", NULL, 10);

	return ((hash_bytes(seed << 32, key, sizeof(key)) >> 11) + 0.5) / (1ULL << 53);
}

/* How many times worse than usual: log-normal noise, and now and then a far worse run. */
static double disturbance(struct place from, struct place to)
{
	double normal = sqrt(-2 * log(uniform(from))) * cos(2 * M_PI * uniform(from));
	double spike = uniform(from) < value_of(fault("spikes", from, to), 0) ? 5 : 1;

	return exp(normal * value_of(fault("noise", from, to), 0.02)) * spike;
}

static void misbehave(struct place from, struct place to)
{
	struct fault *death = fault("die", from, to), *freeze = fault("freeze", from, to);

	if (death && ++death->met >= value_of(death, 0))
		raise(SIGKILL);
	if (freeze && ++freeze->met >= value_of(freeze, 0))
		raise(SIGSTOP);
	if (fault("wedge", from, to))
		for (;;)
			pause();
	while (fault("stall", from, to) && !stop_signal())
		usleep(10000);
}

static int error_of(struct place from, struct place to)
{
	struct fault *f = fault("fail", from, to) ?: once(fault("fail_once", from, to));

	if (stop_signal())
		return -EINTR;
	if (from.rail != to.rail)
		return -EHOSTUNREACH;
	return f ? krping_errno(f->value) : 0;
}

static char *figures(const struct krping_opts *opts, struct place from, struct place to)
{
	bool turned = starts_with(opts->test, "read") != opts->reverse;
	double worse = disturbance(from, to), late = value_of(fault("late", from, to), 1), rate;

	if (strstr(opts->test, "_lat"))
		return text_new("\"lat_ns\":{\"p50\":%.0f,\"p99\":%.0f}", LATENCY_NS * worse * late,
				2 * LATENCY_NS * worse * late);
	worse *= value_of(turned ? fault("slow", to, from) : fault("slow", from, to), 1);
	if (strstr(opts->test, "_bw"))
		worse *= value_of(once(fault("dip", from, to)), 1);
	rate = BYTES_PER_S / worse;
	return text_new("\"bytes_per_s\":%.0f,\"msgs_per_s\":%.0f", rate, rate / SZ_64K);
}

static struct outcome run_client(const struct krping_opts *opts, const char *command,
				 const struct sink *sink)
{
	__autofree char *result = NULL, *text = NULL, *device = NULL;
	struct place from = place_of(opts->src), to = place_of(opts->addr);
	struct outcome outcome = { .why = "it went wrong" };
	struct json_object *record;

	if (fault("refuse", from, to))
		return (struct outcome){ EINVAL, "the test takes no such option", true };
	misbehave(from, to);
	outcome.err = -error_of(from, to);
	result = outcome.err ? text_new("\"errno\":\"%s\",\"reason\":\"%s\"",
					krping_verdict_errname(-outcome.err), outcome.why) :
			       figures(opts, from, to);
	text = text_new("{\"schema\":1,\"seq\":%llu,\"test\":\"%s\",\"verdict\":\"%s\",%s,%s}",
			++draws, *opts->test ? opts->test : "ping", outcome.err ? "fail" : "pass",
			OTHER_FIELDS, result);
	device = text_new("sim%d", from.rail);
	record = must(json_tokener_parse(text));
	json_object_object_add(record, "size", json_object_new_int(opts->size.v[0]));
	set_string(record, "device", device);
	set_string(record, "local", opts->src);
	set_string(record, "peer", opts->addr);
	set_string(record, "options", command);
	sink->take(sink->context, record);
	json_object_put(record);
	return outcome;
}

static char *listener_path(const char *name)
{
	return text_new("listening/%s", name);
}

struct outcome __wrap_host_send(const struct host *host, const char *text, const struct sink *sink)
{
	__autofree char *command = must(strndup(text, strcspn(text, "\n")));
	__autofree char *line = must(strdup(command)), *path = NULL;
	struct outcome outcome = { .err = EINVAL, .refused = true };
	struct seq_buf why = krping_text(outcome.why, sizeof(outcome.why));
	struct krping_opts opts;

	if (log_fd >= 0)
		dprintf(log_fd, "%s %s\n", getenv("SIM_HOST"), command);
	if (krping_opts_parse(&opts, line, &why))
		return outcome;
	if (opts.verb == KRPING_CLIENT)
		return run_client(&opts, command, sink);
	if (fault("busy", place_of(opts.addr), place_of(opts.addr)))
		return (struct outcome){ EADDRINUSE, "cannot listen" };
	path = listener_path(opts.name);
	close(creat(path, 0600));
	return (struct outcome){};
}

void __wrap_host_stop(const struct host *host, const char *name)
{
	__autofree char *path = listener_path(name);

	unlink(path);
}

typeof(job_start) __real_job_start;

/* A process for each job would take most of the time, so only SIM_FORK has them. */
pid_t __wrap_job_start(const struct host *host, const struct message *order, int fd)
{
	if (getenv("SIM_FORK"))
		return __real_job_start(host, order, fd);
	if (message_is(order, "run")) {
		job_run(host, order, STDOUT_FILENO);
	} else {
		message_send(STDOUT_FILENO, "listening", order->number, "");
		message_send(STDOUT_FILENO, "done", order->number, "{}");
	}
	return 0;
}
