// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Following the kernel's log. */
#include <fcntl.h>
#include <unistd.h>

#include "tools/krping/host/kmsg.h"

/* A read gives one whole message, and fails if that does not fit. */
#define MESSAGE_LEN	8192
#define USECS		1000000

/* A descriptor that gives only what is logged from now on, or -1 with errno set. */
int kmsg_open(const struct host *host)
{
	int fd = open(host->log_file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0)
		lseek(fd, 0, SEEK_END);
	return fd;
}

/* From "LEVEL,NUMBER,TIME,FLAGS;TEXT". The indented lines that may follow are for programs. */
static void copy_line(const char *line, FILE *out)
{
	const char *text = strchr(line, ';');
	unsigned long long time;

	if (text && sscanf(line, "%*u,%*u,%llu", &time) == 1)
		fprintf(out, "[%5llu.%06llu] %s\n", time / USECS, time % USECS, text + 1);
}

/* Writes what is new since the last call, as dmesg would. */
void kmsg_copy(int fd, FILE *out)
{
	char message[MESSAGE_LEN + 1], *rest, *line;
	ssize_t len;

	while ((len = read(fd, message, MESSAGE_LEN)) > 0 || (len && errno == EPIPE)) {
		if (len < 0) {
			fputs("(the kernel overwrote messages here before they were read)\n", out);
			continue;
		}
		message[len] = '\0';
		for (rest = message; (line = strsep(&rest, "\n"));)
			copy_line(line, out);
	}
}
