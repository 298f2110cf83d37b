// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* krping cluster, and krping agent, which it starts on each host. */
#include "krping.h"
#include "tools/krping/cluster/agent.h"
#include "tools/krping/cluster/explain.h"
#include "tools/krping/cluster/findings.h"
#include "tools/krping/cluster/hostlist.h"
#include "tools/krping/cluster/inventory.h"
#include "tools/krping/cluster/rails.h"
#include "tools/krping/cluster/rounds.h"
#include "tools/krping/cluster/verdict.h"
#include "tools/krping/cmd/cluster.h"
#include "tools/krping/cmd/cluster_commands.h"
#include "tools/krping/host/progress.h"
#include "tools/krping/util/child.h"

#define DEFAULT_THRESHOLD	20
#define DEFAULT_TIMEOUT_MS	30000

const char help_cluster[] =
	"Usage: krping cluster [--hosts LIST] [OPTION...] [COMMAND...]\n"
	"\n"
	"Test between many hosts, and name those at fault. Each pair runs a validated\n"
	"ping, a latency and a bandwidth test in both directions, or the COMMANDs, which\n"
	"are a client's options without addresses. In a Slurm allocation, its hosts are\n"
	"the default and srun reaches them; otherwise ssh does.\n"
	"\n"
	"  --hosts LIST         such as node[01-16,20],gpu1\n"
	"  --hostfile FILE      the same from a file, as MPI has them\n"
	"  --rsh COMMAND        reach a host with \"COMMAND HOST WORDS...\"\n"
	"  --krping PATH        this program on the hosts\n"
	"  --sudo               run it there through sudo\n"
	"  --device NAME        test only these RDMA devices; may be a pattern\n"
	"  --port N             of the servers (7174)\n"
	"  --pattern PATTERN    all (the default), ring, incast, bisection, or\n"
	"                       random[:ROUNDS] for a sample of 8 rounds\n"
	"  --seed N             draw another sample\n"
	"  --threshold PERCENT  how much of the usual speed a pair may lack (20)\n"
	"  --timeout TIME       give up a host that is silent for so long (30s)\n"
	"  --gbit               give bandwidth in Gbit/s\n"
	"  --json               print the records and the findings\n"
	"  --tap, --junit       print a case for each host\n"
	"\n"
	"Examples:\n"
	"  krping cluster --hosts 'node[01-64]' --sudo --json >fabric.json\n"
	"  krping cluster --hostfile hosts --pattern random test=read_bw,size=1M\n"
	"\n"
	"Exit status: 0 if every host was tested and none is at fault, 1 if not, 2 bad\n"
	"usage.\n";

const char help_agent[] =
	"Usage: krping agent\n"
	"\n"
	"\"krping cluster\" starts this on each host, and talks to it through its standard\n"
	"input and output. It stops its tests and exits when that input ends.\n";

static const char *allocation(void)
{
	const char *list = getenv("SLURM_JOB_NODELIST");

	return getenv("SLURM_JOB_ID") && list && *list ? list : NULL;
}

static void list_hosts(struct strtab *hosts, const struct args *args)
{
	for (size_t i = 0; i < args->hosts.count; i++)
		hostlist_add(hosts, args->hosts.all[i], "--hosts");
	if (args->hostfile)
		hostlist_read(hosts, args->hostfile);
	if (!args->hosts.count && !args->hostfile) {
		if (!allocation())
			errx(EXIT_USAGE,
			     "give --hosts or --hostfile, or run in a Slurm allocation");
		hostlist_add(hosts, allocation(), "SLURM_JOB_NODELIST");
	}
	if (hosts->count < 2)
		errx(EXIT_USAGE, "a cluster needs two hosts, and the list has %s; %s",
		     hosts->count ? "one" : "none", "\"krping check\" tests a single host");
}

/* As with mpirun, a program that was called by a path has that path on the hosts too. */
static char *remote_program(const struct args *args)
{
	char *path;

	if (args->krping && (!*args->krping || *args->krping == '-' || *args->krping == '~'))
		errx(EXIT_USAGE, "--krping takes a program's name or whole path, not \"%s\"",
		     args->krping);
	if (args->krping)
		return must(strdup(args->krping));
	path = strchr(program_invocation_name, '/') ? realpath("/proc/self/exe", NULL) : NULL;
	return path ?: text_new("krping");
}

