// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* krping check: every step on every device. */
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/utsname.h>

#include "lib/address.h"
#include "lib/errname.h"
#include "tools/krping/cmd/check.h"
#include "tools/krping/cmd/plan.h"
#include "tools/krping/cmd/resolve.h"
#include "tools/krping/format/ci.h"
#include "tools/krping/format/summary.h"
#include "tools/krping/host/command.h"
#include "tools/krping/host/devices.h"
#include "tools/krping/host/mw_peer.h"
#include "tools/krping/records/settings.h"
#include "tools/krping/util/child.h"

const char help_check[] =
	"Usage: krping check [OPTION...] [DEVICE...]\n"
	"\n"
	"Test every RDMA device, or those named, as root, and sum up.\n"
	"\n"
	"  --peer HOST     run against \"krping run server,clients=0\" there\n"
	"  --port N        the port of that server\n"
	"  --only PREFIX   only the cases whose names start so; may be repeated\n"
	"  --expect FILE   these failures are known; may be repeated. A line is\n"
	"                  [DEVICE] CASE [ERRNO,...] [# REASON]\n"
	"  --tap, --junit  print an entry for each case\n"
	"  --json, --csv   print the records\n"
	"\n"
	"Examples:\n"
	"  krping check\n"
	"  krping check rxe0 --only speed --only verbs.error\n"
	"  krping check --peer 192.0.2.1\n"
	"  krping check --junit --expect known.txt >report.xml\n"
	"\n"
	"Exit status: 0 pass, 1 fail, 2 bad usage, 4 nothing could run.\n";

static const char no_device[] =
	"there is no RDMA device. With no card, make a soft one on an interface that has an address:\n"
	"  rdma link add rxe0 type rxe netdev eth0    # RoCE\n"
	"  rdma link add siw0 type siw netdev eth0    # iWARP";

struct check {
	const struct host *host;
	const struct args *args;
	char *peer;			/* numeric */
	unsigned int peer_port;		/* or 0 */
	struct report report;
	struct output out;

	const struct port *port;
	char *blocker;			/* why the port's further steps cannot run */
	int blocker_errno;		/* its errno, until a case has failed for it */
	unsigned int ran, unreached;	/* its steps, and the last ones that found no server */

	const struct step *step;
	const char *only;		/* the --only that it runs for, or NULL */
	char *repeat;			/* the step as a shell command, less its case */
	bool has_failure;		/* a record has the step's failure */
};

/* The start of the names of the cases that are wanted of @step, or NULL if none is. */
static const char *wanted(const char *only, const struct step *step)
{
	if (!only || starts_with(step->name, only))
		return step->name;
	if (!step_is_suite(step) || !strchr(only, '.'))
		return NULL;
	return starts_with(only, step->name) ? only : NULL;
}

/* A suite's case in the module's terms: without the test before it. */
static const char *case_of(const char *name)
{
	return strchr(name, '.') ? strchr(name, '.') + 1 : "";
}

static void add(struct check *c, struct json_object *record)
{
	__autofree char *name = NULL;
	bool of_suite = member(record, "case");
	struct entry *entry;
	const char *asked;

	name = text_new("%s", of_suite ? string_of(record, "test") : c->step->name);
	text_add(&name, ".", "%s", string_of(record, "case"));
	if (!of_suite)
		set_string(record, "step", name);
	asked = of_suite ? name : wanted(c->only, c->step);
	entry = report_add(&c->report, c->port->name, name, record);
	entry->step = c->step;
	entry->repeat = text_new("%s", c->repeat ?: "");
	if (c->step->kind == STEP_WINDOWS)
		text_add(&entry->repeat, " ", "--only %s", asked);
	else if (c->step->kind == STEP_SUITE && *case_of(asked))
		text_add(&entry->repeat, ",", "case=%s", case_of(asked));
	if (c->args->format == FORMAT_JSON || c->args->format == FORMAT_CSV)
		output_record(&c->out, record);
}

