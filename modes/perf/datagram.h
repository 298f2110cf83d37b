/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_PERF_DATAGRAM_H
#define KRPING_MODES_PERF_DATAGRAM_H

#include "core/session/barrier.h"
#include "modes/common/ud.h"
#include "modes/perf/perf.h"

/* How far back a datagram that comes twice is recognised. */
#define HISTORY		4096

struct datagrams {
	struct krping_session *s;
	struct krping_threads *group;
	struct krping_conn *conn;
	bool latency, drives, answers;
	u32 size, batch;
	struct krping_pool out, in;
	struct krping_stream mine, theirs;
	struct krping_dest to, peer;
	struct krping_broadcast *broadcast;	/* only at a server that has barrier */
	struct ib_ud_wr *wrs;
	struct ib_sge *sges;
	u32 slice;

	u64 sent, first_sent;
	u64 echoed;		/* the number of the newest of ours that came back, plus one */
	u64 echoes;		/* that have come back, in time or not */
	u64 longest_ns;		/* of a round trip in this phase */
	u64 late, late_since;	/* the first whose echo is overdue, and when it was sent or 0 */
	u64 next, got;		/* the peer's: the newest number plus one, and how many */
	u64 metered;		/* how many of those the meter has had */
	DECLARE_BITMAP(seen, HISTORY);
	u64 answered;		/* as far as it has been echoed or acknowledged */
	u64 expected, first_expected;

	bool paced;		/* both ends know of acknowledgments */
	u32 window;
	struct krping_pacer own_pacer, *pacer;
	struct krping_receiver *receiver;	/* the peer, if this end sends a paced stream */
	u64 loss_told, loss_heard;
};

int perf_ud_post_recv(struct datagrams *d, u32 buffer);
void perf_ud_on_recv(struct krping_queue *rq, u64 buffer, const struct ib_wc *wc);
int perf_ud_all_lost(struct datagrams *d, struct krping_worker *w, int err);
void perf_ud_end_phase(struct datagrams *d);
int perf_ud_loop(struct krping_thread *thread);

#endif
