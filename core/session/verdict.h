/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_VERDICT_H
#define KRPING_CORE_SESSION_VERDICT_H

#include "core/session/state.h"

void krping_session_describe(const struct krping_session *s, struct krping_record *record);
void krping_session_note(struct krping_session *s, struct krping_record *record);
void krping_session_report(struct krping_session *s, const struct krping_cause *cause,
			   const struct krping_snapshot *peers);
void krping_run_set_stage(struct krping_run *run, enum krping_stage stage);
void krping_run_decided(struct krping_session *s, const struct krping_cause *cause);
void krping_run_ended(struct krping_session *s);
void krping_run_pass_on(struct krping_session *s);
bool krping_run_wants_clients(const struct krping_run *run);
bool krping_run_over(struct krping_run *run);
void krping_run_conclude(struct krping_run *run);

#endif
