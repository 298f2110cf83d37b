/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_FLEET_H
#define KRPING_CLI_FLEET_H

#include "tools/krping/cluster/launch.h"
#include "tools/krping/cluster/message.h"
#include "tools/krping/records/record.h"
#include "tools/krping/util/strtab.h"

enum stage {
	UNLAUNCHED,
	LAUNCHED,
	GREETED,
	READY,
	GONE,
};

/* A host, and the connection to its agent. */
struct node {
	const char *name;
	enum stage stage;
	struct json_object *facts;	/* once it has been ready */
	const char *loss;		/* if it was lost: the kind of that finding */
	char *loss_reason;
	double active;			/* when a test on it last made progress */

	pid_t pid;
	struct stream talk, errors;
	char *complaint;		/* from its standard error */
	double heard;
	unsigned long posted;
};

struct fleet {
	struct launcher launcher;
	double timeout;
	struct node *nodes;
	u32 count, lost;
	double clock;			/* in seconds; it stands still while we are held up */
	bool deserted;			/* we were held up until the agents gave up */

	int epoll;
	double last_tick, last_beat;
	bool held_long;
};

typedef void message_fn(void *context, u32 host, const struct message *message);

void fleet_open(struct fleet *fleet, const struct strtab *names);
bool fleet_stopped(const struct fleet *fleet);
void fleet_lose(struct fleet *fleet, u32 host, const char *kind, const char *reason);
void fleet_send(struct fleet *fleet, u32 host, const char *word, u32 number, const char *text);
void fleet_listen(struct fleet *fleet, message_fn *take, void *context);
void fleet_close(struct fleet *fleet);
void fleet_free(struct fleet *fleet);

#endif
