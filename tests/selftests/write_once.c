// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * write_once TEXT: write TEXT to standard output in exactly one call, and tell
 * standard error how that ended. The shell's own echo cuts text into lines and
 * blocks, and dd repeats a call that was interrupted.
 *
 * Signals are caught with SA_RESTART, so the writer lives to report EINTR, and
 * a module that asked for the call to be restarted would be seen to run twice.
 */
#include <err.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static void carry_on(int number)
{
}

int main(int argc, char **argv)
{
	static const int caught[] = {
		SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGCHLD, SIGUSR1,
	};
	struct sigaction action = { .sa_handler = carry_on, .sa_flags = SA_RESTART };
	ssize_t written;
	size_t i;

	if (argc != 2)
		errx(2, "usage: write_once TEXT");
	for (i = 0; i < sizeof(caught) / sizeof(*caught); i++)
		sigaction(caught[i], &action, NULL);

	written = write(STDOUT_FILENO, argv[1], strlen(argv[1]));
	if (written < 0)
		err(1, "write error");
	if ((size_t)written != strlen(argv[1]))
		errx(1, "write error: only %zd bytes were taken", written);
	return 0;
}
