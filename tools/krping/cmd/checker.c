// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Running the steps of "krping check" on one port, once. */
#include <sys/socket.h>
#include <sys/utsname.h>

#include "lib/errname.h"
#include "tools/krping/cmd/checker.h"
#include "tools/krping/cmd/plan.h"
#include "tools/krping/host/command.h"
#include "tools/krping/host/mw_peer.h"
#include "tools/krping/records/settings.h"
#include "tools/krping/util/child.h"

struct checker {
	struct check *check;
	struct report *report;
	const struct port *port;
	u64 seed;			/* of every step, so that --only changes no case's data */
	char *blocker;			/* why the port's further steps cannot run */
	int blocker_errno;		/* its errno, until a case has failed for it */
	unsigned int ran, unreached;	/* its steps, and the last ones that found no server */
	enum status last;		/* of the latest record */

	const struct step *step;
	const char *only;		/* the --only that it runs for, or NULL */
	const char *command;		/* while it runs: for the module, less its case */
	bool has_verdict;		/* a record has one */
	bool has_failure;		/* a record has the step's failure */
};

/* For a shell. A suite's ends in @name, and the explorer's in the program of @record. */
static char *repeat_command(const struct checker *c, const char *name, struct json_object *record)
{
	__autofree char *program = NULL, *word = NULL;
	char *command;

	/* Only "check" starts krping-mw-peer, or finds that a port is down. */
	if (!c->command || c->step->kind == STEP_WINDOWS)
		return report_command(c->report, c->port->name, c->seed, name);
	program = text_for_shell(program_invocation_name);
	command = text_new("%s", c->command);
	if (member(record, "program"))
		text_add(&command, ",", "program=%s", string_of(record, "program"));
	word = text_for_shell(command);
	free(command);
	command = text_new("%s run %s", program, word);
	if (c->step->kind == STEP_SUITE && *case_of(name))
		text_add(&command, ",", "case=%s", case_of(name));
	return command;
}

static void add(struct checker *c, struct json_object *record)
{
	__autofree char *name = NULL, *key = NULL;
	bool of_suite = member(record, "case");
	struct check *check = c->check;
	struct entry *entry;

	name = of_suite ? full_name(record) : text_new("%s", c->step->name);
	if (!of_suite)
		set_string(record, "step", name);
	if (c->step->rule)
		set_string(record, "rule", c->step->rule);
	entry = report_add(c->report, c->port->name, name, record);
	entry->step = c->step;
	entry->seed = c->seed;
	entry->repeat = repeat_command(c, of_suite ? name : step_picked(c->step, c->only), record);
	c->last = entry->status;
	/* A suite that cannot run has its own name, once for each --only. */
	key = text_new("%s %s %s", c->port->name, name, c->only ?: "");
	report_fold(c->report, key);
	if (check->args->fail_fast && c->last == FAILED) {
		c->report->failed_fast = true;
		c->report->cut_short = true;
	}
	if (check->bundle)
		bundle_record(check->bundle, record);
	if (check->out.format == FORMAT_JSON || check->out.format == FORMAT_CSV)
		output_record(&check->out, record);
}

/* Stand in for a record that the module has not written, so that no step goes unmentioned. */
static void stand_in(struct checker *c, enum krping_verdict verdict, int error, const char *reason)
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

static void skip(struct checker *c, const char *reason)
{
	stand_in(c, KRPING_SKIP, EOPNOTSUPP, reason);
}

static void take(void *context, struct json_object *record)
{
	struct checker *c = context;

	/* How many more cases end before the module has stopped is a matter of luck. */
	if (c->report->failed_fast || !record_has_verdict(record))
		return;
	add(c, record);
	c->has_verdict = true;
	c->has_failure |= verdict_of(record) != KRPING_PASS && verdict_of(record) != KRPING_SKIP;
}

/* Twenty more time-outs would tell nothing new. */
static void note_reachability(struct checker *c, int error)
{
	bool unreached = error == ECONNREFUSED || error == ETIMEDOUT || error == EHOSTUNREACH ||
			 error == ENETUNREACH || error == ENODEV || error == EADDRNOTAVAIL;

	c->ran++;
	c->unreached = unreached ? c->unreached + 1 : 0;
	if (c->blocker || c->unreached < min(c->ran, 2U))
		return;
	c->blocker = text_new("not run, since %s could not connect or went silent%s",
			      c->step->name,
			      c->check->peer ? "; the peer needs \"server,clients=0\"" : "");
	/* That one failure may be known, but all that it keeps from running is not. */
	if (c->last == KNOWN)
		c->blocker_errno = ENETUNREACH;
}

