// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The requests of lib/window.h, carried out with real windows. */
#include <endian.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tools/mw-peer/peer.h"

/* The addresses that the client sees, in place of this process's own. */
#define IOVA_BASE	0x6b7200000000ULL
/* Each region, and then the probes, start this far apart: on a page, whatever its size. */
#define STRIDE		0x10000
#define PROBE_AT	(KRPING_MW_REGIONS * STRIDE)
#define MEMORY_LEN	(PROBE_AT + STRIDE)
#define LINK_DEPTH	4

struct region {
	struct ibv_mr *mr;
	u64 addr;
};

struct link {
	struct conn conn;
	struct ibv_pd *foreign;
	struct region probe;
	struct ibv_mr *inbox_mr;
	u8 inbox[KRPING_MW_SEND_LEN];
	struct work send, recv;
	bool noted;			/* its receive has been applied to the windows */
	bool usable;
};

struct window {
	struct ibv_mw *mw;
	bool bound;
};

/* All of one case. */
struct scene {
	struct region regions[KRPING_MW_REGIONS];
	struct window windows[KRPING_MW_WINDOWS];
	struct link links[KRPING_MW_LINKS];
	bool begun;
};

struct owner {
	struct session *s;
	u8 *memory;
	struct scene scene;
	struct krping_mw_request request;
	struct krping_mw_reply reply;
};

static void trouble(struct owner *o, const char *what, int err)
{
	printf("cannot %s: %s\n", what, strerror(err));
	o->reply.status = KRPING_MW_TROUBLE;
}

static bool register_region(struct owner *o, struct region *region, struct ibv_pd *pd, size_t at,
			    size_t len, unsigned int access)
{
	region->addr = IOVA_BASE + at;
	region->mr = ibv_reg_mr_iova2(pd, o->memory + at, len, region->addr, access);
	if (!region->mr) {
		region->addr = (uintptr_t)o->memory + at;
		region->mr = ibv_reg_mr(pd, o->memory + at, len, access);
	}
	if (!region->mr)
		trouble(o, "register a region", errno);
	return region->mr;
}

static void close_link(struct link *link)
{
	conn_close(&link->conn);
	if (link->probe.mr)
		ibv_dereg_mr(link->probe.mr);
	if (link->inbox_mr)
		ibv_dereg_mr(link->inbox_mr);
	if (link->foreign)
		ibv_dealloc_pd(link->foreign);
}

/* A bound window holds on to its region, and one of type 2 to its queue pair. */
static void clear_scene(struct owner *o)
{
	struct scene *scene = &o->scene;
	int i;

	for (i = 0; i < KRPING_MW_WINDOWS; i++)
		if (scene->windows[i].mw)
			ibv_dealloc_mw(scene->windows[i].mw);
	for (i = 0; i < KRPING_MW_LINKS; i++)
		close_link(&scene->links[i]);
	for (i = 0; i < KRPING_MW_REGIONS; i++)
		if (scene->regions[i].mr)
			ibv_dereg_mr(scene->regions[i].mr);
	/* The links' last completions point into the scene. */
	device_reap(&o->s->dev);
	memset(scene, 0, sizeof(*scene));
}

static unsigned int remote_access(const struct owner *o, u64 rights)
{
	bool atomics = o->s->dev.attr.atomic_cap != IBV_ATOMIC_NONE;

	return (rights & KRPING_MW_READ ? IBV_ACCESS_REMOTE_READ : 0) |
	       (rights & KRPING_MW_WRITE ? IBV_ACCESS_REMOTE_WRITE : 0) |
	       (rights & KRPING_MW_ATOMIC && atomics ? IBV_ACCESS_REMOTE_ATOMIC : 0);
}

/*
 * A window's rights are its own. Region 0 has every right, which exposes a driver that
 * grants the region's; region 1 has none, which exposes one that demands them.
 */
static void begin(struct owner *o)
{
	enum ibv_mw_type type = o->request.kind == KRPING_MW_TYPE1 ? IBV_MW_TYPE_1 : IBV_MW_TYPE_2;
	struct ibv_pd *pd = o->s->dev.pd;
	struct scene *scene = &o->scene;
	int i;

	clear_scene(o);
	for (i = 0; i < KRPING_MW_REGIONS; i++)
		if (!register_region(o, &scene->regions[i], pd, i * STRIDE, KRPING_MW_REGION_LEN,
				     IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND |
				     remote_access(o, i ? 0 : ~0ULL)))
			return;
	for (i = 0; i < KRPING_MW_WINDOWS; i++) {
		scene->windows[i].mw = ibv_alloc_mw(pd, type);
		if (!scene->windows[i].mw) {
			trouble(o, "allocate a window", errno);
			return;
		}
	}
	scene->begun = true;
	o->reply.flag = htobe16(1) == 1;
}

