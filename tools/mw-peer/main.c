// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The command line, and the loop over clients. */
#include <getopt.h>
#include <netdb.h>
#include <stdlib.h>

#include "lib/address.h"
#include "tools/mw-peer/peer.h"

#define EXIT_USAGE	2

static const char usage[] =
	"Usage: krping-mw-peer [--addr ADDRESS] [--port PORT] [--allow NETWORKS]\n"
	"                      [--timeout SECONDS] [--once]\n"
	"\n"
	"Owns type 1 and type 2 memory windows for krping's \"client,test=mw\".\n"
	"\n"
	"  --addr ADDRESS     listen on this numeric IPv4 or IPv6 address (all)\n"
	"  --port PORT        and this port (7174)\n"
	"  --allow NETWORKS   serve only 10.0.0.0/8+2001:db8::/32, say, or \"all\" (with\n"
	"                     no --addr, the subnets of this host's RDMA interfaces)\n"
	"  --timeout SECONDS  drop a client that is silent for this long (10)\n"
	"  --once             exit after one client: with 0 if it ran its suite to the\n"
	"                     end, whatever the cases' verdicts, and otherwise with 1\n"
	"  --help             print this\n";

struct options {
	const char *addr, *allow;
	unsigned long port, timeout;
	bool once;
};

static unsigned long number(const char *name, const char *text, unsigned long most)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (*text >= '0' && *text <= '9' && !*end && value && value <= most)
		return value;
	fprintf(stderr, "krping-mw-peer: --%s takes 1 to %lu, not \"%s\"\n", name, most, text);
	exit(EXIT_USAGE);
}

static const char *networks(const char *text, const char *earlier)
{
	if (!earlier && krping_networks_valid(text))
		return text;
	fprintf(stderr, "krping-mw-peer: --allow takes, once, \"all\" or a list such as %s\n",
		"10.0.0.0/8+2001:db8::/32");
	exit(EXIT_USAGE);
}

static void parse(struct options *opts, int argc, char **argv)
{
	static const struct option known[] = {
		{ "addr", required_argument, NULL, 'a' },
		{ "port", required_argument, NULL, 'p' },
		{ "allow", required_argument, NULL, 'A' },
		{ "timeout", required_argument, NULL, 't' },
		{ "once", no_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int letter;

	while ((letter = getopt_long(argc, argv, "h", known, NULL)) != -1 && letter != '?') {
		if (letter == 'a') {
			opts->addr = optarg;
		} else if (letter == 'p') {
			opts->port = number("port", optarg, 65535);
		} else if (letter == 'A') {
			opts->allow = networks(optarg, opts->allow);
		} else if (letter == 't') {
			opts->timeout = number("timeout", optarg, 500 * 3600);
		} else if (letter == 'o') {
			opts->once = true;
		} else {
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		}
	}
	if (letter == '?' || optind < argc) {
		fputs(usage, stderr);
		exit(EXIT_USAGE);
	}
}

static void start(struct listener *l, const struct options *opts)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM };
	struct addrinfo *info;
	char port[8];
	int err;

	snprintf(port, sizeof(port), "%lu", opts->port);
	if (getaddrinfo(opts->addr, port, &hints, &info)) {
		fprintf(stderr, "krping-mw-peer: \"%s\" is no numeric IPv4 or IPv6 address\n",
			opts->addr);
		exit(EXIT_USAGE);
	}
	err = listener_open(l, info->ai_addr);
	freeaddrinfo(info);
	if (err) {
		fprintf(stderr, "krping-mw-peer: cannot listen on %s port %s: %s%s\n", opts->addr,
			port, strerror(-err),
			l->events ? "" : "; it needs an RDMA device, and \"modprobe rdma_ucm\"");
		exit(EXIT_FAILURE);
	}
	printf("listening on %s port %s\n", opts->addr, port);
}

int main(int argc, char **argv)
{
	struct options opts = { .addr = "::", .port = 7174, .timeout = 10 };
	struct listener l = {};
	bool served = false;

	setvbuf(stdout, NULL, _IOLBF, 0);
	parse(&opts, argc, argv);
	l.allow = opts.allow;
	start(&l, &opts);
	while (!l.stopped) {
		if (!l.client.id) {
			listener_poll(&l, -1, -1);
			listener_take_events(&l);
			continue;
		}
		served = session_serve(&l, opts.timeout * 1000ULL);
		if (opts.once)
			break;
	}
	listener_close(&l);
	return served || !opts.once ? EXIT_SUCCESS : EXIT_FAILURE;
}
