// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The start barrier that a server's clients wait at, and what its sessions tell each other. */
#include "core/session/barrier.h"

/* Call with the run's lock held. A client that has ended holds nobody up. */
void krping_barrier_check(struct krping_run *run)
{
	struct krping_barrier *barrier = &run->barrier;
	struct krping_session *s;

	if (!barrier->waiting ||
	    barrier->waiting + run->admitted - run->undecided < run->opts.clients)
		return;
	barrier->waiting = 0;
	barrier->first = NULL;
	WRITE_ONCE(barrier->openings, barrier->openings + 1);
	list_for_each_entry(s, &run->sessions, node)
		krping_kick(&s->worker);
}

/* With barrier, returns when every client of this server is ready. */
int krping_barrier_wait(struct krping_session *s)
{
	struct krping_barrier *barrier = &s->run->barrier;
	struct krping_run *run = s->run;
	u32 openings;
	int err;

	if (!run->opts.barrier)
		return 0;
	mutex_lock(&run->lock);
	openings = barrier->openings;
	barrier->waiting++;
	krping_barrier_check(run);
	mutex_unlock(&run->lock);

	err = krping_wait_as(&s->worker, READ_ONCE(barrier->openings) != openings,
			     .what = "the other clients", .flags = KRPING_WAIT_FOREVER);
	mutex_lock(&run->lock);
	if (barrier->openings == openings)
		barrier->waiting--;
	mutex_unlock(&run->lock);
	return err;
}

/* Returns when the peer is ready to start too; and with barrier, all the server's clients. */
int krping_start_barrier(struct krping_session *s)
{
	int err;

	if (s->old_peer)
		return krping_barrier_wait(s);
	if (s->client)
		return krping_await_peer(s, "the start");
	err = krping_recv_words(s, KRPING_MSG_TEST, NULL, 0, 0, "the client to be ready");
	if (!err)
		err = krping_barrier_wait(s);
	if (err)
		return err;
	return krping_send_words(s, KRPING_MSG_TEST, NULL, 0);
}

struct share {
	struct krping_run *run;
	struct krping_broadcast *broadcast;
};

static void share_free(void *object)
{
	struct share *share = object;
	struct krping_run *run = share->run;

	if (!share->broadcast)
		return;
	mutex_lock(&run->lock);
	if (!--share->broadcast->members) {
		if (run->barrier.first == share->broadcast)
			run->barrier.first = NULL;
		kfree(share->broadcast);
	}
	mutex_unlock(&run->lock);
}

static const struct krping_resource_ops share_ops = { .free = share_free };

/**
 * krping_broadcast_join() - share one stream with all that meet at the barrier
 * @s: a server's session, before its start barrier
 * @stream: what @s would send
 *
 * Return: the broadcast, whose stream is that of the first to join, or NULL.
 */
struct krping_broadcast *krping_broadcast_join(struct krping_session *s,
					       const struct krping_stream *stream)
{
	struct share *share = krping_resource_alloc(&s->worker, sizeof(*share), &share_ops);
	struct krping_broadcast **first = &s->run->barrier.first;

	if (!share)
		return NULL;
	share->run = s->run;
	mutex_lock(&s->run->lock);
	if (!*first)
		*first = kzalloc(sizeof(**first), GFP_KERNEL);
	share->broadcast = *first;
	if (share->broadcast && !share->broadcast->members++) {
		share->broadcast->stream = *stream;
		krping_pacer_init(&share->broadcast->pacer);
	}
	mutex_unlock(&s->run->lock);
	if (!share->broadcast)
		krping_fail(&s->worker, -ENOMEM, "cannot allocate a broadcast");
	return share->broadcast;
}
