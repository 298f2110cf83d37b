/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_PAYLOAD_H
#define KRPING_MODES_COMMON_PAYLOAD_H

#include "core/fabric/slice.h"
#include "core/session/connect.h"

#define KRPING_PAYLOAD_OPTIONS	"mem_mode server_inv read_inv local_dma_lkey"

/* What a payload is opened for. */
#define KRPING_OUR_SOURCE	BIT(0)	/* of a WRITE or a SEND */
#define KRPING_OUR_SINK		BIT(1)	/* of a READ */
#define KRPING_PEER_READS	BIT(2)
#define KRPING_PEER_WRITES	BIT(3)

/* A slice with a buffer to itself, whose keys are handled as mem_mode= says. */
struct krping_payload {
	struct krping_session *s;
	struct krping_slice slice;	/* has keys while it is open */
	struct krping_mr *mr[2];	/* in turn, so that one is free while the other unbinds */
	unsigned int uses;
	struct ib_sge sge;		/* of all of it, for a request to point at */
};

int krping_payload_tune(struct krping_opts *opts, const u32 *limits, struct seq_buf *why);
u32 krping_payload_most(const struct krping_opts *opts, const u32 *limits);
u64 krping_payload_cost(u32 len);
int krping_payload_init(struct krping_payload *payload, struct krping_session *s, u32 len,
			unsigned int uses);
void krping_payload_resize(struct krping_payload *payload, u32 len, unsigned int uses);
void krping_payload_move(struct krping_payload *payload, u64 random);
int krping_payload_open(struct krping_payload *payload, unsigned int use,
			struct krping_chain *chain);
void krping_payload_close(struct krping_payload *payload, struct krping_chain *chain);
void krping_payload_invalidated(struct krping_payload *payload);

#endif
