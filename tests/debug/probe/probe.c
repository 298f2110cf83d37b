// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Fails the calls of a krping that was built with wrap.h, and counts its objects.
 * It is a module of its own so that it sees krping's loading and unloading too.
 *
 * A call is known by its path: the end that makes it and all its callers in krping.
 * In /sys/kernel/debug/krping_probe:
 *
 *   armed   1 fails the next call whose path has not had its turn, then goes back to 0
 *   struck  that call, as "END CALL @FILE:LINE HIT CALLER..."; empty if there was none
 *   recur   any number marks that call's path as one that recurs
 *   forget  1 gives the paths that recur their turn again, and 2 all paths
 *   live    "KIND COUNT" for each kind of object of which there is any
 *
 * The parameter "only" spares the calls whose "CALL @FILE:LINE" does not hold its text.
 */
#include <linux/debugfs.h>
#include <linux/jhash.h>
#include <linux/kthread.h>
#include <linux/stacktrace.h>

#include "core/session/state.h"
#include "probe.h"

#define DEPTH	32
#define PATHS	32768

struct probe_path {
	u32 key;
	u32 arming;	/* in which it was last taken */
	u8 hits;	/* since that one */
	u8 failed;	/* bit N: hit number N has had its turn */
	bool recurs;
};

static DEFINE_SPINLOCK(lock);	/* for the next four lines */
static struct probe_path paths[PATHS], *last = paths;
static u32 arming;
static bool armed;
static char struck[1024];

static char only[64];
module_param_string(only, only, sizeof(only), 0600);

static atomic_t live[PROBE_OBJECTS];
static struct dentry *dir;

void probe_count(enum probe_object object, int change)
{
	atomic_add(change, &live[object]);
}
EXPORT_SYMBOL_GPL(probe_count);

static const char *current_end(void)
{
	struct krping_worker *w;

	if (!(current->flags & PF_KTHREAD))
		return "writer";
	if (!str_has_prefix(current->comm, "krping_"))
		return "callback";
	w = kthread_data(current);
	if (w->parent)
		return w->server || w->parent->server ? "server" : "client";
	return container_of(w, struct krping_run, worker)->opts.verb == KRPING_SERVER ? "server" :
										      "client";
}

/* Returns how many of our callers are in @mod. */
static unsigned int trace(struct module *mod, unsigned long *callers)
{
	unsigned int all = stack_trace_save(callers, DEPTH, 0), n = 0, i;

	for (i = 0; i < all; i++)
		if (within_module(callers[i], mod))
			callers[n++] = callers[i];
	return n;
}

/* From offsets, which stay the same when @mod is loaded again. Never 0. */
static u32 key_of(struct module *mod, const char *end, const unsigned long *callers, unsigned int n)
{
	u32 key = *end;

	while (n--) {
		int text = within_module_init(callers[n], mod) ? MOD_INIT_TEXT : MOD_TEXT;

		key = jhash_2words(callers[n] - (unsigned long)mod->mem[text].base, text, key);
	}
	return key ?: 1;
}

/* Returns the number of this hit if its turn has come, or 0. */
static unsigned int take_turn(u32 key, unsigned int hits)
{
	struct probe_path *path;
	unsigned int i;

	for (i = 0; i < PATHS; i++) {
		path = &paths[(key + i) % PATHS];
		if (!path->key || path->key == key)
			break;
	}
	if (WARN_ON_ONCE(i == PATHS))
		return 0;
	if (path->arming != arming)
		path->hits = 0;
	path->key = key;
	path->arming = arming;
	if (path->hits == hits || path->failed & BIT(++path->hits))
		return 0;
	path->failed |= BIT(path->hits);
	last = path;
	return path->hits;
}

static void note_struck(const char *end, const char *call, unsigned int hit,
			const unsigned long *callers, unsigned int n)
{
	char *at = struck + scnprintf(struck, sizeof(struck), "%s %s %u", end, call, hit);

	while (n--) {
		/* The function's name, less the module's that follows it. */
		scnprintf(at, struck + sizeof(struck) - at, " %ps", (void *)*callers++ - 1);
		at = strstr(at, " [") ?: at;
		*at = '\0';
	}
}