static int open_link(struct owner *o, struct link *link, struct ibv_pd *pd)
{
	struct caller *caller = &o->s->listener->link;
	struct device *dev = &o->s->dev;
	int err;

	link->inbox_mr = ibv_reg_mr(pd, link->inbox, sizeof(link->inbox), IBV_ACCESS_LOCAL_WRITE);
	if (!link->inbox_mr)
		return -errno;
	err = conn_prepare(&link->conn, caller, dev, pd, LINK_DEPTH);
	if (!err)
		err = conn_post_recv(&link->conn, &link->recv, link->inbox_mr, link->inbox,
				     sizeof(link->inbox));
	if (err)
		return err;
	return conn_accept(&link->conn, caller, dev);
}

static void accept_link(struct owner *o, struct link *link)
{
	struct session *s = o->s;
	u64 deadline = now() + s->timeout;
	struct ibv_pd *pd = s->dev.pd;
	int err;

	o->reply.status = KRPING_MW_STUCK;
	while (!s->listener->link.id)
		if (!waiting(s, deadline))
			return;
	if (o->request.flag) {
		link->foreign = ibv_alloc_pd(s->dev.verbs);
		pd = link->foreign;
	}
	err = pd && register_region(o, &link->probe, pd, PROBE_AT, KRPING_MW_PROBE_LEN,
				    IBV_ACCESS_REMOTE_READ) ? open_link(o, link, pd) : -errno;
	while (!err && !link->conn.up && !link->conn.ended)
		if (!waiting(s, deadline))
			return;
	if (!link->conn.up) {
		trouble(o, "accept a connection", err ? -err : ECONNRESET);
		caller_refuse(&s->listener->link, "krping-mw-peer could not set it up");
		return;
	}
	link->usable = true;
	link->send.done = true;
	o->reply.status = KRPING_MW_DONE;
	o->reply.addr = link->probe.addr;
	o->reply.key = link->probe.mr->rkey;
}

/* True if @work succeeds; otherwise the reply says how it did not. */
static bool completes(struct owner *o, const struct work *work)
{
	u64 deadline = now() + o->s->timeout;

	while (!work->done && waiting(o->s, deadline))
		continue;
	if (!work->done)
		o->reply.status = KRPING_MW_STUCK;
	else if (work->wc.status)
		o->reply.status = KRPING_MW_REFUSED;
	return !o->reply.status;
}

/* Finish a request that the device may refuse. @err is what posting it returned. */
static bool carried_out(struct owner *o, struct link *link, int err)
{
	link->send.done = err;
	if (!err)
		return completes(o, &link->send);
	o->reply.status = KRPING_MW_REFUSED;
	return false;
}

static int post(struct link *link, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;

	wr->wr_id = (uintptr_t)&link->send;
	wr->send_flags = IBV_SEND_SIGNALED;
	return ibv_post_send(link->conn.id->qp, wr, &bad);
}

/* A SEND_WITH_INV frees a window whether or not the client asks about its receive. */
static void note_invalidations(struct owner *o)
{
	struct window *windows = o->scene.windows;
	struct link *link;
	int i;

	for (link = o->scene.links; link < o->scene.links + KRPING_MW_LINKS; link++) {
		const struct ibv_wc *wc = &link->recv.wc;

		if (!link->recv.done || link->noted)
			continue;
		link->noted = true;
		/* rxe does not set IBV_WC_WITH_INV, and a driver may ignore the key byte. */
		for (i = 0; i < KRPING_MW_WINDOWS; i++)
			if (!wc->status && wc->invalidated_rkey >> 8 == windows[i].mw->rkey >> 8)
				windows[i].bound = false;
	}
}

static bool invalidate(struct owner *o, struct link *link, struct window *window)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_LOCAL_INV, .invalidate_rkey = window->mw->rkey };

	/* rxe would follow a NULL pointer. */
	if (window->mw->type == IBV_MW_TYPE_2 && !window->bound) {
		trouble(o, "unbind a type 2 window that is free", EINVAL);
		return false;
	}
	carried_out(o, link, post(link, &wr));
	if (o->reply.status != KRPING_MW_REFUSED)
		window->bound = false;
	return !o->reply.status;
}

