// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The rounds of a file that have intervals or probes, but no total: what a crash leaves. */
#include "tools/krping/records/unfinished.h"

/* The same for all records of one end of a run. Runs count from 1 again after a reboot. */
char *session_key(struct json_object *record)
{
	const char *seed = strstr(string_of(record, "options"), "seed=") ?: "";

	return text_new("%s %.0f %s %s %s %.*s", string_of(record, "host"),
			number_of(record, "run"), string_of(record, "role"),
			string_of(record, "test"),
			string_of(record, is_server(record) ? "peer" : "peer_host"),
			(int)strcspn(seed, ","), seed);
}

/* Takes each record in turn. Returns the last line of a round that this one shows to be lost. */
unsigned int unfinished_note(struct unfinished *u, struct json_object *record, unsigned int line)
{
	__autofree char *key = NULL;
	enum record_kind kind = record_kind(record);
	bool opens = kind == RECORD_INTERVAL || kind == RECORD_PROBE;
	double interval = kind == RECORD_INTERVAL ? number_of(record, "interval") : 0;
	struct open_round *round;
	unsigned int lost;

	if (!opens && (kind != RECORD_RESULT || !u->open))
		return 0;
	key = session_key(record);
	if (!opens && !strtab_has(&u->keys, key))
		return 0;
	if (strtab_add_new(&u->keys, key))
		u->rounds = grow(u->rounds, u->keys.count - 1, sizeof(*round));
	round = &u->rounds[strtab_add(&u->keys, key)];
	lost = interval && interval <= round->interval ? round->line : 0;
	u->open += opens - !!round->line;
	*round = (struct open_round){ opens ? line : 0, interval };
	return lost;
}

void unfinished_free(struct unfinished *u)
{
	strtab_free(&u->keys);
	free(u->rounds);
}
