// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * inject [PATTERN...]: run each kind of test again and again, with the probe failing one
 * more of its calls each time, until none is left. The patterns pick by DEVICE.KIND.
 */
#include <fnmatch.h>
#include <search.h>
#include <signal.h>

#include "common.h"

#define PORT		21000
#define ONLY		"/sys/module/krping_probe/parameters/only"
#define ANY_CALL	"@"
/* The limit.* cases go as far as this allows. */
#define MEMORY_MB	"16"
#define STDIO_BLOCK	1024

#define BW		"count=4,warmup=0,txdepth=2,size=64,"
#define LAT		"count=2,warmup=0,"

#define VERBS		"test=verbs,case="

enum cast { BOTH_ENDS, LOOPBACK, OLD_CLIENT, OLD_SERVER };

static const struct kind {
	const char *name, *client, *server;
	enum cast cast;
	bool by_name;		/* both ends get dev= */
	const char *only;	/* for a long run: fail just the calls that no other makes */
} kinds[] = {
	{ "ping", "count=2,validate,size=9000" },
	{ "ping.loopback", "count=2,cpu=0,ack_timeout=16", .cast = LOOPBACK },
	{ "ping.wildcard", "count=1", "addr=::" },
	{ "ping.dev", "count=1", "addr=::", .by_name = true },
	{ "ping.mw", "count=2,mem_mode=mw,server_inv,cq=workqueue", "cq=softirq" },
	{ "ping.dma", "count=2,mem_mode=dma,local_dma_lkey" },
	{ "ping.read_inv", "count=2,mem_mode=mr,read_inv" },
	{ "ping.old_client", .cast = OLD_CLIENT },
	{ "ping.old_server", "count=2,wait=1m", .cast = OLD_SERVER },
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
	{ "ud.send_bw", BW "test=send_bw,mcast=239.1.2.3,rxdepth=4,reverse",
	  "clients=1,barrier,mcast=239.1.2.3" },
	{ "fr", "test=fr,count=2,warmup=0,txdepth=6,validate" },
	{ "txn", LAT "test=txn,ops=send/8:read/64:write/64:reply/8,validate" },
	{ "io", "test=io,count=4,warmup=0,iodepth=2,size=5000,seed=1,validate,interval=1h" },
	{ "conn", LAT "test=conn,validate" },
	{ "mw", "test=mw,case=fastreg.stale.remote_inv.write" },
	{ "verbs.data", VERBS "data.opcode.send" },
	{ "verbs.flush", VERBS "error.flush.late", .only = "ib_modify_qp" },
	{ "verbs.hang_up", VERBS "life.hang_up.client", .only = "@life.c" },
	{ "verbs.reject", VERBS "life.reject.odd", .only = "rdma_reject" },
	{ "verbs.srq", VERBS "life.srq.survives", .only = "srq" },
	{ "verbs.datagram", VERBS "datagram.qkey", .only = "@ud.c" },
	{ "verbs.poll", VERBS "completion.poll_limit", .only = "@completion.c" },
	{ "verbs.inline", VERBS "data.inline.send", .only = "ib_query_qp" },
	{ "verbs.mtu", VERBS "datagram.past_mtu", .only = "@datagram.c" },
	{ "verbs.pages", VERBS "limit.pages.send", .only = "@limit.c" },
	{ "verbs.depths", VERBS "limit.depth", .only = "@limit.c" },
	{ "verbs.memory", VERBS "map.memory.local.write", .only = "@memory.c" },
	{ "verbs.map", VERBS "map.pool", .only = "@map.c" },
	{ "verbs.rw", VERBS "rw.lists.write", .only = "@rw.c" },
	{ "verbs.port", VERBS "object.port", .only = "@object.c" },
	{ "verbs.resize", VERBS "cq.resize", .only = "ib_resize_cq" },
	{ "verbs.moderated", VERBS "cq.moderated", .only = "rdma_set_cq_moderation" },
	{ "verbs.limit", VERBS "srq.limit", .only = "@srq.c" },
	{ "verbs.reply", VERBS "datagram.reply", .only = "@datagram.c" },
	{ "verbs.handle", VERBS "datagram.handle", .only = "@datagram.c" },
};

