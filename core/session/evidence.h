/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_EVIDENCE_H
#define KRPING_CORE_SESSION_EVIDENCE_H

#include "core/session/ctl.h"

void krping_evidence_restart(struct krping_session *s);
struct krping_evidence *krping_evidence_gather(struct krping_session *s,
					       const struct krping_snapshot *peers, bool counters);
struct krping_evidence *krping_evidence_counters(struct krping_session *s);

#endif
