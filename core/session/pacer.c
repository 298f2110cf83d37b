// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Flow control for datagrams, whose acknowledgments may be lost as they are. */
#include "core/session/pacer.h"
#include "core/task/resource.h"

/* A receiver that has been given this much no longer holds the sender back. */
#define MOST_SLACK	BIT_ULL(48)

void krping_pacer_init(struct krping_pacer *pacer)
{
	spin_lock_init(&pacer->lock);
	INIT_LIST_HEAD(&pacer->receivers);
}

void krping_pacer_set_sender(struct krping_pacer *pacer, struct krping_worker *sender)
{
	spin_lock(&pacer->lock);
	pacer->sender = sender;
	spin_unlock(&pacer->lock);
}

static u64 limit_of(const struct krping_receiver *receiver)
{
	return receiver->acked + receiver->window + receiver->slack;
}

/* Datagrams with numbers below this may be sent. */
u64 krping_pacer_limit(struct krping_pacer *pacer)
{
	struct krping_receiver *receiver;
	u64 limit = U64_MAX;

	spin_lock(&pacer->lock);
	list_for_each_entry(receiver, &pacer->receivers, node)
		limit = min(limit, limit_of(receiver));
	spin_unlock(&pacer->lock);
	return limit;
}

/*
 * The sender has waited in vain. Let it send enough to draw an acknowledgment, and twice as
 * much each time, so that a receiver which hears nothing does not stall the others for long.
 */
void krping_pacer_give_slack(struct krping_pacer *pacer, u64 sent)
{
	struct krping_receiver *receiver;

	spin_lock(&pacer->lock);
	list_for_each_entry(receiver, &pacer->receivers, node)
		while (limit_of(receiver) <= sent && receiver->slack < MOST_SLACK)
			receiver->slack = 2 * receiver->slack + krping_ack_every(receiver->window);
	spin_unlock(&pacer->lock);
}

/* Call with the lock held. */
static void wake_sender(struct krping_pacer *pacer)
{
	if (pacer->sender)
		krping_kick(pacer->sender);
}

void krping_receiver_ack(struct krping_receiver *receiver, u64 next)
{
	spin_lock(&receiver->pacer->lock);
	if (next > receiver->acked) {
		receiver->acked = next;
		receiver->slack = 0;
	}
	wake_sender(receiver->pacer);
	spin_unlock(&receiver->pacer->lock);
}

static void receiver_stop(void *object)
{
	struct krping_receiver *receiver = object;

	spin_lock(&receiver->pacer->lock);
	list_del(&receiver->node);
	wake_sender(receiver->pacer);
	spin_unlock(&receiver->pacer->lock);
}

static const struct krping_resource_ops receiver_ops = { .stop = receiver_stop };

struct krping_receiver *krping_receiver_add(struct krping_worker *w, struct krping_pacer *pacer,
					    u32 window)
{
	struct krping_receiver *receiver = krping_resource_alloc(w, sizeof(*receiver),
								 &receiver_ops);

	if (!receiver)
		return NULL;
	receiver->pacer = pacer;
	receiver->window = window;
	spin_lock(&pacer->lock);
	list_add(&receiver->node, &pacer->receivers);
	spin_unlock(&pacer->lock);
	return receiver;
}