/* The calls whose failure a run may survive, as patterns for the probe's "struck". */
static const char * const harmless[] = {
	/* The teardown goes on to destroy the queue pair in any case. */
	"* krping_release*",
	/* Either of its two calls flushes the queues. */
	"* krping_conn_flush *",
	/* A packed buffer falls back on single pages. */
	"* alloc_blocks krping_buf_alloc create_span *",
	/* The verdict stands by then. The log tells of a lost record. */
	"* ib_poll_cq * part *", "* ib_req_notify_cq * part *", "* krping_store *",
	/* The record of a pass does without its counters. */
	"* krping_evidence_counters *",
	/* A close cannot fail, and what it would have run here is a comment. */
	"* control_release*",
	/* The CM of InfiniBand and RoCE lets the client ask again. */
	"* on_listener_event*",
	/* These refuse only an id that is not for RC. */
	"* rdma_set_ack_timeout *", "* rdma_set_min_rnr_timer *",
	/* A driver need not have it; the case then goes by the size that was asked for. */
	"* ib_query_qp *",
};

/* One run, of which at most one call was failed. */
struct trial {
	const struct device *dev;
	const struct kind *kind;
	int client, server;
	char struck[LINE_LEN];
};

static void *struck_sites;

/* Ends the probe's turn. Returns what it has struck, until the next slurp(). */
static const char *disarm(void)
{
	char call[64], place[64], *site;
	const char *struck;

	poke(PROBE "armed", "0");
	struck = slurp(PROBE "struck");
	if (sscanf(struck, "%*s %63s %63s", call, place) == 2 &&
	    asprintf(&site, "%s %s", call, place) > 0)
		tsearch(site, &struck_sites, (comparison_fn_t)strcmp);
	return struck;
}

static bool server_is_done(void)
{
	const char *live = slurp(COMMANDS);

	return !*live || !strcmp(live, "1 listen\n");
}

static const char *by_name(const struct trial *t)
{
	static char option[LINE_LEN / 4];

	snprintf(option, sizeof(option), "dev=%s,", t->dev->name);
	return t->kind->by_name ? option : "";
}

/* The padding is a comment that the module holds back until the close. */
static int run_client(const struct trial *t)
{
	char line[LINE_LEN];

	snprintf(line, sizeof(line), "%s%s,addr=%s,port=%d," TIMEOUT ",seed=1,%s%s\n#%*s",
		 t->kind->cast == LOOPBACK ? "loopback,src=" : "client",
		 t->kind->cast == LOOPBACK ? t->dev->addr : "", t->dev->addr, PORT, by_name(t),
		 t->kind->client, STDIO_BLOCK, "");
	return command("%.*s", STDIO_BLOCK, line);
}

static void run_with_server(struct trial *t)
{
	t->server = command("server,addr=%s,port=%d," TIMEOUT ",background,name=s,%s%s",
			    t->dev->addr, PORT, by_name(t), t->kind->server ?: "");
	t->client = t->server;
	if (t->server)
		return;
	if (t->kind->cast == OLD_CLIENT)
		t->client = reap(spawn(OLD_PEER " client %s %d 64 2", t->dev->addr, PORT));
	else
		t->client = run_client(t);
	/* A server that the client never reached goes on listening. */
	if (t->client && eventually(server_is_done()))
		poke(COMMANDS, "stop=s");
	t->server = command("await=s");
	/* An old client knows nothing of what happens after its last ping. */
	if (t->kind->cast == OLD_CLIENT && t->server)
		t->client = t->server;
}

