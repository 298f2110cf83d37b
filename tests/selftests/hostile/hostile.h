/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A peer of the module on this host that breaks the protocol. A script plays one kind of
 * test honestly, as a series of steps; a trial runs it with one misdeed at one step.
 */
#ifndef KRPING_HOSTILE_H
#define KRPING_HOSTILE_H

#include "tools/mw-peer/peer.h"

#define MAX_STEPS	32
#define ACT_LEN		(2 * KRPING_MSG_LEN)
/* The module's timeout= where a trial waits for it to run out, and elsewhere; in ms. */
#define SHORT_TIMEOUT	2000
#define LONG_TIMEOUT	20000

/* What a step sends. */
#define CALL		BIT(0)	/* the greeting of a connect or an accept */
#define MESSAGE		BIT(1)	/* a control message */
#define DATA		BIT(2)	/* a message on the test's connection */
/* What else is so of it. */
#define HANDSHAKE	BIT(3)	/* it is the same for every test */
#define WORDS		BIT(4)	/* its body is one word or more */
#define CHECKED		BIT(5)	/* the module can tell that huge numbers in it are lies */
#define PATIENT		BIT(6)	/* the module waits for it as long as keep-alives come */
#define REPEATS		BIT(7)	/* one like it may follow */
#define LAST		BIT(8)	/* our verdict */
#define ANY_TEXT	BIT(9)	/* no body is wrong for it */

enum role { EITHER, CLIENT, SERVER };

struct step {
	const char *name;
	unsigned int flags;
};

/* What is about to be sent, for a misdeed to change. */
struct act {
	u8 bytes[ACT_LEN];
	size_t len;
	unsigned int copies;
	bool reject;
};

struct trial;

struct kind {
	const char *name;
	const char *settings;
	void (*script)(struct trial *t);
	enum role role;			/* ours, if it can play only one */
	bool not_iwarp;
	bool skips_as_server;		/* our honest server makes the client skip */
	bool endless;			/* only for the misdeeds that name it */
};

/* What the peer does once it has sent what its misdeed has made. */
enum sequel { WAITS, GOES_ON, LEAVES, FALLS_SILENT };

/**
 * struct deed - a misdeed
 * @name: for the report
 * @expect: the module's errno: names with "|" between, "OK", or "*" for any. NULL if the
 *	module must not even start a session.
 * @says: optional; part of the module's reason
 * @commit: changes what is sent
 * @sequel: see enum sequel
 * @slow: it may take the module's time-out
 * @deaf: it acknowledges nothing from the module's verdict on
 * @on: it applies to every step with one of these flags
 * @unless: and none of these
 * @at: or to the step of this name
 * @kind: only in this script; NULL for the first with @at, and for all with @on
 * @role: ours, if it applies to only one
 * @index: for @commit
 * @value: for @commit
 * @text: for @commit
 */
struct deed {
	const char *name, *expect, *says;
	void (*commit)(struct act *act, const struct deed *deed);
	enum sequel sequel;
	bool slow, deaf;
	unsigned int on, unless;
	const char *at, *kind;
	enum role role;
	size_t index;
	u64 value;
	const char *text;
};

struct link {
	struct conn conn;
	struct work recvs[KRPING_MSG_RING], sends[KRPING_MSG_RING];
	u32 sent, taken;
	u8 in[KRPING_MSG_RING][KRPING_MSG_LEN], out[KRPING_MSG_RING][ACT_LEN];
};

/* A thread's own, from one trial to the next. One key opens all of it to the module. */
struct peer {
	u8 target[KRPING_MW_REGION_LEN];
	struct link control, test;
	struct listener listener;
	struct device dev;
	struct ibv_mr *mr;
};

struct trial {
	const struct kind *kind;
	const struct deed *deed;	/* NULL to be honest */
	const char *at;

	struct peer *peer;
	bool client, iwarp;
	struct sockaddr_storage addr;	/* the server's */
	char key[96];			/* finds the module's records of it */
	u64 deadline, token, spoke_at;
	u32 links, acked, peer_acked;
	bool struck, over, mute, deaf, leaving, late;
	bool holds_cpu;
	struct krping_msg inbox[KRPING_MSG_RING];
	u32 in_head, in_tail;
	char heard[2048];		/* the module's refusals, verdicts and records */
	struct seq_buf log;

	struct step steps[MAX_STEPS];
	unsigned int nr_steps;
};

/* link.c */
struct peer *peer_new(const struct sockaddr_storage *listen_at);
void peer_free(struct peer *p);
void trial_turn(struct trial *t);
void trial_end(struct trial *t);
void call(struct trial *t, struct link *link, const char *name, unsigned int flags);
void hang_up(struct trial *t, struct link *link);
void say(struct trial *t, const char *name, unsigned int flags, struct krping_msg *msg);
struct krping_msg *hear(struct trial *t, u8 type);
void send_data(struct trial *t, const char *name, unsigned int flags, const void *data, size_t len);
void await_data(struct trial *t);

/* Whatever waits or sends does nothing once the trial is over, so scripts need not look. */
#define wait_for(trial_, condition)			\
do {							\
	struct trial *__t = (trial_);			\
							\
	while (!__t->over && !(condition))		\
		trial_turn(__t);			\
} while (0)

/* scripts.c and deeds.c; each ends with an empty entry */
extern const struct kind kinds[];
extern const struct deed deeds[];
void play(struct trial *t);

/* module.c */
void module_open(void);
void module_start_client(struct trial *t);
const char *module_verdict(struct trial *t);

/* main.c */
void release_cpu(struct trial *t);

static inline __be16 *port_of(struct sockaddr_storage *addr)
{
	return addr->ss_family == AF_INET ? &((struct sockaddr_in *)addr)->sin_port :
					    &((struct sockaddr_in6 *)addr)->sin6_port;
}

static inline u32 timeout_of(const struct trial *t)
{
	return t->deed && t->deed->slow ? SHORT_TIMEOUT : LONG_TIMEOUT;
}

#endif
