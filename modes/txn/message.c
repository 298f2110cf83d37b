// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a command's messages and payloads hold, at either end. */
#include "modes/txn/txn.h"

/* The first send carries the command's keys after its payload. */
u32 txn_wire_len(const struct txn_command *command, const struct txn_step *step)
{
	u32 len = step->len;

	if (step == command->script->steps)
		len += command->script->transfers * sizeof(struct krping_advert);
	return command->queue->txn->plan.tagged ? len + sizeof(struct txn_trailer) : len;
}

struct krping_pattern txn_pattern(const struct txn_command *command, const struct txn_step *step)
{
	const struct txn_queue *queue = command->queue;
	u64 n = command->n * TXN_MAX_STEPS + (step - command->script->steps);

	return krping_noise_or_ramp(krping_mix(queue->key, n), queue->txn->ramp);
}

void txn_prepare_payload(struct txn_command *command, const struct txn_step *step, bool sink)
{
	struct krping_payload *payload = &command->payloads[step->index];
	const struct txn *txn = command->queue->txn;
	struct krping_pattern pattern;

	if (!txn->validate && txn->s->opts.mem_mode != KRPING_MEM_MW)
		return;
	pattern = txn_pattern(command, step);
	krping_payload_move(payload, pattern.key >> (txn->s->client ? 0 : 32));
	if (txn->validate)
		krping_slice_fill(&payload->slice, step->len, krping_flip(pattern, sink));
}

int txn_check_data(struct txn_command *command, const struct txn_step *step,
		   const struct krping_slice *slice, const char *name)
{
	if (!command->queue->txn->validate)
		return 0;
	return krping_slice_check(txn_worker(command->queue), slice, step->len,
				  txn_pattern(command, step), name, command->n);
}

/* With server_inv, the last reply ends the first key. */
static bool invalidates(const struct txn_command *command, const struct txn_step *step)
{
	return command->queue->txn->s->opts.server_inv && command->script->transfers &&
	       txn_is_last(command, step);
}

/* The payloads are open. */
static void write_keys(struct txn_command *command, const struct krping_slice *slice)
{
	size_t at = slice->offset + command->script->steps->len;
	u32 i;

	for (i = 0; i < command->script->transfers; i++, at += sizeof(struct krping_advert)) {
		const struct krping_payload *payload = &command->payloads[i];
		struct krping_advert advert = krping_advert(payload->sge.addr, payload->slice.rkey,
							    payload->slice.len);

		krping_buf_write(slice->buf, at, &advert, sizeof(advert));
	}
}

/* Write this end's message for @step, and add its request to @chain, unsignalled. */
void txn_add_message(struct txn_command *command, const struct txn_step *step,
		     struct krping_chain *chain)
{
	struct txn_wr *wr = &command->wrs[step - command->script->steps];
	struct txn_trailer trailer = { cpu_to_be32(command->tag), cpu_to_be32(command->n) };
	struct txn_queue *queue = command->queue;
	struct txn *txn = queue->txn;
	u32 each = txn->s->client ? txn->plan.sends : txn->plan.replies;
	const struct krping_slice *slice = &queue->out.slices[command->tag * each + step->index];

	wr->sge = krping_slice_sge(slice, txn_wire_len(command, step));
	wr->rdma.wr = (struct ib_send_wr) {
		.opcode = IB_WR_SEND, .sg_list = &wr->sge, .num_sge = !!wr->sge.length
	};
	if (txn->validate)
		krping_slice_fill(slice, step->len, txn_pattern(command, step));
	if (step == command->script->steps)
		write_keys(command, slice);
	if (txn->plan.tagged)
		krping_buf_write(slice->buf, slice->offset + wr->sge.length - sizeof(trailer),
				 &trailer, sizeof(trailer));
	if (invalidates(command, step)) {
		wr->rdma.wr.opcode = IB_WR_SEND_WITH_INV;
		wr->rdma.wr.ex.invalidate_rkey = be32_to_cpu(command->keys->rkey);
	}
	krping_chain_add(chain, &wr->rdma.wr);
	txn_count(txn, KRPING_SENDS, step->len);
}

/* The command that a message of @len bytes belongs to, or NULL. */
static struct txn_command *find_command(struct txn_queue *queue, const struct krping_slice *slice,
					u32 len)
{
	const struct txn *txn = queue->txn;
	struct txn_trailer trailer = {};
	struct txn_command *command;

	if (txn->plan.tagged) {
		if (len < sizeof(trailer) || len > slice->len)
			return NULL;
		krping_buf_read(slice->buf, slice->offset + len - sizeof(trailer), &trailer,
				sizeof(trailer));
		if (be32_to_cpu(trailer.tag) >= txn->plan.depth)
			return NULL;
	}
	command = &queue->commands[be32_to_cpu(trailer.tag)];
	if (!command->script && !txn->s->client)
		txn_begin(command);
	if (txn->plan.tagged && be32_to_cpu(trailer.number) != (u32)command->n)
		return NULL;
	return command->script ? command : NULL;
}

/* The step of the next message that @command is to get, or NULL. */
static const struct txn_step *next_incoming(struct txn_command *command)
{
	enum krping_txn_op op = command->queue->txn->s->client ? KRPING_TXN_REPLY : KRPING_TXN_SEND;
	const struct txn_script *script = command->script;

	while (command->next_in < script->nr_steps)
		if (script->steps[command->next_in++].op == op)
			return &script->steps[command->next_in - 1];
	return NULL;
}

static int take_invalidation(struct txn_command *command, const struct ib_wc *wc)
{
	u32 rkey = command->payloads->slice.rkey;

	if (!(wc->wc_flags & IB_WC_WITH_INVALIDATE) || wc->ex.invalidate_rkey != rkey)
		return krping_fail(txn_worker(command->queue), -EIO,
				   "the reply's completion does not name key %#x", rkey);
	krping_payload_invalidated(command->payloads);
	return 0;
}

/* Check what has come into receive number @buffer. Returns its command, or NULL after a failure. */
struct txn_command *txn_take_message(struct txn_queue *queue, u32 buffer, const struct ib_wc *wc)
{
	const struct krping_slice *slice = &queue->in.slices[buffer];
	struct txn_command *command = find_command(queue, slice, wc->byte_len);
	const struct txn_step *step = command ? next_incoming(command) : NULL;

	if (unlikely(!step)) {
		krping_fail(txn_worker(queue), -EBADMSG,
			    "a message of %u bytes came twice, out of order, or for no transaction",
			    wc->byte_len);
		return NULL;
	}
	if (unlikely(wc->byte_len != txn_wire_len(command, step))) {
		krping_fail(txn_worker(queue), -EBADMSG,
			    "a message of transaction %llu came out of order, or not with %u bytes",
			    command->n, txn_wire_len(command, step));
		return NULL;
	}
	if (invalidates(command, step) && take_invalidation(command, wc))
		return NULL;
	if (step == command->script->steps)
		krping_buf_read(slice->buf, slice->offset + step->len, command->keys,
				command->script->transfers * sizeof(*command->keys));
	if (txn_check_data(command, step, slice, "a transaction's message"))
		return NULL;
	command->arrived++;
	txn_count(queue->txn, KRPING_RECVS, step->len);
	return command;
}