static void run(struct trial *t)
{
	pid_t peer = 0;

	if (t->kind->cast == BOTH_ENDS || t->kind->cast == OLD_CLIENT) {
		run_with_server(t);
		return;
	}
	if (t->kind->cast == OLD_SERVER)
		peer = spawn(OLD_PEER " server %s %d 64 0", t->dev->addr, PORT);
	t->server = 0;
	t->client = run_client(t);
	if (peer) {
		kill(peer, SIGKILL);
		reap(peer);
	}
}

static bool is_harmless(const char *struck)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(harmless); i++)
		if (!fnmatch(harmless[i], struck, 0))
			return true;
	return false;
}

/* Whether one of @lines holds @mark, and tells of the probe's errno or of a lack of memory. */
static bool names_the_cause(const char *lines, const char *mark)
{
	static const char * const causes[] = {
		"ENOANO", "returned -55", "\"ENOMEM\"", "no memory"
	};
	char *rest = strdupa(lines), *line;
	unsigned int i;

	while ((line = strsep(&rest, "\n")))
		for (i = 0; i < ARRAY_SIZE(causes); i++)
			if (strstr(line, mark) && strstr(line, causes[i]) &&
			    (!strstr(line, "\"verdict\":") || strstr(line, "\"verdict\":\"fail\"")))
				return true;
	return false;
}

/* The calls that only some runs may survive. */
static bool may_pass(const struct trial *t, bool at_server)
{
	/* An end that has given its verdict and heard a pass can do without saying so. */
	if (strstr(t->struck, " send_keep_alive "))
		return !(at_server ? t->server : t->client);
	/* A loopback run's server has no record, and its pass has reached the client. */
	if (t->kind->cast == LOOPBACK && !fnmatch("server * share_verdict *", t->struck, 0))
		return !t->client;
	/* A client with wait= takes this for a host that is not up yet. */
	return t->kind->cast == OLD_SERVER && strstr(t->struck, " rdma_resolve_addr ") &&
	       !t->client;
}

