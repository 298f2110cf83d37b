// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Where a program's datagrams go. */
#include "modes/explore/explore.h"

void explore_address(struct explorer *x, const struct explore_request *req, struct ib_ud_wr *wr)
{
	struct explore_route *route = &x->o.routes[req->link];
	enum explore_handle handle = explore_step_of(x->m, req)->ah;
	struct krping_dest dest = route->dest;

	explore_doing(x, EXPLORE_OF_SEND, EXPLORE_BY_DATAGRAM);
	if (handle == EXPLORE_AH_REPLY)
		krping_ud_sender(x->s, &route->wc, &route->grh, &dest);
	else if (handle == EXPLORE_AH_CLASS)
		krping_ud_detour(x->s, dest.qpn, &dest);
	wr->ah = dest.ah;
	wr->remote_qpn = dest.qpn;
	wr->remote_qkey = dest.qkey ^ (req->flaw == EXPLORE_FLAW_QKEY);
}

/* Call it before the model sees @wc, and changes the buffer. */
void explore_note_sender(struct explorer *x, const struct explore_request *recv,
			 const struct ib_wc *wc)
{
	const struct explore_segment *seg = explore_first(x->m, &recv->own);
	struct explore_route *route = &x->o.routes[recv->link];
	u32 at, len;

	route->wc = *wc;
	for (at = 0; at < sizeof(route->grh) && !wc->status; at += len, seg++) {
		len = min_t(u32, seg->len, sizeof(route->grh) - at);
		krping_buf_read(explore_is_flat(seg->offset) ? x->flat : x->pages,
				seg->offset % EXPLORE_PAGES_BYTES, (u8 *)&route->grh + at, len);
	}
}
