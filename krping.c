// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* krping tests RDMA through the kernel's own verbs. This is its entry, and its two files. */
#include <linux/capability.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "command.h"
#include "core/session/connect.h"
#include "core/session/report.h"
#include "core/task/budget.h"
#include "modes/modes.h"

/* Buffered writers cut their output at multiples of this. */
#define STDIO_BLOCK	1024
#define ANSWER_LEN	(KRPING_LINE_LEN + 64)

/* 0 is the default. */
static int set_max_memory(const char *value, const struct kernel_param *param)
{
	unsigned int mb;
	int err = kstrtouint(value, 0, &mb);

	if (!err)
		WRITE_ONCE(krping_max_memory_mb, mb ?: (totalram_pages() >> (20 - PAGE_SHIFT)) / 4);
	return err;
}

module_param_named(debug, krping_debug, bool, 0644);
MODULE_PARM_DESC(debug, "Log the steps of each run");
module_param_call(max_memory_mb, set_max_memory, param_get_uint, &krping_max_memory_mb, 0644);
MODULE_PARM_DESC(max_memory_mb, "Cap on all buffers, in MiB (default, or 0: a quarter of RAM)");
module_param_named(max_results, krping_max_results, uint, 0644);
MODULE_PARM_DESC(max_results, "Records kept in /proc/krping_results (default: 4096)");
module_param_named(allow_global_rkey, krping_allow_global_rkey, bool, 0444);
MODULE_PARM_DESC(allow_global_rkey, "Let mem_mode=dma give the peer a key to all of memory");

#define KRPING_TEST(name, ...)	(&krping_##name)
static const struct krping_mode * const modes[] = {
#include "lib/tests.h"
};

/* An open /proc/krping. */
struct handle {
	struct mutex lock;		/* for the rest; never held while a command runs */
	char *partial;			/* a line that waits for the next write or the close */
	struct net *partial_net;
	bool failed;			/* the last write did, so its writer may have given up */
	struct krping_follower *follower;	/* once set, it stays until the close */
	char answer[ANSWER_LEN];	/* why the last write failed */
	loff_t answer_pos;
};

static struct handle *handle_of(struct file *file)
{
	return ((struct seq_file *)file->private_data)->private;
}

static int control_open(struct inode *inode, struct file *file)
{
	struct handle *handle = kzalloc(sizeof(*handle), GFP_KERNEL_ACCOUNT);
	int err;

	if (!handle)
		return -ENOMEM;
	mutex_init(&handle->lock);
	/* Or a blocked write would hold the position's lock against all who share the file. */
	file->f_mode &= ~FMODE_ATOMIC_POS;
	err = single_open(file, krping_runs_show, handle);
	if (err)
		kfree(handle);
	return err;
}

static ssize_t control_read(struct file *file, char __user *ubuf, size_t count, loff_t *pos)
{
	struct handle *handle = handle_of(file);
	struct krping_follower *follower;
	bool answering;
	ssize_t ret;

	mutex_lock(&handle->lock);
	follower = handle->follower;
	mutex_unlock(&handle->lock);
	if (follower)
		return krping_follower_read(follower, ubuf, count);

	mutex_lock(&handle->lock);
	answering = *handle->answer;
	ret = simple_read_from_buffer(ubuf, count, &handle->answer_pos, handle->answer,
				      strlen(handle->answer));
	if (!ret && count)
		*handle->answer = '\0';
	mutex_unlock(&handle->lock);
	return answering ? ret : seq_read(file, ubuf, count, pos);
}

/* Call with the lock held, unless the file is being released. */
static void drop_partial(struct handle *handle)
{
	if (handle->partial_net)
		put_net(handle->partial_net);
	kvfree(handle->partial);
	handle->partial = NULL;
	handle->partial_net = NULL;
}

/* Keep the unfinished last line of @text, and take it off *@len. */
static int hold_back(struct handle *handle, const char *text, size_t *len)
{
	const char *newline = strrchr(text, '\n');
	size_t whole = newline ? newline + 1 - text : 0;

	/* A NUL is for the parser to refuse. */
	if (whole == *len || strlen(text) != *len)
		return 0;
	handle->partial = kvmalloc(*len - whole + 1, GFP_KERNEL);
	if (!handle->partial)
		return -ENOMEM;
	memcpy(handle->partial, text + whole, *len - whole + 1);
	handle->partial_net = get_net(current->nsproxy->net_ns);
	*len = whole;
	return 0;
}