/* Stand in for a record that the module has not written, so that no step goes unmentioned. */
static void stand_in(struct check *c, enum krping_verdict verdict, int error, const char *reason)
{
	struct json_object *record = must(json_object_new_object());
	struct json_object *items = items_parse(c->step->options);
	struct utsname host;

	uname(&host);
	json_object_object_add(record, "schema", json_object_new_int(KRPING_SCHEMA));
	set_string(record, "role", "client");
	set_string(record, "test", member(items, "test") ? string_of(items, "test") : "ping");
	set_string(record, "verdict", krping_verdict_names[verdict]);
	set_string(record, "errno", krping_verdict_errname(-error));
	set_string(record, "reason", reason);
	set_string(record, "device", c->port->device);
	set_string(record, "kernel", host.release);
	set_string(record, "options", c->step->options);
	add(c, record);
	json_object_put(items);
	json_object_put(record);
}

static void skip(struct check *c, const char *reason)
{
	stand_in(c, KRPING_SKIP, EOPNOTSUPP, reason);
}

static void take(void *context, struct json_object *record)
{
	struct check *c = context;

	add(c, record);
	c->has_failure |= verdict_of(record) != KRPING_PASS && verdict_of(record) != KRPING_SKIP;
}

/* Twenty more time-outs would tell nothing new. */
static void note_reachability(struct check *c, int error)
{
	bool unreached = error == ECONNREFUSED || error == ETIMEDOUT || error == EHOSTUNREACH ||
			 error == ENETUNREACH || error == ENODEV || error == EADDRNOTAVAIL;

	c->ran++;
	c->unreached = unreached ? c->unreached + 1 : 0;
	if (c->blocker || c->unreached < min(c->ran, 2U))
		return;
	c->blocker = text_new("not run, since %s could not connect or went silent%s",
			      c->step->name,
			       c->peer ? "; the peer needs \"server,clients=0\"" : "");
	/* That one failure may be known, but all that it keeps from running is not. */
	if (c->report.entries[c->report.count - 1].status == KNOWN)
		c->blocker_errno = ENETUNREACH;
}

static void judge(struct check *c, const struct outcome *outcome)
{
	enum krping_verdict verdict = krping_verdict(-outcome->err);

	if (outcome->refused && (c->only || outcome->err != EINVAL))
		errx(EXIT_USAGE, "%s", outcome->why);
	if (verdict == KRPING_STOPPED)
		c->report.cut_short = true;
	else if (outcome->dropped || (!outcome->records && !outcome->err))
		stand_in(c, KRPING_FAIL, EIO, "records were dropped before they could be read");
	else if (!outcome->records || (verdict == KRPING_FAIL && !c->has_failure))
		stand_in(c, verdict, outcome->err, outcome->why);
	note_reachability(c, outcome->err);
}

static char *repeat_command(const struct check *c, const char *command, u64 seed)
{
	bool windows = c->step->kind == STEP_WINDOWS;
	__autofree char *seeded = text_new("%s,seed=%llu", command, seed);
	__autofree char *word = text_for_shell(windows ? c->port->name : seeded);
	__autofree char *program = text_for_shell(program_invocation_name);

	return text_new("%s %s %s", program, windows ? "check" : "run", word);
}

/* Takes over @command, which so far says where to connect. */
static void run_command(struct check *c, char *command)
{
	const char *prefix = case_of(wanted(c->only, c->step));
	__autofree char *label = text_new("%s %s", c->port->name, c->step->name), *full = NULL;
	struct outcome outcome;
	struct plan plan;
	u32 seed;

	if (getentropy(&seed, sizeof(seed)))
		err(EXIT_USAGE, "cannot draw a random number");
	text_add(&command, ",", "dev=%s,%s", c->port->device, c->step->options);
	full = text_new("%s,seed=%u", command, seed);
	if (step_is_suite(c->step) && *prefix)
		text_add(&full, ",", "case=%s", prefix);
	plan_make(&plan, full);
	c->repeat = repeat_command(c, command, seed);
	c->has_failure = false;
	outcome = host_send(c->host, plan.text, &(struct sink){ take, c, label });
	judge(c, &outcome);
	free(c->repeat);
	c->repeat = NULL;
	plan_free(&plan);
	free(command);
}

