// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* krping check: which ports are checked, how often, and what is said at the end. */
#include <sys/random.h>
#include <sys/socket.h>

#include "lib/address.h"
#include "tools/krping/cmd/cases.h"
#include "tools/krping/cmd/check.h"
#include "tools/krping/cmd/checker.h"
#include "tools/krping/cmd/resolve.h"
#include "tools/krping/format/ci.h"
#include "tools/krping/format/summary.h"
#include "tools/krping/util/child.h"

/* Odd, so that its multiples go through all 32-bit numbers before one comes again. */
#define SEED_STRIDE	0x9e3779b9U

const char help_check[] =
	"Usage: krping check [OPTION...] [DEVICE...]\n"
	"       krping check --list [--only PREFIX] [--json]\n"
	"\n"
	"Test every RDMA device, or those named, as root, and sum up.\n"
	"\n"
	"  --peer HOST     run against \"krping run server,clients=0\" there\n"
	"  --port N        the port of that server\n"
	"  --only PREFIX   only the cases whose names start so; may be repeated\n"
	"  --expect FILE   these failures are known; may be repeated. A line is\n"
	"                  [DEVICE] CASE [ERRNO,...] [# REASON]\n"
	"  --list          print each case's name and rule; needs no root or device\n"
	"  --repeat N      run it all N times, and count each case's failures\n"
	"  --fail-fast     stop at the first failure that is not known\n"
	"  --seed N        fix the random data; each later repeat derives its own\n"
	"  --bundle FILE   save what a bug report needs, as a .tar.gz\n"
	"  --tap, --junit  print an entry for each case\n"
	"  --json, --csv   print the records\n"
	"  --gbit          give bandwidth in Gbit/s\n"
	"\n"
	"Examples:\n"
	"  krping check\n"
	"  krping check rxe0 --only speed --only verbs.error\n"
	"  krping check --peer 192.0.2.1\n"
	"  krping check --junit --expect known.txt >report.xml\n"
	"  krping check rxe0 --only verbs --repeat 100 --fail-fast --bundle bug.tar.gz\n"
	"\n"
	"Exit status: 0 pass, 1 fail, 2 bad usage or no bundle, 4 nothing could run.\n";

static const char no_device[] =
	"there is no RDMA device. With no card, make a soft one on an interface that has an address:\n"
	"  rdma link add rxe0 type rxe netdev eth0    # RoCE\n"
	"  rdma link add siw0 type siw netdev eth0    # iWARP";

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

/*
 * With a peer and no names, only the device that the route leads to can be meant. The caller
 * frees only the array.
 */
static struct ports choose_ports(const struct check *c, const struct ports *ports)
{
	struct ports chosen = { must(calloc(ports->count, sizeof(*ports->all))) };
	const struct port *port;

	for (port = ports->all; port < ports->all + ports->count; port++) {
		bool meant = !c->args->nr_words && (!c->peer || port_leads_to(port, c->peer));

		for (int word = 0; word < c->args->nr_words; word++)
			meant |= is_called(port, c->args->words[word]);
		if (meant)
			chosen.all[chosen.count++] = *port;
	}
	if (!chosen.count)
		errx(EXIT_USAGE, "no RDMA device leads to %s; %s", c->peer,
		     "compare \"ip route get\" with \"rdma link\"");
	return chosen;
}

static u64 first_seed(const struct args *args)
{
	u32 seed;

	if (args->has_seed)
		return args->seed;
	if (getentropy(&seed, sizeof(seed)))
		err(EXIT_USAGE, "cannot draw a random number");
	return seed;
}

/* Each repeat takes in all the ports, so that a check which is stopped has seen them all. */
static void check_ports(struct check *c, const struct ports *ports)
{
	struct report *report = &c->report;
	u64 seed = report->seed;

	while (ports->count && report->begun < report->repeats && !report->cut_short) {
		report->begun++;
		for (size_t i = 0; i < ports->count && !report->cut_short; i++)
			check_port(c, &ports->all[i], seed);
		seed = (u32)(seed + SEED_STRIDE);
	}
}

