// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the guest's programs share: commands, the module, the probe's counts and KTAP. */
#include <fcntl.h>
#include <stdarg.h>
#include <time.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common.h"

const struct device devices[2] = {
	{ "rxe0", "rxe", "rxenet", "192.0.2.1" },
	{ "siw0", "siw", "siwnet", "198.51.100.1" },
};

unsigned int complaints;	/* in this case */
static unsigned int cases, failed_cases;
static char idle_objects[LINE_LEN];

double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

const char *verdict_name(int error)
{
	return error ? strerrorname_np(error) : "OK";
}

/* The file's text, until the next call; empty if it cannot be read. */
const char *slurp(const char *path)
{
	static char text[1 << 21];
	int fd = open(path, O_RDONLY);
	size_t len = 0;
	ssize_t n;

	while (fd >= 0 && (n = read(fd, text + len, sizeof(text) - 1 - len)) > 0)
		len += n;
	close(fd);
	text[len] = '\0';
	return text;
}

/* The module's lines since the last call. */
const char *read_log(void)
{
	static char log[1 << 20];
	static int kmsg = -1;
	char line[8192];
	size_t len = 0;
	ssize_t n;

	if (kmsg < 0)
		kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	while ((n = read(kmsg, line, sizeof(line))) > 0)
		if (memmem(line, n, ";krping: ", 9) && len + n < sizeof(log))
			len = (char *)mempcpy(log + len, line, n) - log;
	log[len] = '\0';
	return log;
}

/* Returns the errno, or 0. */
static int write_once(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), error;

	if (fd < 0)
		return errno;
	error = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return error;
}

void poke(const char *path, const char *text)
{
	int error = write_once(path, text);

	if (error)
		bail_out("writing %s to %s gave %s", text, path, verdict_name(error));
}

/* Returns the verdict. */
int command(const char *fmt, ...)
{
	char line[LINE_LEN];
	va_list args;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);
	return write_once(COMMANDS, line);
}

/* Starts a program, whose words are separated by spaces, and drops its output. */
pid_t spawn(const char *fmt, ...)
{
	char line[LINE_LEN], *rest = line, *words[16] = {};
	unsigned int n = 0;
	pid_t pid;
	va_list args;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);
	while (rest && n + 1 < ARRAY_SIZE(words))
		words[n++] = strsep(&rest, " ");
	pid = fork();
	if (pid < 0)
		bail_out("cannot fork");
	if (pid)
		return pid;
	dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
	dup2(STDOUT_FILENO, STDERR_FILENO);
	execvp(*words, words);
	_exit(127);
}

/* Returns its exit status, or its signal negated. */
int reap(pid_t pid)
{
	int status;

	if (!eventually(waitpid(pid, &status, WNOHANG) == pid)) {
		char path[64];

		snprintf(path, sizeof(path), "/proc/%d/stack", pid);
		complain("%s", slurp(path));
		bail_out("process %d hangs", pid);
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

int load_module(void)
{
	int fd = open(getenv("KRPING_KO"), O_RDONLY);
	int error = syscall(SYS_finit_module, fd, "", 0) ? errno : 0;

	close(fd);
	return error;
}

void unload_module(void)
{
	if (syscall(SYS_delete_module, "rdma_krping", O_NONBLOCK))
		bail_out("cannot unload the module: %s", verdict_name(errno));
	if (*slurp(PROBE "live"))
		bail_out("the module has gone, and left: %s", slurp(PROBE "live"));
}

/* Note what the idle module holds. It keeps a run for each of the background @names. */
void note_idle(const char * const *names)
{
	for (; *names; names++)
		if (command("server,background,name=%s\nstop=all\nclear", *names))
			bail_out("cannot start and stop a server");
	if (!eventually(!strstr(slurp(PROBE "live"), "thread")))
		bail_out("a stopped server keeps its thread");
	snprintf(idle_objects, sizeof(idle_objects), "%s", slurp(PROBE "live"));
	if (!strstr(idle_objects, "memory"))
		bail_out("the module was not built with the probe");
}

/* Drops the records. After a leak every later check would fail too, so it ends all. */
void check_idle(void)
{
	poke(COMMANDS, "clear");
	if (!eventually(!strcmp(slurp(PROBE "live"), idle_objects)))
		bail_out("the module holds %s; when idle it held %s", slurp(PROBE "live"),
			 idle_objects);
}

void complain(const char *fmt, ...)
{
	char text[LINE_LEN], *rest = text;
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	while (rest && *rest)
		printf("# %s\n", strsep(&rest, "\n"));
	fflush(stdout);
	complaints++;
}

void bail_out(const char *fmt, ...)
{
	char text[LINE_LEN];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	complain("last struck: %s", slurp(PROBE "struck"));
	printf("Bail out! %s\n", text);
	exit(1);
}

/* It has passed if nobody has complained. */
void end_case(const char *fmt, ...)
{
	char name[LINE_LEN];
	va_list args;

	va_start(args, fmt);
	vsnprintf(name, sizeof(name), fmt, args);
	va_end(args);
	printf("%sok %u %s\n", complaints ? "not " : "", ++cases, name);
	fflush(stdout);
	failed_cases += !!complaints;
	complaints = 0;
}

/* Returns the exit status. */
int end_cases(void)
{
	printf("1..%u\n", cases);
	return failed_cases || !cases;
}