static void judge(struct checker *c, const struct outcome *outcome)
{
	enum krping_verdict verdict = krping_verdict(-outcome->err);

	if (c->report->failed_fast)
		return;
	if (outcome->refused && (c->only || outcome->err != EINVAL))
		errx(EXIT_USAGE, "%s", outcome->why);
	if (verdict == KRPING_STOPPED)
		c->report->cut_short = true;
	else if (outcome->dropped || (!c->has_verdict && !outcome->err))
		stand_in(c, KRPING_FAIL, EIO, "records were dropped before they could be read");
	else if (!c->has_verdict || (verdict == KRPING_FAIL && !c->has_failure))
		stand_in(c, verdict, outcome->err, outcome->why);
	note_reachability(c, outcome->err);
}

/* Takes over @command, which so far says where to connect. */
static void run_command(struct checker *c, char *command)
{
	const char *prefix = case_of(step_picked(c->step, c->only));
	__autofree char *label = text_new("%s %s", c->port->name, c->step->name), *full = NULL;
	struct sink sink = { take, c, label };
	struct outcome outcome;
	struct plan plan;

	text_add(&command, ",", "dev=%s,%s", c->port->device, c->step->options);
	if (c->step->kind != STEP_EXPLORE)
		text_add(&command, ",", "seed=%llu", c->seed);
	full = text_new("%s", command);
	if (step_is_suite(c->step) && *prefix)
		text_add(&full, ",", "case=%s", prefix);
	if (step_is_suite(c->step) && c->check->args->fail_fast)
		sink.enough = &c->report->failed_fast;
	plan_make(&plan, full);
	c->command = command;
	c->has_verdict = false;
	c->has_failure = false;
	outcome = host_send(c->check->host, plan.text, &sink);
	judge(c, &outcome);
	c->command = NULL;
	plan_free(&plan);
	free(command);
}

/* The device that owns a window enforces its key, so the peer runs here even with --peer. */
static void run_windows(struct checker *c, const char *address)
{
	struct mw_peer mw_peer;
	__autofree char *why = host_start_mw_peer(c->check->host, &mw_peer, address);

	if (why)
		return skip(c, why);
	run_command(c, text_new("client,addr=%s,port=%u", address, mw_peer.port));
	mw_peer_stop(&mw_peer);
}

static int peer_family(const struct checker *c)
{
	return !c->check->peer ? AF_UNSPEC : strchr(c->check->peer, ':') ? AF_INET6 : AF_INET;
}

static char *to_peer(const struct checker *c)
{
	char *command = text_new("client,addr=%s", c->check->peer);

	if (c->check->peer_port)
		text_add(&command, ",", "port=%u", c->check->peer_port);
	if (!port_leads_to(c->port, c->check->peer))
		text_add(&command, ",", "src=%s", port_address(c->port, peer_family(c)));
	return command;
}

static void run_step(struct checker *c)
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
	else if (c->check->peer && kind != STEP_IPV6)
		run_command(c, to_peer(c));
	else if (address)
		run_command(c, text_new("loopback,addr=%s", address));
	else
		skip(c, "its interface has no IPv6 address");
}

/* A suite runs once for each --only that picks from it. */
static void run_wanted(struct checker *c)
{
	const struct values *only = &c->check->prefixes;

	for (size_t i = 0; i < (only->count ?: 1) && !c->report->cut_short; i++) {
		c->only = only->count ? only->all[i] : NULL;
		if (stop_signal())
			c->report->cut_short = true;
		else if (step_picked(c->step, c->only))
			run_step(c);
	}
}

/* With the seed, which no summary will give if the kernel crashes. */
static void announce(const struct checker *c, const char *address)
{
	__autofree char *line = text_new("Checking %s at %s", c->port->name, address);

	if (c->check->peer)
		text_add(&line, " ", "against %s", c->check->peer);
	text_add(&line, ", ", "seed %llu", c->seed);
	if (c->report->repeats > 1)
		text_add(&line, ", ", "repeat %u of %u", c->report->begun, c->report->repeats);
	print_line("%s", line);
	fflush(stdout);
}

void check_port(struct check *check, const struct port *port, u64 seed)
{
	struct checker c = { check, &check->report, port, seed };
	const char *address = port_address(port, peer_family(&c));

	if (!port->active) {
		c.blocker = text_new("its port is not active; see \"rdma link\"");
		/* Unless it was asked for, it is taken to be unplugged on purpose. */
		c.blocker_errno = check->args->nr_words || check->peer ? ENETDOWN : 0;
	} else if (!address) {
		c.blocker = text_new("its interface has no IP address%s; see \"ip address\"",
				     check->peer ? " in the peer's family" : "");
		c.blocker_errno = EADDRNOTAVAIL;
	} else {
		host_need_module(check->host);
	}
	if (!check->args->format && !c.blocker)
		announce(&c, address);
	for (c.step = steps; c.step->name; c.step++)
		run_wanted(&c);
	free(c.blocker);
}