/* The range is not checked here: the device's own check is under test. */
static void bind_window(struct owner *o, struct link *link, struct window *window)
{
	const struct krping_mw_request *request = &o->request;
	const struct region *region = &o->scene.regions[request->region];
	struct ibv_mw_bind_info info = {
		region->mr, region->addr + request->offset, request->len,
		remote_access(o, request->rights)
	};
	struct ibv_mw *mw = window->mw;
	u32 old = mw->rkey, key = ibv_inc_rkey(old);
	int err;

	o->reply.addr = region->addr;
	o->reply.key = key;
	if (mw->type == IBV_MW_TYPE_1) {
		err = ibv_bind_mw(link->conn.id->qp, mw, &(struct ibv_mw_bind) {
			(uintptr_t)&link->send, IBV_SEND_SIGNALED, info });
		/* Here the provider chooses the key, and takes it for granted. */
		if (!err)
			o->reply.key = mw->rkey;
	} else {
		if (window->bound && (!request->flag || !request->len) &&
		    !invalidate(o, link, window))
			return;
		if (!request->len)
			return;
		err = post(link, &(struct ibv_send_wr) {
			.opcode = IBV_WR_BIND_MW, .bind_mw = { mw, key, info } });
	}
	if (carried_out(o, link, err))
		window->bound = request->len;
	mw->rkey = o->reply.status ? old : o->reply.key;
}

static void receive(struct owner *o, struct link *link)
{
	if (!completes(o, &link->recv))
		return;
	o->reply.flag = !!(link->recv.wc.wc_flags & IBV_WC_WITH_INV);
	o->reply.key = link->recv.wc.invalidated_rkey;
}

static void use_link(struct owner *o, struct link *link, struct window *window)
{
	note_invalidations(o);
	if (!link->usable)
		o->reply.status = KRPING_MW_REFUSED;
	else if (o->request.op == KRPING_MW_RECEIVE)
		receive(o, link);
	else if (!link->send.done)
		o->reply.status = KRPING_MW_STUCK;
	else if (o->request.op == KRPING_MW_BIND)
		bind_window(o, link, window);
	else
		invalidate(o, link, window);
}

/* Returns false for a request that makes no sense at this point. */
static bool act(struct owner *o)
{
	struct window *window = &o->scene.windows[o->request.window];
	struct link *link = &o->scene.links[o->request.link];
	u8 *region = o->memory + o->request.region * STRIDE;
	u64 present = device_windows(&o->s->dev);
	u64 op = o->request.op;

	if (op == KRPING_MW_OFFER || op == KRPING_MW_END) {
		o->reply.key = BIT(KRPING_MW_TYPE1) | BIT(KRPING_MW_TYPE2);
		o->reply.addr = present;
	} else if (op == KRPING_MW_BEGIN && (present & BIT(o->request.kind))) {
		begin(o);
	} else if (op == KRPING_MW_BEGIN || !o->scene.begun) {
		return false;
	} else if (op == KRPING_MW_FILL) {
		krping_mw_fill(region, &o->request);
	} else if (op == KRPING_MW_CHECK) {
		krping_mw_check(region, &o->request, &o->reply);
	} else if (op == KRPING_MW_KEY) {
		o->reply.key = window->mw->rkey;
	} else if (op == KRPING_MW_CONNECT) {
		if (link->foreign || link->probe.mr)
			return false;
		accept_link(o, link);
	} else {
		use_link(o, link, window);
	}
	return true;
}

int owner_serve(struct owner *o)
{
	u64 words[KRPING_MSG_WORDS];
	struct session *s = o->s;

	do {
		if (ctl_recv_words(s, KRPING_MSG_TEST, words, KRPING_MW_REQUEST_WORDS, NEVER,
				   "a request for a window"))
			return s->err;
		memcpy(&o->request, words, sizeof(o->request));
		memset(&o->reply, 0, sizeof(o->reply));
		if (!krping_mw_request_valid(&o->request) || !act(o))
			return broke_protocol(s, "a request for a window that makes sense");
		memcpy(words, &o->reply, sizeof(o->reply));
	} while (!ctl_send_words(s, KRPING_MSG_TEST, words, KRPING_MW_REPLY_WORDS) &&
		 o->request.op != KRPING_MW_END);
	return s->err;
}

/* The regions have pages of their own, so a driver that oversteps one finds nothing of ours. */
struct owner *owner_new(struct session *s)
{
	struct owner *o = calloc(1, sizeof(*o));

	if (!o)
		return NULL;
	o->s = s;
	o->memory = mmap(NULL, MEMORY_LEN, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0);
	if (o->memory != MAP_FAILED)
		return o;
	free(o);
	return NULL;
}

void owner_free(struct owner *o)
{
	clear_scene(o);
	munmap(o->memory, MEMORY_LEN);
	free(o);
}
