// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What "krping check" runs. The suites come last: they provoke errors, and may upset a driver. */
#include "lib/explore/finding.h"
#include "tools/krping/records/steps.h"
#include "tools/krping/util/text.h"

#define PING	"validate,count=20"
#define DATA	"validate,count=50"
#define TIMED	"duration=500ms"

const struct step steps[] = {
	{ "ping", "ping.plain",		PING,
	  "A SEND, a READ and a WRITE each deliver their data" },
	{ "ping", "ping.ipv6",		PING,
	  "A connection over IPv6 delivers its data", STEP_IPV6 },
	{ "ping", "ping.byte",		PING ",size=1",
	  "A READ and a WRITE of one byte move that byte and no other" },
	{ "ping", "ping.large",		"validate,count=2,size=1048577",
	  "A READ and a WRITE of 1 MiB and a byte arrive whole" },
	{ "ping", "ping.mr",		PING ",size=5000,mem_mode=mr",
	  "A region that is registered once serves every READ and WRITE" },
	{ "ping", "ping.window",	PING ",size=5000,mem_mode=mw",
	  "A key serves a READ and a WRITE at any offset within a page" },
	{ "ping", "ping.server_inv",	PING ",server_inv",
	  "A key that a SEND_WITH_INV has ended can be registered and used again" },
	{ "ping", "ping.read_inv",	PING ",read_inv",
	  "A READ_WITH_INV delivers its data, and its key can be registered again" },
	{ "ping", "ping.local_dma_lkey", PING ",local_dma_lkey",
	  "The local DMA key serves for local buffers" },

	{ "data", "data.send",		"test=send_bw,size=5000," DATA,
	  "Every SEND of a stream arrives whole and in order" },
	{ "data", "data.write",		"test=write_bw,size=5000," DATA,
	  "Every WRITE of a stream arrives whole" },
	{ "data", "data.read",		"test=read_bw,size=5000," DATA,
	  "Every READ of a stream returns the right data" },
	{ "data", "data.atomic",	"test=atomic_bw," DATA,
	  "Every fetch-and-add of a stream takes effect exactly once" },
	{ "data", "data.datagram",	"test=send_lat,ud," DATA,
	  "A datagram that arrives has the data that was sent" },
	{ "data", "data.fr",		"test=fr,size=16k," DATA,
	  "Each fast registration of a stream maps the bytes that it was given" },
	{ "data", "data.txn",		"test=txn," DATA,
	  "Transactions like storage commands deliver their data" },
	{ "data", "data.io",
	  "test=io,validate,bssplit=512/40:4k/30:64k/30,iodepth=8,count=64",
	  "Reads and writes of mixed sizes, several at once, each deliver their own data" },
	{ "data", "data.conn",		"test=conn,validate,count=3",
	  "Each of several connections in a row comes up, delivers its data and ends" },

	{ PART_SPEED, "speed.send_lat",	"test=send_lat,size=64," TIMED,
	  "A ping-pong of SENDs runs without an error or a stall" },
	{ PART_SPEED, "speed.write_lat", "test=write_lat,size=64," TIMED,
	  "A ping-pong of WRITEs runs without an error or a stall" },
	{ PART_SPEED, "speed.read_lat",	"test=read_lat,size=64," TIMED,
	  "One READ after another runs without an error or a stall" },
	{ PART_SPEED, "speed.send_bw",	"test=send_bw,size=64k," TIMED,
	  "A full queue of SENDs runs without an error or a stall" },
	{ PART_SPEED, "speed.write_bw",	"test=write_bw,size=64k," TIMED,
	  "A full queue of WRITEs runs without an error or a stall" },
	{ PART_SPEED, "speed.read_bw",	"test=read_bw,size=64k," TIMED,
	  "A full queue of READs runs without an error or a stall" },

	{ "mw", "mw.fastreg",		"test=mw", NULL, STEP_SUITE, &krping_mw_catalog },
	{ "windows", "mw.type",		"test=mw", NULL, STEP_WINDOWS, &krping_mw_catalog },
	{ "verbs", "verbs",		"test=verbs", NULL, STEP_SUITE, &krping_verbs_catalog },
	{ "explore", "explore",		"test=explore,count=10,seed=9", NULL, STEP_EXPLORE },
	{}
};

bool step_is_suite(const struct step *step)
{
	return step->kind >= STEP_SUITE;
}

/* The start of the names that @prefix, which may be NULL, picks of @step; NULL if it picks none. */
const char *step_picked(const struct step *step, const char *prefix)
{
	if (!prefix || starts_with(step->name, prefix))
		return step->name;
	if (!step_is_suite(step) || !strchr(prefix, '.'))
		return NULL;
	return starts_with(prefix, step->name) ? prefix : NULL;
}

/* A suite's case in the module's terms: without the test before it. */
const char *case_of(const char *name)
{
	return strchr(name, '.') ? strchr(name, '.') + 1 : "";
}

static void visit_suite(const struct step *step, case_fn *visit, void *context)
{
	struct krping_case c = { step->catalog };
	int test_len = strcspn(step->name, ".");

	while (krping_case_next(&c, case_of(step->name))) {
		__autofree char *name = text_new("%.*s.%s", test_len, step->name, c.name);

		visit(context, name, c.rule->text);
	}
}

/* Gives @visit the full name and the rule of every case, in the order in which they run. */
void steps_visit_cases(case_fn *visit, void *context)
{
	for (const struct step *step = steps; step->name; step++) {
		if (step->kind == STEP_EXPLORE)
			visit(context, "explore." EXPLORE_PASSED_CASE, EXPLORE_PASSED_RULE);
		else if (step_is_suite(step))
			visit_suite(step, visit, context);
		else
			visit(context, step->name, step->rule);
	}
}