/* Whether @call is to fail. Each of the first @hits on a path of @depth callers gets a turn. */
bool probe_fails(struct module *mod, const char *call, unsigned int hits, unsigned int depth)
{
	unsigned long callers[DEPTH], flags;
	unsigned int n, hit;
	const char *end;

	if (!READ_ONCE(armed) || !strstr(call, only))
		return false;
	end = current_end();
	n = trace(mod, callers);

	spin_lock_irqsave(&lock, flags);
	hit = armed ? take_turn(key_of(mod, end, callers, min(n, depth)), hits) : 0;
	if (hit) {
		WRITE_ONCE(armed, false);
		note_struck(end, call, hit, callers, n);
	}
	spin_unlock_irqrestore(&lock, flags);
	return hit;
}
EXPORT_SYMBOL_GPL(probe_fails);

static int set_armed(void *unused, u64 value)
{
	guard(spinlock_irq)(&lock);
	WRITE_ONCE(armed, value);
	if (value) {
		arming++;
		*struck = '\0';
	}
	return 0;
}

static int recur(void *unused, u64 value)
{
	guard(spinlock_irq)(&lock);
	last->recurs = true;
	return 0;
}

static int forget(void *unused, u64 value)
{
	struct probe_path *path;

	guard(spinlock_irq)(&lock);
	for (path = paths; path < paths + PATHS; path++)
		if (path->recurs || value > 1)
			path->failed = 0;
	return 0;
}

static int struck_show(struct seq_file *m, void *unused)
{
	guard(spinlock_irq)(&lock);
	seq_puts(m, struck);
	return 0;
}

static int live_show(struct seq_file *m, void *unused)
{
	static const char * const names[PROBE_OBJECTS] = {
		[PROBE_MEMORY]		= "memory",
		[PROBE_VMAP]		= "vmap",
		[PROBE_DMA_MAP]		= "dma_map",
		[PROBE_THREAD]		= "thread",
		[PROBE_WORKQUEUE]	= "workqueue",
		[PROBE_PROC_FILE]	= "proc_file",
		[PROBE_IB_CLIENT]	= "ib_client",
		[PROBE_PD]		= "pd",
		[PROBE_CQ]		= "cq",
		[PROBE_QP]		= "qp",
		[PROBE_SRQ]		= "srq",
		[PROBE_MR]		= "mr",
		[PROBE_AH]		= "ah",
		[PROBE_ATTACHMENT]	= "attachment",
	};
	int i;

	for (i = 0; i < PROBE_OBJECTS; i++)
		if (atomic_read(&live[i]))
			seq_printf(m, "%s %d ", names[i], atomic_read(&live[i]));
	return 0;
}

DEFINE_DEBUGFS_ATTRIBUTE(armed_fops, NULL, set_armed, "%llu\n");
DEFINE_DEBUGFS_ATTRIBUTE(recur_fops, NULL, recur, "%llu\n");
DEFINE_DEBUGFS_ATTRIBUTE(forget_fops, NULL, forget, "%llu\n");
DEFINE_SHOW_ATTRIBUTE(struck);
DEFINE_SHOW_ATTRIBUTE(live);

static int __init probe_init(void)
{
	dir = debugfs_create_dir("krping_probe", NULL);
	debugfs_create_file_unsafe("armed", 0200, dir, NULL, &armed_fops);
	debugfs_create_file_unsafe("recur", 0200, dir, NULL, &recur_fops);
	debugfs_create_file_unsafe("forget", 0200, dir, NULL, &forget_fops);
	debugfs_create_file("struck", 0400, dir, NULL, &struck_fops);
	debugfs_create_file("live", 0400, dir, NULL, &live_fops);
	return PTR_ERR_OR_ZERO(dir);
}
module_init(probe_init);

static void __exit probe_exit(void)
{
	debugfs_remove(dir);
}
module_exit(probe_exit);

MODULE_DESCRIPTION("Fault injection and object counts for the tests of krping");
MODULE_LICENSE("Dual BSD/GPL");