/* Returns what was held back and this write, as the *@len bytes that can run now. */
static char *gather(struct handle *handle, const char __user *ubuf, size_t count, size_t *len)
{
	size_t held = handle->partial ? strlen(handle->partial) : 0;
	char *text;
	int err = 0;

	if (count > KRPING_MAX_WRITE || held > KRPING_MAX_WRITE)
		return ERR_PTR(-E2BIG);
	text = kvzalloc(held + count + 1, GFP_KERNEL);
	if (!text)
		return ERR_PTR(-ENOMEM);
	memcpy(text, handle->partial ?: "", held);
	drop_partial(handle);
	*len = held + count;
	if (copy_from_user(text + held, ubuf, count))
		err = -EFAULT;
	else if (count % STDIO_BLOCK == 0)
		err = hold_back(handle, text, len);
	else if (count > 1 && !text[*len - 1] && text[*len - 2])
		--*len;		/* a C program has written its string's NUL too */
	if (!err && strchrnul(text, '\n') - text > KRPING_MAX_WRITE)
		err = -E2BIG;
	if (!err)
		return text;
	kvfree(text);
	return ERR_PTR(err);
}

static int take_write(struct file *file, const char __user *ubuf, size_t count,
		      struct krping_writer *writer, struct seq_buf *answer)
{
	struct handle *handle = handle_of(file);
	char *text;
	size_t len;
	int err;

	/* The opener too, so that no set-uid program can be made to write a command. */
	if (!capable(CAP_SYS_ADMIN) || !file_ns_capable(file, &init_user_ns, CAP_SYS_ADMIN))
		return -EPERM;
	mutex_lock(&handle->lock);
	text = gather(handle, ubuf, count, &len);
	writer->follower = handle->follower;
	mutex_unlock(&handle->lock);
	if (text == ERR_PTR(-E2BIG))
		return krping_refuse(answer, -E2BIG, "a write, and a line, holds at most 64 KiB");
	if (IS_ERR(text))
		return krping_refuse(answer, PTR_ERR(text), "cannot read the command: %pe", text);
	err = krping_commands_run(text, len, writer, true, answer);
	kvfree(text);
	return err;
}

static ssize_t control_write(struct file *file, const char __user *ubuf, size_t count, loff_t *pos)
{
	struct handle *handle = handle_of(file);
	char line[ANSWER_LEN - 1];
	struct seq_buf answer = krping_text(line, sizeof(line));
	struct krping_writer writer = { .net = current->nsproxy->net_ns };
	int err = count ? take_write(file, ubuf, count, &writer, &answer) : 0;

	mutex_lock(&handle->lock);
	if (!handle->follower)
		handle->follower = writer.follower;
	/* Two writes at once have each asked for one. */
	if (handle->follower != writer.follower)
		krping_follower_free(writer.follower);
	if (answer.len)
		krping_follower_tell(handle->follower, "%s\n", line);
	snprintf(handle->answer, sizeof(handle->answer), answer.len ? "%s\n" : "%s", line);
	handle->answer_pos = 0;
	handle->failed = err;
	if (err && err != -EOPNOTSUPP)
		drop_partial(handle);
	mutex_unlock(&handle->lock);
	if (err)
		return err;
	return count;
}

/*
 * A close has no way to return a verdict, so only the record tells it. A writer that was
 * killed may have left half a command; one that is exiting could not be killed if it waited.
 */
static int control_release(struct inode *inode, struct file *file)
{
	struct handle *handle = handle_of(file);
	struct seq_buf answer = krping_text(handle->answer, sizeof(handle->answer));
	struct krping_writer writer = { handle->partial_net, handle->follower };

	if (handle->partial && !handle->failed && !(current->flags & PF_SIGNALED))
		krping_commands_run(handle->partial, strlen(handle->partial), &writer,
				    !(current->flags & (PF_EXITING | PF_KTHREAD)), &answer);
	drop_partial(handle);
	krping_follower_free(writer.follower);
	kfree(handle);
	return single_release(inode, file);
}

static const struct proc_ops control_ops = {
	.proc_open	= control_open,
	.proc_read	= control_read,
	.proc_write	= control_write,
	.proc_lseek	= seq_lseek,
	.proc_release	= control_release,
};

static int __init krping_init(void)
{
	int err;

	if (!krping_max_memory_mb)
		set_max_memory("0", NULL);
	krping_modes_register(modes, ARRAY_SIZE(modes));
	err = krping_runs_init();
	if (err)
		return err;
	err = krping_dev_init();
	if (err)
		goto out_runs;
	err = -ENOMEM;
	if (!proc_create_seq("krping_results", 0400, NULL, &krping_results_ops))
		goto out_dev;
	if (!proc_create("krping", 0644, NULL, &control_ops))
		goto out_results;
	return 0;

out_results:
	remove_proc_entry("krping_results", NULL);
out_dev:
	krping_dev_exit();
out_runs:
	krping_runs_exit();
	return err;
}

static void __exit krping_exit(void)
{
	/* First, since removing the file waits for the writes in progress. */
	krping_runs_cancel();
	remove_proc_entry("krping", NULL);
	krping_runs_exit();
	krping_dev_exit();
	remove_proc_entry("krping_results", NULL);
	krping_store_clear();
}

module_init(krping_init);
module_exit(krping_exit);

MODULE_DESCRIPTION("Tests RDMA through the kernel's verbs");
MODULE_LICENSE("Dual BSD/GPL");
