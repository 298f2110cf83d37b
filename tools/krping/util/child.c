// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Other processes, and the signals that stop them and us. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/krping/util/child.h"
#include "tools/krping/util/text.h"

static atomic_int caught, writer;

static void on_signal(int number)
{
	int saved = errno;

	if (!caught)
		caught = number;
	/* From here, since we may be blocked on our output. */
	if (writer)
		kill(writer, SIGTERM);
	errno = saved;
}

/* From now on a signal, or a reader that has gone, only asks us to stop. */
void signals_catch(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGQUIT, SIGPIPE };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART }, hangup;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaction(numbers[i], &action, NULL);
	/* A soak under nohup must outlast its terminal. */
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
}

/* The signal that has asked us to stop, or 0. */
int stop_signal(void)
{
	return caught;
}

/* @pid is in a write to the module, which a signal ends; 0 is nobody. */
void signals_pass_to(pid_t pid)
{
	writer = pid;
}

/* Die of the signal that stopped us, or a shell would go on with its loop. */
void signals_finish(void)
{
	if (!caught)
		return;
	signal(caught, SIG_DFL);
	raise(caught);
}

/* The child does not outlive us, so even SIGKILL leaves no run behind. */
pid_t child_fork(void)
{
	pid_t parent = getpid(), pid = fork();

	if (pid < 0)
		err(EXIT_USAGE, "cannot start a process");
	if (!pid && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
		_exit(EXIT_USAGE);
	return pid;
}

/* The three descriptors become its standard ones; -1 leaves it ours. */
pid_t child_start(const char * const *argv, int in, int out, int errors)
{
	const int fds[] = { in, out, errors };
	pid_t pid = child_fork();
	char *path;

	if (pid)
		return pid;
	for (int fd = 0; fd < ARRAY_SIZE(fds); fd++)
		if (fds[fd] >= 0)
			dup2(fds[fd], fd);
	/* Ctrl-C is for us: a peer that died of it first would look like a failure. */
	setpgid(0, 0);
	/* "su" and cron leave modprobe off the path. */
	path = text_new("%s:/usr/sbin:/sbin", getenv("PATH") ?: "/usr/bin:/bin");
	setenv("PATH", path, 1);
	execvp(argv[0], (char * const *)argv);
	if (errors >= 0)
		dprintf(STDERR_FILENO, "cannot run %s: %m\n", argv[0]);
	_exit(CHILD_NOT_FOUND);
}

/* Its status as a shell gives it. */
int child_wait(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) < 0)
		err(EXIT_USAGE, "cannot wait for a process");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
