/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_WATCH_H
#define KRPING_MODES_COMMON_WATCH_H

#include "core/session/ctl.h"
#include "core/task/klog.h"

/* What happens beside a case, at one end. */
struct krping_watch {
	struct krping_session *s;
	struct krping_error found;
	struct krping_klog log;
	struct ib_event_handler events;
	struct delayed_work watchdog;
	unsigned long patience;
	unsigned long blocked_at;	/* the worker's seen_at, when it was last found blocked */
	u32 stalls;
	bool gave_up;
	int pd_users;
	/* Optional; writes the record of a case whose thread will not come back to do it. */
	void (*give_up)(struct krping_watch *watch, const struct krping_cause *cause);
	void *context;
};

struct krping_watch *krping_watch_create(struct krping_session *s);
void krping_watch_begin(struct krping_watch *watch);
void krping_watch_end(struct krping_watch *watch);
int krping_watch_bear(struct krping_watch *watch);
int krping_watch_tell(struct krping_watch *watch);
int krping_watch_hear(struct krping_watch *watch);

#endif
