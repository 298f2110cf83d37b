// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* How a server moves payloads: txn as mem_mode= says, and io by rdma_rw as nvmet does. */
#include "core/task/resource.h"
#include "modes/txn/txn.h"

/* More would make a card's queue entries needlessly large. */
#define MOST_SEGMENTS	16U
/* The fewest pages that the RDMA core registers at a time, and its requests for each time. */
#define RW_MR_PAGES	32
#define RW_MR_REQUESTS	3
#define DATA_GUARD	0xb5

static const char read_data[] = "the data that the server read";

static int payloads_equip(struct txn_command *command)
{
	const struct txn *txn = command->queue->txn;
	const struct txn_script *script = txn->plan.scripts;
	const struct txn_step *step;
	int err;

	command->payloads = krping_alloc(&txn->s->worker,
					 script->transfers * sizeof(*command->payloads));
	err = krping_error(&txn->s->worker);
	for (step = script->steps; step < script->steps + script->nr_steps && !err; step++)
		if (txn_is_transfer(step))
			err = krping_payload_init(&command->payloads[step->index], txn->s,
						  step->len,
						  step->op == KRPING_TXN_READ ? KRPING_OUR_SINK :
										KRPING_OUR_SOURCE);
	return err;
}

static int payloads_start(struct txn_command *command, const struct txn_step *step,
			  struct krping_chain *chain)
{
	struct ib_rdma_wr *wr = &command->wrs[command->step].rdma;
	struct krping_payload *payload = &command->payloads[step->index];
	bool read = step->op == KRPING_TXN_READ;
	int err;

	txn_prepare_payload(command, step, read);
	err = krping_payload_open(payload, payload->uses, chain);
	*wr = (struct ib_rdma_wr) {
		.wr = {
			.opcode		= read ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE,
			.sg_list	= &payload->sge,
			.num_sge	= 1,
		},
		.remote_addr	= be64_to_cpu(command->keys[step->index].addr),
		.rkey		= be32_to_cpu(command->keys[step->index].rkey),
	};
	if (read && payload->s->opts.read_inv) {
		wr->wr.opcode = IB_WR_RDMA_READ_WITH_INV;
		wr->wr.ex.invalidate_rkey = payload->sge.lkey;
		krping_payload_invalidated(payload);
	}
	krping_chain_add(chain, &wr->wr);
	return err;
}

static int payloads_end(struct txn_command *command, const struct txn_step *step)
{
	if (!step)
		return 0;
	return txn_check_data(command, step, &command->payloads[step->index].slice, read_data);
}

const struct txn_mover txn_by_payloads = { payloads_equip, payloads_start, payloads_end };

/* The segments in a request. On iWARP a READ goes to a registered sink, which needs only one. */
u32 txn_rw_segments(const u32 *limits, u32 len)
{
	u32 most = min(limits[KRPING_LIMIT_SGE], MOST_SEGMENTS);

	if (!limits[KRPING_LIMIT_READ_INV])
		most = min(most, limits[KRPING_LIMIT_READ_SGE]);
	return max(min_t(u32, most, DIV_ROUND_UP(len, SZ_4K)), 1U);
}

/* The most requests that rdma_rw makes for @len bytes, by either of its ways. */
u32 txn_rw_requests(const u32 *limits, u32 len)
{
	u32 pages = DIV_ROUND_UP(len, SZ_4K);

	return max(DIV_ROUND_UP(pages, txn_rw_segments(limits, len)),
		   RW_MR_REQUESTS * DIV_ROUND_UP(pages, RW_MR_PAGES));
}

static void data_free(void *object)
{
	sg_free_table(&((struct txn_data *)object)->sgt);
}

static const struct krping_resource_ops data_ops = { .free = data_free };

/* The data starts in the second page, after its guard bytes. */
static int rw_equip(struct txn_command *command)
{
	const struct txn *txn = command->queue->txn;
	u32 len = txn->plan.transfer_len[0], pages = DIV_ROUND_UP(len, PAGE_SIZE), i;
	struct krping_worker *w = &txn->s->worker;
	struct scatterlist *sg;
	struct krping_buf *buf;

	if (!len)
		return 0;
	buf = krping_buf_alloc(w, NULL, PAGE_SIZE + len + KRPING_GUARD_BYTES, KRPING_SCATTERED);
	command->data = krping_resource_alloc(w, sizeof(*command->data), &data_ops);
	if (!command->data || krping_charge(w, command->data, pages * sizeof(*sg)))
		return krping_error(w);
	if (sg_alloc_table(&command->data->sgt, pages, GFP_KERNEL | __GFP_NOWARN))
		return krping_fail(w, -ENOMEM, "cannot allocate a list of %u pages", pages);
	for_each_sg(command->data->sgt.sgl, sg, pages, i)
		sg_set_page(sg, buf->blocks[i + 1].page, PAGE_SIZE, 0);
	command->data->slice = (struct krping_slice){ buf, PAGE_SIZE, len, DATA_GUARD };
	return 0;
}

static void rw_unmap(struct txn_command *command)
{
	struct txn_data *data = command->data;
	struct ib_qp *qp = command->queue->conn->qp;

	if (!data || !data->last)
		return;
	rdma_rw_ctx_destroy(&data->ctx, qp, qp->port, data->sgt.sgl, data->nents, data->dir);
	data->last->length = PAGE_SIZE;
	data->last = NULL;
}

static int rw_map(struct txn_command *command, u32 len, enum dma_data_direction dir)
{
	struct txn_data *data = command->data;
	struct ib_qp *qp = command->queue->conn->qp;
	struct scatterlist *last = data->sgt.sgl;
	int ret;

	for (data->nents = 1; len > PAGE_SIZE; len -= PAGE_SIZE, data->nents++)
		last = sg_next(last);
	last->length = len;
	ret = rdma_rw_ctx_init(&data->ctx, qp, qp->port, data->sgt.sgl, data->nents, 0,
			       be64_to_cpu(command->keys->addr), be32_to_cpu(command->keys->rkey),
			       dir);
	if (ret < 0)
		return krping_fail_call(txn_worker(command->queue), ret, "make an rdma_rw context");
	data->last = last;
	data->dir = dir;
	return 0;
}

static int rw_start(struct txn_command *command, const struct txn_step *step,
		    struct krping_chain *chain)
{
	struct ib_qp *qp = command->queue->conn->qp;
	bool read = step->op == KRPING_TXN_READ;
	struct txn_data *data = command->data;
	struct ib_send_wr *wr, *next;
	int err;

	if (command->queue->txn->validate) {
		data->slice.len = step->len;
		krping_slice_set_guards(&data->slice);
		krping_slice_fill(&data->slice, step->len,
				  krping_flip(txn_pattern(command, step), read));
	}
	err = rw_map(command, step->len, read ? DMA_FROM_DEVICE : DMA_TO_DEVICE);
	if (err)
		return err;
	for (wr = rdma_rw_ctx_wrs(&data->ctx, qp, qp->port, NULL, NULL); wr; wr = next) {
		next = wr->next;
		wr->send_flags &= ~IB_SEND_SIGNALED;
		krping_chain_add(chain, wr);
	}
	return 0;
}

/* The data is the CPU's again only when it is unmapped. */
static int rw_end(struct txn_command *command, const struct txn_step *step)
{
	rw_unmap(command);
	return step ? txn_check_data(command, step, &command->data->slice, read_data) : 0;
}

const struct txn_mover txn_by_rdma_rw = { rw_equip, rw_start, rw_end, rw_unmap };