/* The device that owns a window enforces its key, so the peer runs here even with --peer. */
static void run_windows(struct check *c, const char *address)
{
	struct mw_peer mw_peer;
	__autofree char *why = host_start_mw_peer(c->host, &mw_peer, address);

	if (why)
		return skip(c, why);
	run_command(c, text_new("client,addr=%s,port=%u", address, mw_peer.port));
	mw_peer_stop(&mw_peer);
}

static int peer_family(const struct check *c)
{
	return !c->peer ? AF_UNSPEC : strchr(c->peer, ':') ? AF_INET6 : AF_INET;
}

static char *to_peer(const struct check *c)
{
	char *command = text_new("client,addr=%s", c->peer);

	if (c->peer_port)
		text_add(&command, ",", "port=%u", c->peer_port);
	if (!port_leads_to(c->port, c->peer))
		text_add(&command, ",", "src=%s", port_address(c->port, peer_family(c)));
	return command;
}

static void run_step(struct check *c)
{
	enum step_kind kind = c->step->kind;
	const char *address = port_address(c->port, kind == STEP_IPV6 ? AF_INET6 : AF_UNSPEC);
	int error = c->blocker_errno;

	c->blocker_errno = 0;
	if (error)
		stand_in(c, KRPING_FAIL, error, c->blocker);
	else if (c->blocker)
		skip(c, c->blocker);
	else if (kind == STEP_WINDOWS)
		run_windows(c, address);
	else if (c->peer && kind != STEP_IPV6)
		run_command(c, to_peer(c));
	else if (address)
		run_command(c, text_new("loopback,addr=%s", address));
	else
		skip(c, "its interface has no IPv6 address");
}

/* A suite runs once for each --only that picks from it. */
static void run_wanted(struct check *c)
{
	const struct values *only = &c->args->only;

	for (size_t i = 0; i < (only->count ?: 1) && !c->report.cut_short; i++) {
		c->only = only->count ? only->all[i] : NULL;
		if (stop_signal())
			c->report.cut_short = true;
		else if (wanted(c->only, c->step))
			run_step(c);
	}
}

static void check_port(struct check *c, const struct port *port)
{
	const char *address = port_address(port, peer_family(c));

	c->port = port;
	c->ran = 0;
	c->unreached = 0;
	c->blocker = NULL;
	c->blocker_errno = 0;
	if (!port->active) {
		c->blocker = text_new("its port is not active; see \"rdma link\"");
		/* Unless it was asked for, it is taken to be unplugged on purpose. */
		c->blocker_errno = c->args->nr_words || c->peer ? ENETDOWN : 0;
	} else if (!address) {
		c->blocker = text_new("its interface has no IP address%s; see \"ip address\"",
				      c->peer ? " in the peer's family" : "");
		c->blocker_errno = EADDRNOTAVAIL;
	} else {
		host_need_module(c->host);
	}
	if (!c->args->format && !c->blocker) {
		print_line("Checking %s at %s%s%s", port->name, address,
			   c->peer ? " against " : "", c->peer ?: "");
		fflush(stdout);
	}
	for (c->step = steps; c->step->name; c->step++)
		run_wanted(c);
	free(c->blocker);
}

static bool is_called(const struct port *port, const char *name)
{
	return !strcmp(name, port->name) || !strcmp(name, port->device);
}

