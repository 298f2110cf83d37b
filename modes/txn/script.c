// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The scripts that the settings make, and which of them a command follows. */
#include "modes/txn/txn.h"

/* With its keys and its trailer, an io command has NVMe's 64 bytes, and a reply its 16. */
#define IO_COMMAND	(64 - sizeof(struct txn_trailer))
#define IO_REPLY	(16 - sizeof(struct txn_trailer))
/* A percentage of the sizes times one of the kinds. */
#define DRAWS		(100 * 100)

static void add_step(struct txn_plan *plan, struct txn_script *script, enum krping_txn_op op,
		     u32 len)
{
	struct txn_step *step = &script->steps[script->nr_steps++];

	*step = (struct txn_step){ op, len };
	if (op == KRPING_TXN_SEND) {
		step->index = script->sends++;
		plan->send_len = max(plan->send_len, len);
	} else if (op == KRPING_TXN_REPLY) {
		step->index = script->replies++;
		plan->reply_len = max(plan->reply_len, len);
	} else {
		step->index = script->transfers++;
		plan->transfer_len[step->index] = max(plan->transfer_len[step->index], len);
	}
	plan->steps = max(plan->steps, script->nr_steps);
	plan->sends = max(plan->sends, script->sends);
	plan->replies = max(plan->replies, script->replies);
	plan->transfers = max(plan->transfers, script->transfers);
}

static void read_ops(struct txn_plan *plan, const struct krping_list *ops)
{
	struct txn_script *script = &plan->scripts[plan->nr_scripts++];
	u32 i;

	if (ops->v[0] != KRPING_TXN_SEND)
		add_step(plan, script, KRPING_TXN_SEND, 0);
	for (i = 0; i < ops->n; i += 2) {
		add_step(plan, script, ops->v[i], ops->v[i + 1]);
		script->bytes += ops->v[i + 1];
	}
	if (ops->v[ops->n - 2] != KRPING_TXN_REPLY)
		add_step(plan, script, KRPING_TXN_REPLY, 0);
	plan->mean_bytes = script->bytes;
}

/* The host's read is the target's WRITE, and its write a READ unless the command has room. */
static void add_io(struct txn_plan *plan, const struct krping_opts *opts, unsigned int kind,
		   u32 size, u32 draws)
{
	struct txn_script *script = &plan->scripts[plan->nr_scripts];

	if (!draws)
		return;
	script->kind = kind;
	script->bytes = size;
	script->below = draws + (plan->nr_scripts++ ? script[-1].below : 0);
	plan->mean_bytes += (u64)size * draws;
	if (kind == KRPING_PART_WRITE && size <= opts->capsule) {
		add_step(plan, script, KRPING_TXN_SEND, IO_COMMAND + size);
	} else {
		add_step(plan, script, KRPING_TXN_SEND, IO_COMMAND - sizeof(struct krping_advert));
		add_step(plan, script,
			 kind == KRPING_PART_READ ? KRPING_TXN_WRITE : KRPING_TXN_READ, size);
	}
	add_step(plan, script, KRPING_TXN_REPLY, IO_REPLY);
}

static void add_size(struct txn_plan *plan, const struct krping_opts *opts, u32 size, u32 percent)
{
	add_io(plan, opts, KRPING_PART_READ, size, percent * opts->rwmixread);
	add_io(plan, opts, KRPING_PART_WRITE, size, percent * (100 - opts->rwmixread));
}

/* @plan is zeroed. */
void txn_make_plan(struct txn_plan *plan, const struct krping_opts *opts, bool storage)
{
	u32 i;

	plan->storage = storage;
	plan->depth = opts->iodepth.n ? opts->iodepth.v[0] : 1;
	plan->tagged = storage || plan->depth > 1;
	if (!storage) {
		read_ops(plan, &opts->ops);
		return;
	}
	for (i = 0; i < opts->bssplit.n; i += 2)
		add_size(plan, opts, opts->bssplit.v[i], opts->bssplit.v[i + 1]);
	if (!opts->bssplit.n)
		add_size(plan, opts, krping_size(opts), 100);
	plan->mean_bytes = div_u64(plan->mean_bytes + DRAWS / 2, DRAWS);
}

/*
 * Make @command the next of its connection. Commands arrive in the order in which they are
 * issued, so both ends draw the same script, and the server need not trust its client's word.
 */
void txn_begin(struct txn_command *command)
{
	struct txn_queue *queue = command->queue;
	const struct txn_plan *plan = &queue->txn->plan;
	const struct txn_script *script = plan->scripts;

	command->n = queue->next++;
	if (plan->nr_scripts > 1) {
		u32 draw = reciprocal_scale(krping_mix(~queue->key, command->n), DRAWS);

		while (draw >= script->below)
			script++;
	}
	command->script = script;
	command->step = 0;
	command->arrived = 0;
	command->next_in = 0;
}
