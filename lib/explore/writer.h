/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_WRITER_H
#define KRPING_LIB_EXPLORE_WRITER_H

#include "lib/explore/draw.h"

/* Roughly what the steps so far have left. The model has the last word. */
struct explore_key_guess {
	bool valid, local;
	u32 len;
};

struct explore_qp_guess {
	bool open, shared;
	u32 doomed;		/* steps until it is opened again */
	u32 spare[EXPLORE_ENDS], spare_len[EXPLORE_ENDS];
};

struct explore_writer {
	struct explore_mix mix;
	struct explore_program *program;
	u32 qp, server;
	struct explore_key_guess keys[EXPLORE_ENDS][EXPLORE_KEYS + 1];
	struct explore_qp_guess qps[EXPLORE_QPS];
};

void explore_sketch(struct explore_writer *g, struct explore_step *s, enum explore_op op,
		    u32 server);
void explore_emit(struct explore_writer *g, struct explore_step *s);
void explore_doom(struct explore_writer *g);

#endif
