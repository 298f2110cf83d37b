// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What "krping check" runs. The suites come last: they provoke errors, and may upset a driver. */
#include "tools/krping/records/steps.h"

#define PING	"validate,count=20"
#define DATA	"validate,count=50"
#define TIMED	"duration=500ms"

const struct step steps[] = {
	{ "ping", "ping.plain",		PING },
	{ "ping", "ping.ipv6",		PING, STEP_IPV6 },
	{ "ping", "ping.byte",		PING ",size=1" },
	{ "ping", "ping.large",		"validate,count=2,size=1048577" },
	{ "ping", "ping.mr",		PING ",size=5000,mem_mode=mr" },
	{ "ping", "ping.window",	PING ",size=5000,mem_mode=mw" },
	{ "ping", "ping.server_inv",	PING ",server_inv" },
	{ "ping", "ping.read_inv",	PING ",read_inv" },
	{ "ping", "ping.local_dma_lkey", PING ",local_dma_lkey" },

	{ "data", "data.send",		"test=send_bw,size=5000," DATA },
	{ "data", "data.write",		"test=write_bw,size=5000," DATA },
	{ "data", "data.read",		"test=read_bw,size=5000," DATA },
	{ "data", "data.atomic",	"test=atomic_bw," DATA },
	{ "data", "data.datagram",	"test=send_lat,ud," DATA },
	{ "data", "data.fr",		"test=fr,size=16k," DATA },
	{ "data", "data.txn",		"test=txn," DATA },
	{ "data", "data.conn",		"test=conn,validate,count=3" },

	{ PART_SPEED, "speed.send_lat",	"test=send_lat,size=64," TIMED },
	{ PART_SPEED, "speed.write_lat", "test=write_lat,size=64," TIMED },
	{ PART_SPEED, "speed.read_lat",	"test=read_lat,size=64," TIMED },
	{ PART_SPEED, "speed.send_bw",	"test=send_bw,size=64k," TIMED },
	{ PART_SPEED, "speed.write_bw",	"test=write_bw,size=64k," TIMED },
	{ PART_SPEED, "speed.read_bw",	"test=read_bw,size=64k," TIMED },

	{ "mw", "mw.fastreg",		"test=mw", STEP_SUITE },
	{ "windows", "mw.type",		"test=mw", STEP_WINDOWS },
	{ "verbs", "verbs",		"test=verbs", STEP_SUITE },
	{}
};

bool step_is_suite(const struct step *step)
{
	return step->kind == STEP_SUITE || step->kind == STEP_WINDOWS;
}
