/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the controller and an agent say to each other: lines of "@krping WORD NUMBER TEXT".
 * All else is a login's noise, and so is whatever stands before the mark in a line.
 *
 * To the agent:
 *   beat SECONDS	end everything if nothing more is heard for this long
 *   serve JOB COMMAND	start a server, and keep it until "stop"
 *   run JOB COMMAND	run a client
 *   stop JOB
 *
 * From the agent:
 *   hello 0 RELEASE	its first line, which no release may change
 *   facts 0 JSON	the module is loaded, and host_describe() gives this
 *   alive POSTED	answers a beat; the number changes while a test makes progress
 *   listening JOB
 *   record JOB JSON
 *   done JOB JSON	with "errno", "reason" and "refused" if it did not pass
 */
#ifndef KRPING_CLI_MESSAGE_H
#define KRPING_CLI_MESSAGE_H

#include "tools/krping/util/alloc.h"

/* No message is longer, and a longer line is dropped. */
#define LONGEST_MESSAGE	(128 * 1024)

struct message {
	const char *word, *text;
	unsigned long number;
};

/* A descriptor that is read in lines. */
struct stream {
	int fd;
	char *buf;
	size_t start, len, size;
};

ssize_t stream_fill(struct stream *stream);
char *stream_line(struct stream *stream);
void stream_close(struct stream *stream);
bool message_parse(struct message *message, char *line);
bool message_is(const struct message *message, const char *word);
bool message_send(int fd, const char *word, unsigned long number, const char *text);

#endif
