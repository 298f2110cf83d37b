// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The records of /proc/krping_results, and followers. A follower gets its own copy of the
 * records of its runs, which neither "clear" nor other runs can take from it.
 */
#define pr_fmt(fmt) "krping: " fmt

#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "core/session/store.h"

/* What may wait for a follower that does not read. */
#define MOST_UNREAD	SZ_16M
/* A record that has no verdict is a note. Notes never push a verdict out. */
#define VERDICT		XA_MARK_0
#define NOTE		XA_MARK_1
/* Even among a full count of verdicts, notes may be this fraction of it more. */
#define NOTES_SHARE	8

struct line {
	struct list_head node;	/* in a follower's lines */
	unsigned long run;
	char text[];		/* with its newline */
};

struct krping_follower {
	struct list_head node;
	struct xarray runs;
	struct list_head lines;
	size_t unread;
	u64 dropped;		/* lines that it has not got, and has not been told of */

	struct mutex read_lock;	/* for the rest */
	struct line *reading;
	loff_t pos;
};

unsigned int krping_max_results = 4096;

static DEFINE_MUTEX(store_lock);	/* for all below, the followers and the origins */
static DEFINE_XARRAY(records);		/* by seq */
static LIST_HEAD(followers);
static unsigned long nr_verdicts, nr_notes, next_seq = 1, next_id = 1;
static char scratch[KRPING_RECORD_LEN];

void krping_origin_init(struct krping_origin *origin)
{
	mutex_lock(&store_lock);
	*origin = (struct krping_origin){ .id = next_id++ };
	mutex_unlock(&store_lock);
}

static struct line *line_new(unsigned long run, const char *text)
{
	size_t size = strlen(text) + 1;
	struct line *line = kmalloc(struct_size(line, text, size), GFP_KERNEL);

	if (line) {
		line->run = run;
		memcpy(line->text, text, size);
	}
	return line;
}

static void deliver(struct krping_follower *follower, const char *text)
{
	struct line *line = follower->unread < MOST_UNREAD ? line_new(0, text) : NULL;

	if (!line) {
		follower->dropped++;
		return;
	}
	list_add_tail(&line->node, &follower->lines);
	follower->unread += strlen(text);
}

static void deliver_record(struct krping_follower *follower, const char *text, bool verdict)
{
	if (verdict || follower->unread < MOST_UNREAD / 2)
		deliver(follower, text);
	else
		follower->dropped++;
}

static void drop_oldest(xa_mark_t kind)
{
	unsigned long seq = 0;

	if (xa_find(&records, &seq, ULONG_MAX, kind))
		kfree(xa_erase(&records, seq));
}

static void drop_down_to(unsigned long most)
{
	for (; nr_verdicts > most; nr_verdicts--)
		drop_oldest(VERDICT);
	for (; nr_notes > max(most - nr_verdicts, most / NOTES_SHARE); nr_notes--)
		drop_oldest(NOTE);
}

static void add_line(unsigned long run, unsigned long seq, const char *text, bool verdict)
{
	struct line *line = line_new(run, text);

	if (!line || xa_err(xa_store(&records, seq, line, GFP_KERNEL))) {
		pr_warn_ratelimited("no memory to keep record %lu\n", seq);
		kfree(line);
		return;
	}
	xa_set_mark(&records, seq, verdict ? VERDICT : NOTE);
	nr_verdicts += verdict;
	nr_notes += !verdict;
	drop_down_to(READ_ONCE(krping_max_results));
}

void krping_store_clear(void)
{
	mutex_lock(&store_lock);
	drop_down_to(0);
	mutex_unlock(&store_lock);
}

/* Number @record, and keep it. */
void krping_store(struct krping_origin *origin, struct krping_record *record)
{
	bool verdict = krping_has_verdict(record);
	struct krping_follower *follower;
	struct seq_buf text;

	mutex_lock(&store_lock);
	record->seq = next_seq++;
	record->run = origin->id;
	origin->records += verdict;
	text = krping_text(scratch, sizeof(scratch));
	krping_record_json(record, &text);
	seq_buf_printf(&text, "\n");

	add_line(origin->id, record->seq, scratch, verdict);
	list_for_each_entry(follower, &followers, node)
		if (xa_load(&follower->runs, origin->id))
			deliver_record(follower, scratch, verdict);
	mutex_unlock(&store_lock);
}

struct krping_follower *krping_follower_new(void)
{
	struct krping_follower *follower = kzalloc(sizeof(*follower), GFP_KERNEL);

