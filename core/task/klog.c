// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finding the kernel's warnings and oopses in its log. */
#include <linux/sched.h>

#include "core/task/klog.h"

/* The priorities of the kernel's own messages. A program's have a facility above them. */
#define KERNEL_PRIORITIES	8

static const char * const complaints[] = {
	"WARNING: ", "BUG: ", "BUG ", "kernel BUG ", "Oops", "Internal error: ", "UBSAN: ",
	"general protection fault", "Unable to handle kernel ", "watchdog: BUG: ", "refcount_t: ",
	"INFO: trying to register non-static key",
};

/* Skip all that has been logged so far. */
void krping_klog_start(struct krping_klog *log)
{
	krping_kmsg_rewind(&log->iter);
	log->iter.cur_seq = log->iter.next_seq;
}

/* The text of "<priority>[time][caller] text", if the kernel wrote it. */
static const char *kernels_text(const char *line)
{
	unsigned int priority;
	int len = 0;

	if (sscanf(line, "<%u>%n", &priority, &len) != 1 || priority >= KERNEL_PRIORITIES)
		return "";
	for (line += len; *line == '[' && strchr(line, ']');)
		line = strchr(line, ']') + 1;
	return skip_spaces(line);
}

static bool is_complaint(const char *text)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(complaints); i++)
		if (!strncmp(text, complaints[i], strlen(complaints[i])))
			return true;
	return false;
}

/* Set @error if the kernel has complained since the last call. */
void krping_klog_check(struct krping_klog *log, struct krping_error *error)
{
	struct kmsg_dump_iter now = {};
	const char *text;
	size_t len;

	/* A log that grows as fast as it is read must not keep us. */
	krping_kmsg_rewind(&now);
	while (log->iter.cur_seq < now.next_seq &&
	       kmsg_dump_get_line(&log->iter, true, log->line, sizeof(log->line) - 1, &len)) {
		log->line[min(len, sizeof(log->line) - 1)] = '\0';
		text = kernels_text(log->line);
		if (is_complaint(text))
			krping_error_set(error, -EIO, "the kernel complained: \"%.*s\"",
					 (int)strcspn(text, "\n"), text);
		cond_resched();
	}
}
