/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * test=explore. The client makes programs and sends each to the server. Both ends plan it with
 * lib/explore/, and take their own actions in turn.
 */
#ifndef KRPING_MODES_EXPLORE_H
#define KRPING_MODES_EXPLORE_H

#include "core/fabric/mr.h"
#include "core/fabric/srq.h"
#include "core/task/resource.h"
#include "lib/explore/blame.h"
#include "lib/explore/judge.h"
#include "modes/common/path.h"
#include "modes/common/watch.h"

/* More segments than any queue takes, for flaw=segments. */
#define EXPLORE_TOO_MANY_SGE	256

/* Keys that cover all of an end's pages, for the whole session. */
enum explore_base {
	EXPLORE_BASE_LOCAL,
	EXPLORE_BASE_READ_ONLY,
	EXPLORE_BASE_REMOTE,
	EXPLORE_BASE_FOREIGN_LOCAL,	/* these two are of another protection domain */
	EXPLORE_BASE_FOREIGN_REMOTE,
	EXPLORE_BASES,
};

/* How long to wait for what may never come. */
enum explore_pace {
	EXPLORE_PATIENT,	/* timeout=, or a part of it for what must follow at once */
	EXPLORE_BRISK,		/* only that part */
	EXPLORE_HASTY,		/* so briefly that a sound device may miss it */
	EXPLORE_PACES,
};

struct explore_wr {
	struct ib_cqe cqe;
	union {
		struct ib_send_wr send;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
		struct ib_reg_wr reg;
		struct ib_recv_wr recv;
	};
};

/* What a program has made at this end. It starts as zeroes. */
struct explore_objects {
	struct krping_conn *conns[EXPLORE_LINKS];
	u32 peer_qpns[EXPLORE_LINKS];
	struct krping_cq *cqs[EXPLORE_CQS];
	bool excused[EXPLORE_CQS];	/* an arming has reported a completion instead */
	bool flushed[EXPLORE_LINKS];
	struct krping_srq *srq;
	bool no_limit;			/* the device cannot set one on @srq */
	struct krping_mr *mrs[EXPLORE_KEYS + 1];
	bool finished;			/* both ends have taken all their actions */
	bool closing;
	bool peer_ended;
	bool has_turn;
	u64 turn;			/* the action that the peer has come to */
	u32 peer_word;
	struct explore_finding peer_finding;
	bool peer_abandoned, peer_starved;
};

/**
 * struct explorer - one end
 * @s: the session
 * @w: its worker
 * @m: the model
 * @watch: for what happens beside a program
 * @memory: the model's way to @pages and @flat
 * @pages: scattered, and under @bases
 * @flat: one block, for the DMA key
 * @bases: see enum explore_base
 * @peer_addr: of the peer's first page
 * @peer_rkey: for those pages
 * @peer_foreign_rkey: the same in the other protection domain
 * @pace: of the program that is running
 * @o: its objects
 * @catch: its scope for errors
 * @program: its steps, at the server
 * @text: its text
 * @wrs: one for each of its requests
 * @sges: one for each of its segments
 * @spare_sges: for a request that has too many
 * @empty_sink: for one that has none
 */
struct explorer {
	struct krping_session *s;
	struct krping_worker *w;
	struct explore_model *m;
	struct krping_watch *watch;
	struct explore_memory memory;
	struct krping_buf *pages, *flat;
	struct krping_mr *bases[EXPLORE_BASES];
	u64 peer_addr;
	u32 peer_rkey, peer_foreign_rkey;

	enum explore_pace pace;
	struct explore_objects o;
	struct krping_catch catch;
	struct explore_program program;
	char text[EXPLORE_TEXT_LEN];
	struct explore_wr wrs[EXPLORE_REQUESTS];
	struct ib_sge sges[EXPLORE_SEGMENTS];
	struct ib_sge spare_sges[EXPLORE_TOO_MANY_SGE];
	struct ib_sge empty_sink;
};

/* setup.c */
struct explorer *explore_setup(struct krping_session *s);

/* talk.c */
int explore_announce(struct explorer *x, const char *text);
int explore_await_program(struct explorer *x);
bool explore_stopped(struct explorer *x);
void explore_pass_turn(struct explorer *x, u32 action, u32 word);
u32 explore_await_turn(struct explorer *x, u32 action);
int explore_swap_findings(struct explorer *x, bool starved);

/* As krping_wait_until(), but any failure at either end ends it. Returns whether time ran out. */
#define explore_overdue(x, cond, time)						\
({										\
	struct explorer *__x = (x);						\
										\
	krping_wait_until(__x->w, explore_stopped(__x) || (cond), 0,		\
			  jiffies + (time)) == -ETIME;				\
})

/* post.c */
u32 explore_post(struct explorer *x, const struct explore_action *first);
void explore_on_wc(struct krping_cq *cq, const struct ib_wc *wc);

/* await.c */
void explore_await_request(struct explorer *x, const struct explore_action *action);
void explore_await_events(struct explorer *x, const struct explore_action *action);
void explore_await_limits(struct explorer *x, const struct explore_action *action);
void explore_await_access_event(struct explorer *x, const struct explore_action *action);
void explore_await_last_wqe(struct explorer *x, const struct explore_action *action);

/* link.c */
void explore_open(struct explorer *x, const struct explore_action *action);
void explore_bring_up(struct explorer *x, const struct explore_action *action);
void explore_query(struct explorer *x, const struct explore_action *action);
void explore_resize(struct explorer *x, const struct explore_action *action);
void explore_set_limit(struct explorer *x, const struct explore_action *action);
void explore_end(struct explorer *x, const struct explore_action *action);

/* run.c */
int explore_run(struct explorer *x);
int explore_run_both(struct explorer *x, const struct explore_program *program,
		     enum explore_pace pace);

/* campaign.c */
int explore_lead(struct explorer *x);

#endif
