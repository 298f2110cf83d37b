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
#include "modes/common/ud.h"
#include "modes/common/watch.h"

/* More segments than any queue takes, for flaw=segments. */
#define EXPLORE_TOO_MANY_SGE	256

/* Keys that cover all of an end's pages, for the whole session. */
enum explore_base {
	EXPLORE_BASE_LOCAL,
	EXPLORE_BASE_READ_ONLY,
	EXPLORE_BASE_REMOTE,
	EXPLORE_BASE_FOREIGN_LOCAL,	/* these three are of another protection domain */
	EXPLORE_BASE_FOREIGN_REMOTE,
	EXPLORE_BASE_FOREIGN_SPARE,	/* a faulty device lets a program invalidate it */
	EXPLORE_BASES,
};

/* How long to wait for what may never come. */
enum explore_pace {
	EXPLORE_PATIENT,	/* timeout=, or a part of it for what must follow at once */
	EXPLORE_BRISK,		/* only that part */
	EXPLORE_HASTY,		/* so briefly that a sound device may miss it */
	EXPLORE_PACES,
};

/* The events that some devices never raise, and what is known of each. */
enum explore_event { EXPLORE_ACCESS_EVENT, EXPLORE_LAST_WQE_EVENT, EXPLORE_EVENTS };
enum explore_habit { EXPLORE_UNTRIED, EXPLORE_RAISED, EXPLORE_NEVER_RAISED };

struct explore_wr {
	struct ib_cqe cqe;
	ktime_t posted;
	struct explore_wr *then;	/* for its completion handler to post */
	union {
		struct ib_send_wr send;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
		struct ib_reg_wr reg;
		struct ib_ud_wr ud;
		struct ib_recv_wr recv;
	};
};

/* A datagram queue pair's way to its peer, and the last datagram that has come from there. */
struct explore_route {
	struct krping_dest dest;
	struct ib_wc wc;
	struct ib_grh grh;
};

/* What a program has made at this end. It starts as zeroes. */
struct explore_objects {
	struct krping_conn *conns[EXPLORE_LINKS];
	struct explore_route routes[EXPLORE_LINKS];
	struct krping_cq *cqs[EXPLORE_CQS];
	bool excused[EXPLORE_CQS];	/* an arming has reported a completion instead */
	bool flushed[EXPLORE_LINKS];
	struct krping_srq *srq;
	bool no_limit;			/* the device cannot set one on @srq */
	bool srq_grown;
	struct krping_mr *mrs[EXPLORE_KEYS + 1];
	u32 handled;			/* how many requests the handlers have tried to post */
	struct explore_wr *refused;	/* the first that they could not, */
	int refusal;			/* and why */
	struct explore_name doing;	/* what it is called if a verb fails now */
	struct explore_finding silence;	/* an event has not come, but the program has gone on */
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
 * @peer_spare_rkey: another such, for a program to try to invalidate
 * @habits: of the device, for each of enum explore_event
 * @pace: of the program that is running
 * @o: its objects
 * @posting: is held while a handler posts, and for @o's closing
 * @catch: its scope for errors
 * @program: its steps, at the server
 * @text: its text
 * @wrs: one for each of its requests
 * @sges: one for each of its segments
 * @spare_sges: for a request that has too many
 * @empty_sink: for one that has none
 * @private_data: for a connect or a reject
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
	u32 peer_rkey, peer_foreign_rkey, peer_spare_rkey;

	enum explore_habit habits[EXPLORE_EVENTS];
	enum explore_pace pace;
	struct explore_objects o;
	spinlock_t posting;	/* see above */
	struct krping_catch catch;
	struct explore_program program;
	char text[EXPLORE_TEXT_LEN];
	struct explore_wr wrs[EXPLORE_REQUESTS];
	struct ib_sge sges[EXPLORE_SEGMENTS];
	struct ib_sge spare_sges[EXPLORE_TOO_MANY_SGE];
	struct ib_sge empty_sink;
	u8 private_data[KRPING_PRIVATE_LEN];
};

static inline const struct explore_step *explore_step_at(const struct explorer *x,
							 const struct explore_action *action)
{
	return &x->m->program->steps[action->step];
}

static inline void explore_doing(struct explorer *x, enum explore_subject subject,
				 enum explore_cause cause)
{
	x->o.doing = (struct explore_name){ EXPLORE_RULE_VERB, subject, cause };
}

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

/* key.c */
void explore_build_key_op(struct explorer *x, const struct explore_request *req,
			  struct explore_wr *wr);
u32 explore_remote_key(const struct explorer *x, const struct explore_request *req);
u64 explore_remote_addr(const struct explorer *x, const struct explore_request *req);
u32 explore_previous_key(u32 key);

/* datagram.c */
void explore_address(struct explorer *x, const struct explore_request *req, struct ib_ud_wr *wr);
void explore_note_sender(struct explorer *x, const struct explore_request *recv,
			 const struct ib_wc *wc);

/* handler.c */
void explore_done(struct ib_cq *ib, struct ib_wc *wc);
void explore_await_handlers(struct explorer *x, const struct explore_action *first, u32 nr);
void explore_stop_handlers(struct explorer *x);

/* await.c */
unsigned long explore_patience(const struct explorer *x);
void explore_await_request(struct explorer *x, const struct explore_action *action);
void explore_await_events(struct explorer *x, const struct explore_action *action);
void explore_await_limits(struct explorer *x, const struct explore_action *action);
void explore_await_access_event(struct explorer *x, const struct explore_action *action);
void explore_await_last_wqe(struct explorer *x, const struct explore_action *action);

/* open.c */
void explore_open(struct explorer *x, const struct explore_action *action);
void explore_listen_now(struct explorer *x, const struct explore_action *action);
void explore_reset(struct explorer *x, const struct explore_action *action);

/* create.c */
void explore_create(struct explorer *x, const struct explore_action *action);

/* link.c */
void explore_query(struct explorer *x, const struct explore_action *action);
void explore_resize(struct explorer *x, const struct explore_action *action);
void explore_resize_srq(struct explorer *x, const struct explore_action *action);
void explore_set_limit(struct explorer *x, const struct explore_action *action);
void explore_end(struct explorer *x, const struct explore_action *action);

/* drain.c */
bool explore_drain_at_release(struct explorer *x);

/* run.c */
int explore_run(struct explorer *x);
int explore_run_both(struct explorer *x, const struct explore_program *program,
		     enum explore_pace pace);

/* campaign.c */
int explore_lead(struct explorer *x);

#endif