static void add_flag(char **flags, const char *name, const char *value)
{
	__autofree char *word = value ? text_for_shell(value) : NULL;

	if (value)
		text_add(flags, " ", "--%s %s", name, word);
}

/* What a finding's command keeps of ours. On so few hosts it needs no pattern. */
static char *repeated_flags(const struct args *args)
{
	char *flags = text_for_shell(program_invocation_name);

	text_add(&flags, " ", "cluster%s%s", args->sudo ? " --sudo" : "",
		 args->gbit ? " --gbit" : "");
	add_flag(&flags, "rsh", args->rsh);
	add_flag(&flags, "krping", args->krping);
	for (size_t i = 0; i < args->devices.count; i++)
		add_flag(&flags, "device", args->devices.all[i]);
	if (args->port)
		text_add(&flags, " ", "--port %u", args->port);
	if (args->has_threshold)
		text_add(&flags, " ", "--threshold %g", args->threshold);
	if (args->timeout_ms)
		text_add(&flags, " ", "--timeout %gs", args->timeout_ms / 1000.0);
	return flags;
}

static void configure(struct cluster *cluster, const struct args *args, const char *program)
{
	if (args->threshold >= 100)
		errx(EXIT_USAGE, "--threshold must be below 100");
	if (args->rsh && !args->rsh[strspn(args->rsh, " \t\n")])
		errx(EXIT_USAGE, "--rsh takes a command, such as \"ssh -l root\"");
	*cluster = (struct cluster){
		.fleet.launcher = { args->rsh, program, allocation(), args->sudo },
		.fleet.timeout = (args->timeout_ms ?: DEFAULT_TIMEOUT_MS) / 1000.0,
		.pattern = pattern_parse(args->pattern ?: "all", args->seed),
		.devices = args->devices.all,
		.nr_devices = args->devices.count,
		.port = args->port ?: KRPING_DEFAULT_PORT,
		.threshold = (args->has_threshold ? args->threshold : DEFAULT_THRESHOLD) / 100,
		.prints_records = args->format == FORMAT_JSON,
		.gbit = args->gbit,
		.flags = repeated_flags(args),
	};
	strtab_add(&cluster->failures, "EIO: too many different failures to keep this one");
	cluster_commands_make(cluster, args);
}

static void test_cluster(struct cluster *cluster, const struct strtab *hosts)
{
	progress_begin("");
	fleet_open(&cluster->fleet, hosts);
	rails_form(cluster);
	progress_hide();
	if (cluster->prints_records)
		inventory_print(cluster);
	inventory_judge(cluster);
	rounds_run(cluster);
	explain_results(cluster);
	fleet_close(&cluster->fleet);
	progress_hide();
}

int cluster_main(const struct args *args)
{
	/* Each record is one write(), so that not even SIGKILL leaves half of one. */
	static char buffer[2 * LONGEST_MESSAGE];
	__autofree char *program = remote_program(args);
	struct strtab hosts = {};
	struct cluster cluster;
	double began = now();
	int status;

	configure(&cluster, args, program);
	list_hosts(&hosts, args);
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	signals_catch();
	test_cluster(&cluster, &hosts);
	if (cluster.refusal)
		warnx("the hosts refuse a command: %s", cluster.refusal);
	else
		verdict_print(&cluster, args->format, now() - began);
	status = cluster.refusal ? EXIT_USAGE : cluster.nr_findings ? EXIT_FAIL : EXIT_PASS;

	findings_free(&cluster);
	rails_free(&cluster);
	fleet_free(&cluster.fleet);
	cluster_commands_free(&cluster);
	strtab_free(&cluster.failures);
	strtab_free(&hosts);
	free(cluster.refusal);
	free(cluster.progress);
	free(cluster.flags);
	return status;
}

int agent_main(const struct args *args)
{
	return agent_serve(&local_host);
}
