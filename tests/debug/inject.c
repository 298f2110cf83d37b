// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * inject [PATTERN...]: run each kind of test again and again, with the probe failing one
 * more of its calls each time, until none is left. The patterns pick by DEVICE.KIND.
 */
#include <fnmatch.h>

#include "common.h"

#define PORT		"port=21000"
#define STDIO_BLOCK	1024

#define BW		"count=4,warmup=0,txdepth=2,size=64,"
#define LAT		"count=2,warmup=0,"

static const struct kind {
	const char *name, *client, *server;
	bool loopback;
} kinds[] = {
	{ "ping", "count=2,validate,size=9000" },
	{ "ping.loopback", "count=2,cpu=0,ack_timeout=16", .loopback = true },
	{ "ping.wildcard", "count=1", "addr=::" },
	{ "ping.mw", "count=2,mem_mode=mw,server_inv,cq=workqueue", "cq=softirq" },
	{ "ping.dma", "count=2,mem_mode=dma,local_dma_lkey" },
	{ "ping.read_inv", "count=2,mem_mode=mr,read_inv" },
	{ "send_lat", LAT "test=send_lat,validate" },
	{ "write_lat", LAT "test=write_lat,validate" },
	{ "read_lat", LAT "test=read_lat,validate" },
	{ "atomic_lat", LAT "test=atomic_lat,validate" },
	{ "send_bw", BW "test=send_bw,srq,threads=2,warmup=1" },
	{ "write_bw", BW "test=write_bw,qps=2,duplex" },
	{ "write_bw.validate", BW "test=write_bw,validate" },
	{ "read_bw", BW "test=read_bw,size=300k,validate,reverse" },
	{ "atomic_bw", BW "test=atomic_bw,size=8,validate" },
	{ "ud.send_lat", LAT "test=send_lat,ud,validate" },
	{ "ud.send_bw", BW "test=send_bw,mcast=239.1.2.3,rxdepth=4,reverse", "clients=1,barrier" },
	{ "fr", "test=fr,count=2,warmup=0,txdepth=6,validate" },
	{ "txn", LAT "test=txn,ops=send/8:read/64:write/64:reply/8,validate" },
	{ "conn", LAT "test=conn,validate" },
	{ "mw", "test=mw,case=fastreg.stale.remote_inv.write" },
	{ "verbs.data", "test=verbs,case=data.opcode.read.reg" },
	{ "verbs.life", "test=verbs,case=life.disconnect.client" },
};

/* The calls whose failure a run may survive, as patterns for the probe's "struck". */
static const char * const harmless[] = {
	/* The teardown goes on to destroy the queue pair in any case. */
	"* krping_release*",
	/* A packed buffer falls back on single pages. */
	"* alloc_blocks krping_buf_alloc create_span *",
	/* The verdict stands by then. The log tells of a lost record. */
	"* ib_poll_cq * part *", "* ib_req_notify_cq * part *", "* store krping_report *",
	/* A close cannot fail, and what it would have run here is a comment. */
	"* control_release*",
	/* The CM of InfiniBand and RoCE lets the client ask again. */
	"* on_listener_event*",
	/* These refuse only an id that is not for RC. */
	"* rdma_set_ack_timeout *", "* rdma_set_min_rnr_timer *",
};

/* One run, of which at most one call was failed. */
struct trial {
	const struct device *dev;
	const struct kind *kind;
	int client, server;
	char struck[LINE_LEN];
};

static bool server_is_done(void)
{
	const char *live = slurp(COMMANDS);

	return !*live || !strcmp(live, "1 listen\n");
}

/* The padding is a comment that the module holds back until the close. */
static int run_client(const struct trial *t)
{
	char line[LINE_LEN];

	snprintf(line, sizeof(line), "%s,addr=%s," PORT "," TIMEOUT ",seed=1,%s\n#%*s",
		 t->kind->loopback ? "loopback" : "client", t->dev->addr, t->kind->client,
		 STDIO_BLOCK, "");
	return command("%.*s", STDIO_BLOCK, line);
}

static void run(struct trial *t)
{
	t->server = 0;
	if (t->kind->loopback) {
		t->client = run_client(t);
		return;
	}
	t->server = command("server,addr=%s," PORT "," TIMEOUT ",background,name=s,%s",
			    t->dev->addr, t->kind->server ?: "");
	t->client = t->server ?: run_client(t);
	if (t->server)
		return;
	/* A server that the client never reached goes on listening. */
	if (t->client && eventually(server_is_done()))
		poke(COMMANDS, "stop=s");
	t->server = command("await=s");
}

static bool is_harmless(const char *struck)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(harmless); i++)
		if (!fnmatch(harmless[i], struck, 0))
			return true;
	return false;
}

