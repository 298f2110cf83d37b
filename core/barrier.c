// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The start line that a server's clients wait at, and what its sessions tell each other. */
#include "core/run.h"
#include "core/wait.h"

static void kick_sessions(struct krping_run *run)
{
	struct krping_session *s;

	list_for_each_entry(s, &run->sessions, node)
		krping_kick(&s->worker);
}

/* Call with the run's lock held. A client that has ended holds nobody up. */
void krping_barrier_check(struct krping_run *run)
{
	struct krping_barrier *barrier = &run->barrier;

	if (!barrier->waiting ||
	    barrier->waiting + run->admitted - run->undecided < run->opts.clients)
		return;
	barrier->waiting = 0;
	barrier->first = NULL;
	WRITE_ONCE(barrier->openings, barrier->openings + 1);
	kick_sessions(run);
}

/* With barrier, returns when every client of this server is ready. */
int krping_meet_the_others(struct krping_session *s)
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
int krping_start_line(struct krping_session *s)
{
	if (s->old_peer)
		return krping_meet_the_others(s);
	if (s->client)
		return krping_await_peer(s, "the start");
	return krping_recv_words(s, KRPING_MSG_TEST, NULL, 0, 0, "the client to be ready") ?:
	       krping_meet_the_others(s) ?: krping_send_words(s, KRPING_MSG_TEST, NULL, 0);
}

static void broadcast_free(struct kref *ref)
{
	kfree(container_of(ref, struct krping_broadcast, ref));
}

struct share {
	struct krping_session *s;
	struct krping_broadcast *broadcast;
	bool leads;
};

static void share_free(void *object)
{
	struct share *share = object;
	struct krping_run *run;

	if (!share->broadcast)
		return;
	run = share->s->run;
	mutex_lock(&run->lock);
	if (share->leads && run->barrier.first == share->broadcast)
		run->barrier.first = NULL;
	mutex_unlock(&run->lock);
	if (share->leads)
		krping_broadcast_end(share->s, share->broadcast);
	kref_put(&share->broadcast->ref, broadcast_free);
}

static const struct krping_owned_ops share_ops = { .free = share_free };

/**
 * krping_broadcast_join() - let one session send for all that meet at the barrier
 * @s: a server's session, before its start line
 * @stream: what @s would send
 * @leads: set if @s is the one to send; it must then krping_broadcast_end()
 *
 * Return: the broadcast, whose stream is its leader's, or NULL.
 */
struct krping_broadcast *krping_broadcast_join(struct krping_session *s,
					       const struct krping_stream *stream, bool *leads)
{
	struct share *share = krping_alloc_object(&s->worker, sizeof(*share), &share_ops);
	struct krping_broadcast *fresh, **first = &s->run->barrier.first;

	fresh = share ? kzalloc(sizeof(*fresh), GFP_KERNEL) : NULL;
	if (!fresh) {
		krping_fail(&s->worker, -ENOMEM, "cannot allocate a broadcast");
		return NULL;
	}
	kref_init(&fresh->ref);
	fresh->stream = *stream;
	share->s = s;
	mutex_lock(&s->run->lock);
	share->leads = !*first;
	if (share->leads)
		*first = fresh;
	else
		kref_get(&(*first)->ref);
	share->broadcast = *first;
	mutex_unlock(&s->run->lock);
	if (!share->leads)
		kfree(fresh);
	*leads = share->leads;
	return share->broadcast;
}

/* The leader has sent all that it will, and has set the figures. */
void krping_broadcast_end(struct krping_session *s, struct krping_broadcast *broadcast)
{
	mutex_lock(&s->run->lock);
	/* Pairs with krping_broadcast_over(). */
	smp_store_release(&broadcast->over, true);
	kick_sessions(s->run);
	mutex_unlock(&s->run->lock);
}
