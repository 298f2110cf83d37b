// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Noticing what a case does not look for: a kernel warning, a verb that blocks, an event that
 * nothing called for, and an object that outlives the case.
 */
#include <linux/stacktrace.h>

#include "core/task/resource.h"
#include "modes/common/watch.h"

/* A teardown waits for RCU, which may take this long on a busy host whatever timeout= is. */
#define LEAST_PATIENCE_MS	2000
#define LOOK_MS			250
/* A verb that has blocked this many times too long is taken never to return. */
#define HOPELESS		6
/* So many stalls end the suite, which would otherwise take hours. */
#define MOST_STALLS		3
#define FRAMES			8

static void describe_block(struct krping_watch *watch, struct krping_cause *cause)
{
	struct seq_buf text = krping_text(cause->reason, sizeof(cause->reason));
	unsigned long frames[FRAMES];
	unsigned int n = stack_trace_save_tsk(watch->s->worker.task, frames, FRAMES, 0), i;

	cause->v.err = -ETIMEDOUT;
	seq_buf_printf(&text, "a verb blocked for more than %u ms",
		       jiffies_to_msecs(watch->patience));
	for (i = 0; i < n; i++)
		seq_buf_printf(&text, "%s%ps", i ? " < " : ", in ", (void *)frames[i]);
}

/* Let the writer have a verdict, or a client see its server fall silent. */
static void give_up(struct krping_watch *watch, const struct krping_cause *cause)
{
	struct krping_session *s = watch->s;

	if (watch->gave_up)
		return;
	watch->gave_up = true;
	krping_error_raise(&s->error, cause);
	if (watch->give_up)
		watch->give_up(watch, cause);
	if (s->run->opts.verb != KRPING_SERVER)
		krping_error_raise(&s->run->error, cause);
	krping_error_raise(&s->ctl->error, cause);
}

/* A thread that only waits for a CPU is not blocked. */
static void look(struct work_struct *work)
{
	struct krping_watch *watch = container_of(work, struct krping_watch, watchdog.work);
	struct krping_worker *w = &watch->s->worker;
	bool blocked = !rcuwait_active(&w->waker.sleep) && !READ_ONCE(w->task->on_rq);
	unsigned long seen_at = READ_ONCE(w->seen_at);
	struct krping_cause cause = {};

	if (blocked && time_after(jiffies, seen_at + watch->patience)) {
		describe_block(watch, &cause);
		krping_error_raise(&watch->found, &cause);
		watch->stalls += watch->blocked_at != seen_at;
		watch->blocked_at = seen_at;
		if ((jiffies - seen_at) / HOPELESS > watch->patience)
			give_up(watch, &cause);
	}
	queue_delayed_work(system_long_wq, &watch->watchdog, msecs_to_jiffies(LOOK_MS));
}

static void on_device_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct krping_watch *watch = container_of(handler, struct krping_watch, events);

	krping_trace_event(&watch->s->worker, KRPING_TRACE_EVENT, 0, event->event, 0);
	if (event->event == IB_EVENT_DEVICE_FATAL ||
	    (event->event == IB_EVENT_PORT_ERR && event->element.port_num == watch->s->path.port))
		krping_error_set(&watch->found, -EIO, "the device raised the event \"%s\"",
				 ib_event_msg(event->event));
}

/* This pass comes before the watchdog could take the session's end for a stall. */
static void watch_stop(void *object)
{
	struct krping_watch *watch = object;

	cancel_delayed_work_sync(&watch->watchdog);
	ib_unregister_event_handler(&watch->events);
	WRITE_ONCE(watch->s->worker.notices, NULL);
}

static const struct krping_resource_ops watch_ops = { .stop = watch_stop };

struct krping_watch *krping_watch_create(struct krping_session *s)
{
	struct krping_worker *w = &s->worker;
	struct krping_watch *watch = krping_resource_alloc(w, sizeof(*watch), &watch_ops);

	if (!watch)
		return NULL;
	watch->s = s;
	watch->patience = max(w->timeout, msecs_to_jiffies(LEAST_PATIENCE_MS));
	krping_error_init(&watch->found);
	/* Only once, so that a warning between two cases fails the second. */
	krping_klog_start(&watch->log);
	WRITE_ONCE(w->notices, &watch->found);
	INIT_IB_EVENT_HANDLER(&watch->events, s->path.ib, on_device_event);
	ib_register_event_handler(&watch->events);
	INIT_DELAYED_WORK(&watch->watchdog, look);
	queue_delayed_work(system_long_wq, &watch->watchdog, msecs_to_jiffies(LOOK_MS));
	return watch;
}

void krping_watch_begin(struct krping_watch *watch)
{
	krping_error_clear(&watch->found);
	watch->pd_users = atomic_read(&watch->s->pd->usecnt);
}

/* Call it when all that the case made has been released. */
void krping_watch_end(struct krping_watch *watch)
{
	int left = atomic_read(&watch->s->pd->usecnt) - watch->pd_users;

	krping_klog_check(&watch->log, &watch->found);
	if (left > 0)
		krping_error_set(&watch->found, -EIO,
				 "%d objects of the case are still in its protection domain", left);
}

/* End the session if the driver stalls again and again. Returns the session's error. */
int krping_watch_bear(struct krping_watch *watch)
{
	if (READ_ONCE(watch->stalls) < MOST_STALLS)
		return krping_error_code(&watch->s->error);
	return krping_error_set(&watch->s->error, -ETIMEDOUT,
				"verbs have blocked %u times, so the other cases were not run",
				MOST_STALLS);
}

/* The server's last word on a case: nothing, or "t" for a time-out or "e", and the reason. */
int krping_watch_tell(struct krping_watch *watch)
{
	struct krping_session *s = watch->s;
	char text[KRPING_LINE_LEN + 1] = "";
	int err = krping_error_code(&watch->found);

	if (!krping_peer_has(s, KRPING_EVIDENCE))
		return err ? krping_error_forward(&watch->found, &s->error) : 0;
	if (err)
		snprintf(text, sizeof(text), "%c%s", err == -ETIMEDOUT ? 't' : 'e',
			 watch->found.cause.reason);
	return krping_send_text(s, text);
}

/* Add that to what the client has found. The caller first has the server release its part. */
int krping_watch_hear(struct krping_watch *watch)
{
	struct krping_session *s = watch->s;
	struct krping_cause cause = {};
	struct seq_buf reason = krping_text(cause.reason, sizeof(cause.reason));
	struct krping_msg *msg;

	msg = krping_recv(s, KRPING_MSG_SETTINGS, KRPING_WAIT_FOREVER, "the end of the case");
	if (!msg)
		return krping_error(&s->worker);
	if (msg->len > 1) {
		cause.v.err = *msg->body == 't' ? -ETIMEDOUT : -EIO;
		seq_buf_printf(&reason, "at the server: ");
		krping_text_escape(&reason, (const char *)msg->body + 1, msg->len - 1);
		watch->stalls += cause.v.err == -ETIMEDOUT && !krping_error_code(&watch->found);
		krping_error_raise(&watch->found, &cause);
	}
	return 0;
}