/* Whether a failed record of @role's tells of the probe's errno, or of a lack of memory. */
static bool names_the_cause(const char *role)
{
	static const char * const causes[] = { "ENOANO", "returned -55", "\"ENOMEM\"" };
	char *records = strdupa(slurp(RESULTS)), *record;
	unsigned int i;

	while ((record = strsep(&records, "\n")))
		for (i = 0; i < ARRAY_SIZE(causes); i++)
			if (strstr(record, role) && strstr(record, "\"verdict\":\"fail\"") &&
			    strstr(record, causes[i]))
				return true;
	return false;
}

static const char *what_is_wrong(const struct trial *t)
{
	bool at_server = *t->struck == 's' && !t->kind->loopback;

	/* An end that has heard of its peer's pass needs the control connection no more. */
	if (!fnmatch("* ib_post_send * ctl_thread *", t->struck, 0) &&
	    !(at_server ? t->server : t->client))
		return NULL;
	if (!t->client && !t->server)
		return is_harmless(t->struck) ? NULL : "the run passed";
	if (!t->client)
		return "the client passed, though its server did not";
	if (t->client == ETIMEDOUT || t->server == ETIMEDOUT)
		return "an end was left to time out";
	if (t->client == EBADMSG || t->server == EBADMSG)
		return "the data was blamed";
	/* A command that cannot be read leaves no record. */
	if (*t->struck == 'w' && (t->client == ENOMEM || t->client == EFAULT))
		return NULL;
	/* A server with no memory for a client refuses it, and goes on listening. */
	if (strstr(t->struck, " on_listener_event"))
		return strstr(slurp(RESULTS), "refused") ? NULL : "the client was not refused";
	if (at_server && strstr(slurp(RESULTS), "refused: the server is out of memory"))
		return NULL;
	if (!names_the_cause(at_server ? "\"role\":\"server\"" : "\"role\":\"client\""))
		return "no record of that end names the cause";
	return NULL;
}

static void show(const struct trial *t, const char *wrong)
{
	char *records = strdupa(slurp(RESULTS)), *record;

	complain("%s: client %s, server %s; struck: %s", wrong, verdict_name(t->client),
		 verdict_name(t->server), t->struck);
	while ((record = strsep(&records, "\n"))) {
		char *role = strstr(record, "\"role\":\""), *reason = strstr(record, "\"errno\":");

		if (role && reason)
			complain("  %.6s %.250s", role + strlen("\"role\":\""), reason);
	}
}

/* Returns whether any call was left to fail. */
static bool fail_next_call(struct trial *t)
{
	const char *wrong;

	poke(PROBE "armed", "1");
	run(t);
	eventually(!strstr(slurp(PROBE "live"), "thread"));
	poke(PROBE "armed", "0");
	snprintf(t->struck, sizeof(t->struck), "%s", slurp(PROBE "struck"));
	if (*t->struck) {
		wrong = what_is_wrong(t);
		if (wrong)
			show(t, wrong);
		check_idle();
		run(t);
	}
	if (t->client || t->server)
		show(t, "a run with no failed call did not pass");
	check_idle();
	return *t->struck;
}

static void test_kind(const struct device *dev, const struct kind *kind)
{
	struct trial t = { .dev = dev, .kind = kind };
	double start = now();
	unsigned int calls = 0;

	run(&t);
	check_idle();
	if (t.client == EOPNOTSUPP) {
		end_case("%s %s # SKIP the device cannot run it", dev->name, kind->name);
		return;
	}
	while (fail_next_call(&t))
		calls++;
	if (!calls)
		complain("no call was failed");
	end_case("%s %s: %u calls in %.0f s", dev->name, kind->name, calls, now() - start);
}

static void test_loading(void)
{
	unsigned int calls;
	int error;

	unload_module();
	for (calls = 0;; calls++) {
		poke(PROBE "armed", "1");
		error = load_module();
		poke(PROBE "armed", "0");
		if (!*slurp(PROBE "struck"))
			break;
		/* The RDMA core does not pass on that a client could not take a device. */
		if (!error && !strstr(slurp(PROBE "struck"), " dev_add"))
			complain("it loaded; struck: %s", slurp(PROBE "struck"));
		if (!error)
			unload_module();
		if (*slurp(PROBE "live"))
			bail_out("a failed load left: %s", slurp(PROBE "live"));
	}
	if (error || !calls)
		bail_out("after %u failed calls, loading gave %s", calls, verdict_name(error));
	end_case("loading: %u calls", calls);
}

static bool wanted(const struct device *dev, const struct kind *kind, char **words)
{
	char name[LINE_LEN];

	snprintf(name, sizeof(name), "%s.%s", dev->name, kind->name);
	if (!*words)
		return true;
	while (*words && fnmatch(*words, name, 0))
		words++;
	return *words;
}

int main(int argc, char **argv)
{
	const struct device *dev;
	const struct kind *kind;

	puts("KTAP version 1");
	test_loading();
	note_idle((const char * const []){ "s", NULL });
	for (dev = devices; dev < devices + ARRAY_SIZE(devices); dev++) {
		poke(PROBE "forget", "1");
		for (kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++)
			if (wanted(dev, kind, argv + 1))
				test_kind(dev, kind);
	}
	return end_cases();
}