static void check_options(const struct args *args)
{
	if (args->list && args->nr_words)
		errx(EXIT_USAGE, "--list takes no device; for some cases, give --only PREFIX");
	if (args->port && !args->peer)
		errx(EXIT_USAGE, "--port is the peer's, and needs --peer");
	if (args->peer && (!*args->peer || strpbrk(args->peer, ", \t\n#")))
		errx(EXIT_USAGE, "--peer takes one host name or address");
}

static void add_word(char **command, const char *option, const char *value)
{
	__autofree char *word = text_for_shell(value);

	text_add(command, " ", "%s", option);
	text_add(command, " ", "%s", word);
}

static char *check_command(const struct check *c)
{
	char *command = text_for_shell(program_invocation_name);

	text_add(&command, " ", "check");
	if (c->peer)
		add_word(&command, "--peer", c->peer);
	if (c->peer_port)
		text_add(&command, " ", "--port %u", c->peer_port);
	return command;
}

/* With all that decides what runs and how it is judged. */
static char *whole_command(const struct check *c)
{
	const struct args *args = c->args;
	char *command = text_new("%s", c->report.command);
	size_t i;

	for (i = 0; i < args->nr_words; i++)
		add_word(&command, "", args->words[i]);
	text_add(&command, " ", "--seed %llu", c->report.seed);
	if (args->repeat > 1)
		text_add(&command, " ", "--repeat %u", args->repeat);
	if (args->fail_fast)
		text_add(&command, " ", "--fail-fast");
	for (i = 0; i < c->prefixes.count; i++)
		add_word(&command, "--only", c->prefixes.all[i]);
	for (i = 0; i < args->expect.count; i++)
		add_word(&command, "--expect", args->expect.all[i]);
	return command;
}

static void print_report(struct check *c)
{
	const struct report *report = &c->report;

	if (c->args->format == FORMAT_TAP || c->args->format == FORMAT_JUNIT) {
		ci_print(c->args->format, report);
	} else if (c->args->format) {
		output_end(&c->out);
		if (report->failed_fast)
			warnx("--fail-fast " FAILED_FAST);
	} else if (report->count) {
		fputs(report_ran(report) ? "\n" : "", stdout);
		print_summary(report);
	}
	output_flush();
	expect_warn_stale(&report->expected, !c->prefixes.count && !report->cut_short);
}

static int conclude(struct check *c)
{
	__autofree char *command = whole_command(c);

	print_report(c);
	if (c->bundle && !bundle_end(c->bundle, &c->report, command))
		return EXIT_USAGE;
	return report_status(&c->report);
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

static int check_host(struct check *c)
{
	const struct args *args = c->args;
	struct ports ports, chosen = {};
	int status;

	expect_read(&c->report.expected, args->expect.all, args->expect.count);
	ports = host_list_ports(c->host);
	if (ports.count) {
		for (int word = 0; word < args->nr_words; word++)
			check_name(args->words[word], &ports);
		find_peer(c);
		chosen = choose_ports(c, &ports);
	} else if (args->nr_words) {
		errx(EXIT_USAGE, "%s", no_device);
	} else {
		warnx("%s", no_device);
	}
	c->report.command = check_command(c);
	c->report.seed = first_seed(args);
	c->report.repeats = args->repeat;
	c->report.gbit = args->gbit;
	signals_catch();
	if (args->bundle)
		c->bundle = bundle_begin(args->bundle, c->host, &chosen);
	check_ports(c, &chosen);
	status = conclude(c);
	report_free(&c->report);
	free(chosen.all);
	ports_free(&ports);
	free(c->peer);
	return status;
}

int check_main(const struct args *args)
{
	struct check c = { .host = &local_host, .args = args, .out.format = args->format };
	int status = EXIT_PASS;

	check_options(args);
	c.prefixes = cases_prefixes(&args->only);
	if (args->list)
		cases_list(&c.prefixes, args->format);
	else
		status = check_host(&c);
	free(c.prefixes.all);
	return status;
}
