// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which records of a cluster's pairs a retest has replaced. */
#include "tools/krping/records/settings.h"
#include "tools/krping/records/superseded.h"

static u32 key_number(struct superseded *s, const char *command, const char *round)
{
	u32 known = s->keys.count, key = strtab_take(&s->keys, text_new("%s %s", command, round));

	if (key == known)
		s->latest = grow(s->latest, known, sizeof(*s->latest));
	return key;
}

/* Takes each record in turn. Returns its ticket, or 0 if it needs none. */
u32 superseded_note(struct superseded *s, struct json_object *record)
{
	__autofree char *command = NULL, *settings = NULL, *name = NULL;
	u32 key, unsized, earlier;

	if (!takes_ticket(record))
		return 0;
	name = full_name(record);
	settings = settings_essential(record);
	command = hosts_of(record);
	text_add(&command, " ", "%s,%s %s", name, settings, string_of(record, "name"));
	key = key_number(s, command, string_of(record, "size"));
	/* A run that could not connect has no size. */
	unsized = key_number(s, command, "");
	earlier = max(s->latest[key], s->latest[unsized]);
	if (earlier && record_is_retest(record))
		s->gone[earlier - 1] = true;
	s->gone = grow(s->gone, s->tickets++, sizeof(*s->gone));
	/* No later luck takes wrong data back. */
	s->latest[key] = strcmp(string_of(record, "errno"), WRONG_DATA_ERRNO) ? s->tickets : 0;
	return s->tickets;
}

void superseded_free(struct superseded *s)
{
	strtab_free(&s->keys);
	free(s->latest);
	free(s->gone);
}