	if (!follower)
		return NULL;
	xa_init(&follower->runs);
	INIT_LIST_HEAD(&follower->lines);
	mutex_init(&follower->read_lock);
	mutex_lock(&store_lock);
	list_add(&follower->node, &followers);
	mutex_unlock(&store_lock);
	return follower;
}

void krping_follower_free(struct krping_follower *follower)
{
	struct line *line, *next;

	if (!follower)
		return;
	mutex_lock(&store_lock);
	list_del(&follower->node);
	mutex_unlock(&store_lock);
	list_for_each_entry_safe(line, next, &follower->lines, node)
		kfree(line);
	kfree(follower->reading);
	xa_destroy(&follower->runs);
	kfree(follower);
}

static void catch_up(struct krping_follower *follower, const struct krping_origin *origin)
{
	u64 missing = origin->records;
	unsigned long seq;
	struct line *line;

	xa_for_each(&records, seq, line) {
		if (line->run == origin->id) {
			bool verdict = xa_get_mark(&records, seq, VERDICT);

			deliver_record(follower, line->text, verdict);
			missing -= verdict;
		}
	}
	follower->dropped += missing;
}

/* Give @follower, if there is one, all the records of a run, earlier and later. 0 or -ENOMEM. */
int krping_follow(struct krping_follower *follower, const struct krping_origin *origin)
{
	int err = 0;

	if (!follower)
		return 0;
	mutex_lock(&store_lock);
	if (!xa_load(&follower->runs, origin->id)) {
		err = xa_err(xa_store(&follower->runs, origin->id, xa_mk_value(1), GFP_KERNEL));
		if (!err)
			catch_up(follower, origin);
	}
	mutex_unlock(&store_lock);
	return err;
}

/* Put a line that is no record among those of @follower, if there is one. */
void krping_follower_tell(struct krping_follower *follower, const char *fmt, ...)
{
	va_list args;

	if (!follower)
		return;
	mutex_lock(&store_lock);
	va_start(args, fmt);
	vscnprintf(scratch, sizeof(scratch), fmt, args);
	va_end(args);
	deliver(follower, scratch);
	mutex_unlock(&store_lock);
}

/* Returns NULL if there is none for now. */
static struct line *next_line(struct krping_follower *follower)
{
	struct line *line;

	mutex_lock(&store_lock);
	line = list_first_entry_or_null(&follower->lines, struct line, node);
	if (line) {
		list_del(&line->node);
		follower->unread -= strlen(line->text);
	} else if (follower->dropped) {
		snprintf(scratch, sizeof(scratch), "dropped %llu\n", follower->dropped);
		line = line_new(0, scratch);
		if (line)
			follower->dropped = 0;
		else
			line = ERR_PTR(-ENOMEM);
	}
	mutex_unlock(&store_lock);
	return line;
}

/* Gives at most one line, and 0 if there is none for now. */
ssize_t krping_follower_read(struct krping_follower *follower, char __user *ubuf, size_t count)
{
	struct line *line;
	ssize_t ret;

	mutex_lock(&follower->read_lock);
	line = follower->reading ?: next_line(follower);
	ret = PTR_ERR_OR_ZERO(line);
	if (!IS_ERR_OR_NULL(line)) {
		ret = simple_read_from_buffer(ubuf, count, &follower->pos, line->text,
					      strlen(line->text));
		follower->reading = line;
		if (!line->text[follower->pos]) {
			kfree(line);
			follower->reading = NULL;
			follower->pos = 0;
		}
	}
	mutex_unlock(&follower->read_lock);
	return ret;
}

/* The position is a seq, so records that come and go between reads move no other. */
static void *find_record(loff_t *pos)
{
	unsigned long seq = *pos;
	void *line = xa_find(&records, &seq, ULONG_MAX, XA_PRESENT);

	if (line)
		*pos = seq;
	return line;
}

static void *results_start(struct seq_file *m, loff_t *pos)
{
	mutex_lock(&store_lock);
	drop_down_to(READ_ONCE(krping_max_results));
	return find_record(pos);
}

static void *results_next(struct seq_file *m, void *line, loff_t *pos)
{
	++*pos;
	return find_record(pos);
}

static void results_stop(struct seq_file *m, void *line)
{
	mutex_unlock(&store_lock);
}

static int results_show(struct seq_file *m, void *line)
{
	seq_puts(m, ((struct line *)line)->text);
	return 0;
}

const struct seq_operations krping_results_ops = {
	.start	= results_start,
	.next	= results_next,
	.stop	= results_stop,
	.show	= results_show,
};
