/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Tracepoints, so that ftrace shows our requests and events between the driver's own. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM krping

#if !defined(KRPING_CORE_FABRIC_TRACEPOINTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define KRPING_CORE_FABRIC_TRACEPOINTS_H

#include <linux/tracepoint.h>

#define KRPING_WHAT_LEN	96

DECLARE_EVENT_CLASS(krping_step,
		    TP_PROTO(const char *what),
		    TP_ARGS(what),
		    TP_STRUCT__entry(__array(char, what, KRPING_WHAT_LEN)),
		    TP_fast_assign(strscpy(__entry->what, what, KRPING_WHAT_LEN);),
		    TP_printk("%s", __entry->what));

DEFINE_EVENT(krping_step, krping_post, TP_PROTO(const char *what), TP_ARGS(what));
DEFINE_EVENT(krping_step, krping_completion, TP_PROTO(const char *what), TP_ARGS(what));
DEFINE_EVENT(krping_step, krping_cm_event, TP_PROTO(const char *what), TP_ARGS(what));
DEFINE_EVENT(krping_step, krping_async_event, TP_PROTO(const char *what), TP_ARGS(what));
DEFINE_EVENT(krping_step, krping_modify_qp, TP_PROTO(const char *what), TP_ARGS(what));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE tracepoints
#include <trace/define_trace.h>
