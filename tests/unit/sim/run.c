// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Taking a plan's actions, after run.c, await.c and link.c in modes/explore/. A wait runs out
 * when the devices have nothing left to do.
 */
#include "host.h"
#include "lib/explore/blame.h"
#include "lib/explore/judge.h"
#include "lib/explore/memory.h"
#include "lib/explore/plan.h"

static struct sim_host hosts[EXPLORE_ENDS];

static u8 *take(struct explore_memory *memory, u32 offset, u32 len)
{
	struct sim_host *host = &hosts[memory == &hosts[EXPLORE_SERVER].memory];
	u32 end = explore_is_flat(offset) ? EXPLORE_BYTES : host->m->terms.pages_bytes;

	CHECK(offset + len <= end);
	return host->dev->memory + offset;
}

static void give_back(struct explore_memory *memory, u32 offset, u32 len)
{
}

static bool abandoned(void)
{
	return hosts[0].m->abandoned || hosts[1].m->abandoned;
}

static bool stopped(void)
{
	return hosts[0].m->finding.name.rule || hosts[1].m->finding.name.rule || abandoned();
}

/* Returns whether there was a completion. Those of a destroyed queue pair are gone. */
static bool poll_one(struct sim_host *host, u32 cq)
{
	struct sim_cqe *cqe = sim_poll(&host->dev->cqs[cq]);

	if (cqe && host->dev->qps[cqe->link].state != SIM_DESTROYED)
		explore_completed(host->m, &host->m->requests[cqe->id], &cqe->wc, cqe->link, cq);
	return cqe;
}

/* Either end may poll at any time, except for its lazy queues. */
static bool let_time_pass(void)
{
	const struct explore_model *m = hosts[0].m;
	u32 cq = m->nr_cqs ? random() % m->nr_cqs : 0;

	if (m->nr_cqs && !m->cqs[cq].lazy)
		poll_one(&hosts[m->cqs[cq].end], cq);
	return sim_step();
}

#define COMES(condition) ({					\
	bool came, alive = true;				\
								\
	while (!(came = (condition)) && alive && !stopped())	\
		alive = let_time_pass();			\
	came || stopped();					\
})

static void find(struct sim_host *host, enum explore_rule rule, enum explore_subject subject,
		 const char *what)
{
	explore_find(host->m, (struct explore_name){ rule, subject }, "%s", what);
}

static bool is_over(struct sim_host *host, const struct explore_action *action)
{
	const struct explore_request *req = &host->m->requests[action->request];

	while (!explore_is_over(host->m, req))
		if (!poll_one(host, action->cq))
			return false;
	return true;
}

static void await_request(struct sim_host *host, const struct explore_action *action)
{
	const struct explore_request *req = &host->m->requests[action->request];

	if (!COMES(is_over(host, action)))
		explore_blame(host->m, explore_overdue_rule(host->m, req), req, "never ended");
}

static void await_count(struct sim_host *host, const u32 *events, struct explore_count due,
			enum explore_subject subject)
{
	if (!COMES(*events >= due.least))
		find(host, EXPLORE_RULE_SILENT, subject, "too few events");
	else if (!stopped() && *events > due.most)
		find(host, EXPLORE_RULE_SPURIOUS, subject, "too many events");
}

static void count_events(struct sim_host *host, const struct explore_action *action)
{
	struct explore_count any = { 0, host->m->cqs[action->cq].armings };

	await_count(host, &host->dev->cqs[action->cq].events,
		    host->excused[action->cq] ? any : action->events, EXPLORE_OF_CQ);
}

static struct sim_cq *cq_for(struct sim_host *host, u32 index)
{
	struct sim_cq *cq = &host->dev->cqs[index];
	u32 room = 2 * host->m->nr_requests;

	cq->entries = host->m->cqs[index].entries;
	cq->cqes = cq->cqes ?: sim_alloc(room * sizeof(*cq->cqes));
	return cq;
}