static void check_name(const char *name, const struct ports *ports)
{
	__autofree char *all = NULL;

	for (size_t i = 0; i < ports->count; i++) {
		if (is_called(&ports->all[i], name))
			return;
		text_add(&all, ", ", "%s", ports->all[i].name);
	}
	errx(EXIT_USAGE, "there is no RDMA device \"%s\"; this host has %s", name, all);
}

/* With a peer and no names, only the device that the route leads to can be meant. */
static void check_ports(struct check *c, const struct ports *ports)
{
	const struct port *port;

	for (port = ports->all; port < ports->all + ports->count; port++) {
		bool chosen = !c->args->nr_words && (!c->peer || port_leads_to(port, c->peer));

		for (int word = 0; word < c->args->nr_words; word++)
			chosen |= is_called(port, c->args->words[word]);
		if (chosen)
			check_port(c, port);
	}
	if (!c->report.count && !c->report.cut_short)
		errx(EXIT_USAGE, "no RDMA device leads to %s; %s", c->peer,
		     "compare \"ip route get\" with \"rdma link\"");
}

static void check_only(const char *only)
{
	const struct step *step = steps;

	while (step->name && !wanted(only, step))
		step++;
	if (!step->name || strpbrk(only, ",\n"))
		errx(EXIT_USAGE, "no case's name starts with \"%s\"; %s", only,
		     "they start with ping, data, speed, mw.fastreg, mw.type or verbs");
}

static void check_options(const struct args *args)
{
	if (args->port && !args->peer)
		errx(EXIT_USAGE, "--port is the peer's, and needs --peer");
	if (args->peer && (!*args->peer || strpbrk(args->peer, ", \t\n#")))
		errx(EXIT_USAGE, "--peer takes one host name or address");
	for (size_t i = 0; i < args->only.count; i++)
		check_only(args->only.all[i]);
}

static char *check_command(const struct check *c)
{
	char *command = text_for_shell(program_invocation_name);
	__autofree char *peer = text_for_shell(c->peer ?: "");

	text_add(&command, " ", "check");
	if (c->peer)
		text_add(&command, " ", "--peer %s", peer);
	if (c->peer_port)
		text_add(&command, " ", "--port %u", c->peer_port);
	return command;
}

static int conclude(struct check *c)
{
	const struct report *report = &c->report;

	if (c->args->format == FORMAT_TAP || c->args->format == FORMAT_JUNIT) {
		ci_print(c->args->format, report);
	} else if (c->args->format) {
		output_end(&c->out);
	} else if (report->count) {
		fputs(report_ran(report) ? "\n" : "", stdout);
		print_summary(report);
	}
	output_flush();
	expect_warn_stale(&report->expected, !c->args->only.count && !report->cut_short);
	return report_status(report);
}

/* --peer may have brackets and a port, as addr= may. */
static void find_peer(struct check *c)
{
	__autofree char *copy = must(strdup(c->args->peer ?: ""));
	char *host = copy;
	const char *port = krping_split_port(&host);

	c->peer_port = port ? parse_port(port) : c->args->port;
	if (c->args->port && c->peer_port != c->args->port)
		errx(EXIT_USAGE, "--peer and --port name different ports");
	if (c->args->peer)
		c->peer = resolve_host(host, AF_UNSPEC);
}

int check_main(const struct args *args)
{
	struct check c = { .host = &local_host, .args = args, .out.format = args->format };
	struct ports ports;
	int status, word;

	check_options(args);
	expect_read(&c.report.expected, args->expect.all, args->expect.count);
	ports = host_list_ports(c.host);
	if (ports.count) {
		for (word = 0; word < args->nr_words; word++)
			check_name(args->words[word], &ports);
		find_peer(&c);
		c.report.command = check_command(&c);
		signals_catch();
		check_ports(&c, &ports);
	} else if (args->nr_words) {
		errx(EXIT_USAGE, "%s", no_device);
	} else {
		warnx("%s", no_device);
	}
	status = conclude(&c);
	report_free(&c.report);
	ports_free(&ports);
	free(c.peer);
	return status;
}
