/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_SUPERSEDED_H
#define KRPING_CLI_SUPERSEDED_H

#include "tools/krping/records/record.h"
#include "tools/krping/util/strtab.h"

/* Each result of a cluster's pair has a ticket, from 1 in the order of the files. */
struct superseded {
	struct strtab keys;
	u32 *latest;		/* the ticket of each key */
	bool *gone;		/* of each ticket, less 1 */
	u32 tickets;
};

static inline bool takes_ticket(struct json_object *record)
{
	return record_of_pair(record) && record_has_verdict(record);
}

static inline bool is_superseded(const struct superseded *s, u32 ticket)
{
	return ticket && ticket <= s->tickets && s->gone[ticket - 1];
}

u32 superseded_note(struct superseded *s, struct json_object *record);
void superseded_free(struct superseded *s);

#endif