static void open_end(enum explore_end end, u32 index)
{
	struct sim_host *host = &hosts[end];
	const struct explore_step *how = &host->m->links[index].how;
	const struct explore_side *side = &host->m->links[index].sides[end];
	struct sim_qp *qp = &host->dev->qps[index];

	*qp = (struct sim_qp) {
		.dev = host->dev, .peer = &sim.devs[!end].qps[index], .link = index,
		.state = how->deaf && end == EXPLORE_SERVER ? SIM_INIT : SIM_RTS,
		.scq = cq_for(host, side->scq), .rcq = cq_for(host, side->rcq),
		.rq = how->shared ? &host->dev->srq : &qp->own_rq,
		.signal_all = how->signal_all, .mute = sim.iwarp && end == EXPLORE_SERVER,
		.datagram = how->datagram, .mtu = how->mtu, .rnr_retry = how->rnr_retry,
	};
	host->m->links[index].sides[!end].qpn = index;
	host->m->links[index].sides[!end].keeps_rnr_timer = true;
	sim_queue_init(&qp->sq, how->depth, max(side->send_sge, 1U));
	if (!how->shared)
		sim_queue_init(qp->rq, how->depth, max(side->recv_sge, 1U));
	else if (!qp->rq->wrs)
		sim_queue_init(qp->rq, host->m->srqs[end].depth, max(host->m->srqs[end].sge, 1U));
}

static void query(struct sim_host *host, const struct sim_qp *qp, bool broken)
{
	if (qp->state == SIM_ERR && explore_is_impatient(&host->m->links[qp->link].how))
		return;
	if (broken ? qp->state != SIM_ERR && (!sim.iwarp || qp->state == SIM_RTS) :
		     qp->state != SIM_RTS)
		find(host, EXPLORE_RULE_QUERY, EXPLORE_OF_QP, "another state");
}

static void change_state(struct sim_qp *qp, enum explore_verb verb)
{
	CHECK(qp->state != SIM_DESTROYED);
	if (verb == EXPLORE_DO_LISTEN) {
		CHECK(qp->state == SIM_INIT);
		qp->state = SIM_RTS;
	} else if (verb == EXPLORE_DO_DISCONNECT && sim.iwarp && qp->state == SIM_RTS) {
		qp->state = SIM_CLOSING;
	} else {
		qp->state = verb == EXPLORE_DO_DESTROY ? SIM_DESTROYED : SIM_ERR;
	}
}

/* A handler posts once it has seen its own request complete. */
static void post(struct sim_host *host, const struct explore_action *action)
{
	struct explore_request *req = &host->m->requests[action->request];

	if (req->trigger)
		await_request(host, &(struct explore_action) {
			.request = req->trigger, .cq = explore_side_of(host->m, req)->scq });
	if (!stopped())
		sim_post(host, req);
}

static void act(struct sim_host *host, const struct explore_action *action)
{
	const struct explore_step *step = &host->m->program->steps[action->step];
	enum explore_arming arming = step->solicited ? EXPLORE_FOR_SOLICITED : EXPLORE_FOR_ANY;
	struct sim_device *dev = host->dev;
	struct sim_qp *qp = &dev->qps[action->link];

	switch (action->verb) {
	case EXPLORE_DO_OPEN:
		open_end(EXPLORE_CLIENT, action->link);
		open_end(EXPLORE_SERVER, action->link);
		sim.nr_links++;
		break;
	case EXPLORE_DO_POST:
		post(host, action);
		break;
	case EXPLORE_DO_AWAIT:
		await_request(host, action);
		break;
	case EXPLORE_DO_ARM:
		host->excused[action->cq] |= sim_arm(&dev->cqs[action->cq], arming, action->flag);
		break;
	case EXPLORE_DO_COUNT_EVENTS:
		count_events(host, action);
		break;
	case EXPLORE_DO_QUERY:
		query(host, qp, action->flag);
		break;
	case EXPLORE_DO_LIMIT:
		dev->limit = step->level;
		break;
	case EXPLORE_DO_COUNT_LIMITS:
		await_count(host, &dev->limit_events, action->events, EXPLORE_OF_SRQ);
		break;
	case EXPLORE_DO_AWAIT_ACCESS_EVENT:
		if (!COMES(qp->access_event || qp->closed))
			find(host, EXPLORE_RULE_SILENT, EXPLORE_OF_QP, "no access event");
		break;
	case EXPLORE_DO_AWAIT_LAST_WQE:
		if (!COMES(qp->last_wqe))
			find(host, EXPLORE_RULE_SILENT, EXPLORE_OF_QP, "no last WQE event");
		break;
	case EXPLORE_DO_RESET:
		sim_qp_reset(qp, action->sq_psn, action->rq_psn);
		explore_was_reset(host->m, action);
		break;
	case EXPLORE_DO_CREATE:
	case EXPLORE_DO_RESIZE_SRQ:
	case EXPLORE_DO_PAUSE:
	case EXPLORE_DO_RESIZE:
		break;
	default:
		change_state(qp, action->verb);
	}
}