static const char *what_is_wrong(const struct trial *t)
{
	bool at_server = *t->struck == 's' && t->kind->cast != LOOPBACK;

	if (t->client == ETIMEDOUT || t->server == ETIMEDOUT)
		return "an end was left to time out";
	if (t->client == EBADMSG || t->server == EBADMSG)
		return "the data was blamed";
	if (!fnmatch("* memory @* run_test *", t->struck, 0) &&
	    (t->client == EIO || t->server == EIO))
		return "the device was blamed for a lack of memory";
	if (may_pass(t, at_server))
		return NULL;
	if (!t->client && !t->server)
		return is_harmless(t->struck) ? NULL : "the run passed";
	/* By then the server has given its own verdict, and cannot take it back. */
	if (!t->client && !strstr(t->struck, " share_verdict "))
		return "the client passed, though its server did not";
	/* A command that cannot be read leaves no record. */
	if (*t->struck == 'w' && (t->client == ENOMEM || t->client == EFAULT))
		return NULL;
	if (strstr(t->struck, " on_listener_event") && t->kind->cast != OLD_CLIENT &&
	    !strstr(slurp(RESULTS), "refused"))
		return "the client was not refused";
	/* What ends no session has no record. */
	if (names_the_cause(read_log(), "server failed to "))
		return NULL;
	if (!at_server)
		return names_the_cause(slurp(RESULTS), "\"role\":\"client\"") ?
		       NULL : "no record of the client's names the cause";
	/* The client writes the records of a suite's cases. */
	if (names_the_cause(slurp(RESULTS), "\"role\":\"server\"") ||
	    names_the_cause(slurp(RESULTS), "at the server: "))
		return NULL;
	/* To the owner of a window, a post that fails is the device's refusal. */
	if (strstr(t->struck, " carry_out ") && strstr(slurp(RESULTS), "but it was refused"))
		return NULL;
	return "the server does not name the cause";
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

/* The handshake and the making of a connection are the same whatever the test. */
static bool is_the_tests_own(const char *struck)
{
	return (strstr(struck, " run_test ") || strstr(struck, " thread_main ")) &&
	       !strstr(struck, " krping_connect ");
}

/* Returns whether any call was left to fail. */
static bool fail_next_call(struct trial *t)
{
	const char *wrong;

	read_log();
	poke(PROBE "armed", "1");
	run(t);
	eventually(!strstr(slurp(PROBE "live"), "thread"));
	snprintf(t->struck, sizeof(t->struck), "%s", disarm());
	if (is_the_tests_own(t->struck))
		poke(PROBE "recur", "1");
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
	poke(ONLY, kind->only ?: ANY_CALL);
	/* A loopback run's server has no record, so every cause must reach the client. */
	poke(PROBE "forget", kind->cast == LOOPBACK ? "2" : "1");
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
		if (!*disarm())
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

/* The module makes calls of its own to learn why it cannot listen. */
static void test_foreign_address(void)
{
	unsigned int calls;
	int error;

	for (calls = 0;; calls++) {
		poke(PROBE "armed", "1");
		error = command("server,addr=203.0.113.9,background");
		eventually(!strstr(slurp(PROBE "live"), "thread"));
		if (!*disarm())
			break;
		if (!error)
			complain("it listens; struck: %s", slurp(PROBE "struck"));
		check_idle();
	}
	check_idle();
	if (error != EADDRNOTAVAIL)
		complain("with no failed call it gave %s", verdict_name(error));
	end_case("a foreign address: %u calls", calls);
}

/*
 * A driver is asked only once after each load, and a call that fails then answers nothing.
 * A follower that cannot be had refuses the command.
 */
static void test_first_run(const char *only, const char *before, int allowed)
{
	unsigned int calls;
	int error;

	poke(ONLY, only);
	for (calls = 0;; calls++) {
		unload_module();
		if (load_module())
			bail_out("the module does not load");
		poke(PROBE "armed", "1");
		error = command("%s\nloopback,addr=%s,count=1", before, devices->addr);
		eventually(!strstr(slurp(PROBE "live"), "thread"));
		if (!*disarm())
			break;
		if (error && error != allowed)
			complain("it gave %s; struck: %s", verdict_name(error),
				 slurp(PROBE "struck"));
	}
	if (error || !calls)
		complain("after %u failed calls it gave %s", calls, verdict_name(error));
	poke(ONLY, ANY_CALL);
	end_case("a first run, in %s: %u calls", only, calls);
}

/* See SITE() in probe/wrap.h. */
static void test_none_was_spared(void)
{
	FILE *module = fopen(getenv("KRPING_KO"), "r");
	unsigned int sites = 0;
	char *text = NULL;
	size_t size;

	while (module && getdelim(&text, &size, '\0', module) > 0) {
		if (fnmatch("+([a-z_]) @+([a-z]).[ch]:+([0-9])", text, FNM_EXTMATCH))
			continue;
		sites++;
		if (!tfind(text, &struck_sites, (comparison_fn_t)strcmp))
			complain("never failed: %s", text);
	}
	if (!sites)
		complain("the module's file names no calls");
	end_case("each of the %u calls in the source has been failed", sites);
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
	test_first_run("@probe.c", "", 0);
	test_first_run("@store.c", "follow", ENOMEM);
	poke("/sys/module/rdma_krping/parameters/max_memory_mb", MEMORY_MB);
	note_idle((const char * const []){ "s", NULL });
	for (dev = devices; dev < devices + ARRAY_SIZE(devices); dev++) {
		unsigned int swept = 0;

		poke(PROBE "forget", "2");
		for (kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
			if (wanted(dev, kind, argv + 1)) {
				test_kind(dev, kind);
				swept++;
			}
		}
		/* On the first device the module makes every one of its calls. */
		if (dev == devices && swept == ARRAY_SIZE(kinds)) {
			poke(ONLY, ANY_CALL);
			test_foreign_address();
			test_none_was_spared();
		}
	}
	return end_cases();
}
