// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The trace and the counters of a record. */
#include <linux/slab.h>

#include "core/session/evidence.h"

struct gathering {
	struct krping_evidence evidence;
	struct krping_snapshot own;
};

/* At the start of a round or a case. */
void krping_evidence_restart(struct krping_session *s)
{
	krping_traces_restart(&s->traces);
	krping_trace_tick(&s->worker);
	if (s->hw_stats)
		krping_hw_stats_mark(s->hw_stats);
}

/* @peers may be NULL. The caller kvfree()s the result; without memory, a record has none. */
struct krping_evidence *krping_evidence_gather(struct krping_session *s,
					       const struct krping_snapshot *peers, bool counters)
{
	struct gathering *g = kvzalloc(sizeof(*g), GFP_KERNEL | __GFP_NOWARN);

	if (!g)
		return NULL;
	g->evidence.traced = true;
	krping_traces_snapshot(&s->traces, &g->own);
	krping_snapshot_describe(&g->own, s->client ? "client" : "server", &g->evidence);
	if (peers)
		krping_snapshot_describe(peers, krping_peer_role(s), &g->evidence);
	if (counters && s->hw_stats)
		krping_hw_stats_moved(s->hw_stats, &g->evidence);
	return &g->evidence;
}

/* The same with only the counters. */
struct krping_evidence *krping_evidence_counters(struct krping_session *s)
{
	struct krping_evidence *evidence = kvzalloc(sizeof(*evidence), GFP_KERNEL | __GFP_NOWARN);

	if (evidence)
		krping_hw_stats_moved(s->hw_stats, evidence);
	return evidence;
}