/* From no time at all, as within a chain, to enough for the devices to fall idle. */
static void dawdle(u32 pace)
{
	u32 turns = one_in(pace) ? 1 << random_in(0, 6) : 0;

	while (turns && !stopped() && let_time_pass())
		turns--;
}

/* An end tells the other of its keys as it passes the turn. */
static void take_actions(void)
{
	u32 pace = 1 << random_in(0, 5), i, key;
	enum explore_end end;

	for (i = 0; i < hosts[0].m->nr_actions && !stopped(); i++) {
		end = hosts[0].m->actions[i].end;
		for (key = 1; key <= EXPLORE_KEYS; key++)
			hosts[end].m->keys[!end][key].value = hosts[!end].keys[key];
		act(&hosts[end], &hosts[end].m->actions[i]);
		dawdle(pace);
	}
}

static void take_stock(struct sim_host *host, bool finished)
{
	const struct sim_qp *qp;
	u32 i;

	for (i = 0; i < host->m->nr_cqs; i++)
		while (poll_one(host, i))
			;
	if (!finished)
		return;
	for (qp = host->dev->qps; qp < host->dev->qps + sim.nr_links; qp++)
		if (!host->m->links[qp->link].causes && qp->state != SIM_RTS)
			find(host, EXPLORE_RULE_BROKE, EXPLORE_OF_QP, "a connection has ended");
	explore_memory_check(host->m);
}

static bool prepare(enum explore_end end, const struct explore_terms *terms,
		    const struct explore_program *program, u64 seed)
{
	static struct explore_model client, server;
	struct explore_model *m = end == EXPLORE_CLIENT ? &client : &server;

	hosts[end] = (struct sim_host){ m, &sim.devs[end], { take, give_back } };
	m->terms = *terms;
	m->end = end;
	m->memory = &hosts[end].memory;
	if (!explore_plan(m, program))
		return false;
	explore_memory_prepare(m, seed);
	sim_register_bases(&hosts[end]);
	return true;
}

const struct explore_finding *sim_run(const struct explore_terms *terms,
				      const struct explore_program *program, enum sim_bug bug,
				      u32 rarity)
{
	static const struct explore_finding no_verdict;
	const struct explore_finding *own, *peers;
	u64 seed = random_u64();
	bool finished;

	sim_reset(terms->iwarp, bug, rarity);
	if (!prepare(EXPLORE_CLIENT, terms, program, seed))
		return NULL;
	CHECK(prepare(EXPLORE_SERVER, terms, program, seed));
	take_actions();
	finished = !stopped();
	take_stock(&hosts[EXPLORE_CLIENT], finished);
	take_stock(&hosts[EXPLORE_SERVER], finished);
	if (abandoned())
		return &no_verdict;
	own = &hosts[EXPLORE_CLIENT].m->finding;
	peers = &hosts[EXPLORE_SERVER].m->finding;
	return peers->name.rule && (!own->name.rule || peers->name.rule < own->name.rule) ? peers :
											    own;
}
