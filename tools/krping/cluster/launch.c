// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Starting "krping agent" on a host, through ssh, srun or the user's own launcher. */
#include "tools/krping/cluster/launch.h"
#include "tools/krping/util/child.h"
#include "tools/krping/util/text.h"

#define MOST_WORDS	24

static const char * const ssh[] = { "ssh", "-T", "-x", "-o", "BatchMode=yes", "--", NULL };

/* A step on one host, beside any others there, and free to use all of the job's CPUs. */
static const char * const srun[] = {
	"srun", "--nodes=1", "--ntasks=1", "--ntasks-per-node=1", "--overlap", "--whole",
	"--cpu-bind=none", "--mpi=none", "--quiet", "--job-name=krping", "--nodelist", NULL
};

static const char **append(const char **end, const char * const *words)
{
	while (*words)
		*end++ = *words++;
	return end;
}

/**
 * launch() - start the launcher
 * @launcher: which one
 * @host: a name that hostlist.c has let through
 * @talk: becomes its input and output
 * @errors: becomes its standard error
 * @input: gets what must be written to it first, or NULL
 *
 * A launcher may join its words for a shell or execute them, so none may need quotes. A path
 * that does need them goes to a shell on the host instead, through its input.
 *
 * Return: its process, which leads a group.
 */
pid_t launch(const struct launcher *launcher, const char *host, int talk, int errors, char **input)
{
	__autofree char *script = text_new("%s \"$@\"", launcher->rsh ?: "");
	__autofree char *quoted = text_for_shell(launcher->krping);
	const char *argv[MOST_WORDS] = {}, **end = argv;

	if (launcher->rsh)
		end = append(end, (const char *[]){ "sh", "-c", script, "sh", NULL });
	else
		end = append(end, launcher->srun ? srun : ssh);
	*end++ = host;
	*input = NULL;
	if (*quoted == '\'' || strchr(quoted, '=')) {
		*end = "sh";
		*input = text_new("exec %s%s agent\n", launcher->sudo ? "sudo -n -- " : "", quoted);
	} else {
		if (launcher->sudo)
			end = append(end, (const char *[]){ "sudo", "-n", "--", NULL });
		append(end, (const char *[]){ launcher->krping, "agent", NULL });
	}
	return child_start(argv, talk, talk, errors);
}
