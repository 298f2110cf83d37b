// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Linked after a driver's objects. Writing a directory's name to the parameter "counters"
 * leaves a .gcda file there for each of them.
 *
 * The kernel needs neither gcov nor constructors: -fprofile-info-section lists each object's
 * counters in .gcov_info. libgcov's own writer is built for user space, so this is ours.
 */
#include <linux/err.h>
#include <linux/fs.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "dump.h"

#if __GNUC__ < 12 || __GNUC__ > 13
#error "The structures below are those of gcc 12 and 13."
#endif

#define GCOV_COUNTER_KINDS	8
#define GCOV_DATA_MAGIC		0x67636461
#define GCOV_TAG_FUNCTION	0x01000000
#define GCOV_TAG_ARCS		0x01a10000

/* -fprofile-arcs makes only one kind of counter. */
struct gcov_function {
	const void *key;
	u32 ident;
	u32 line_checksum;
	u32 graph_checksum;
	struct {
		u32 count;
		u64 *values;
	} arcs;
};

struct gcov_object {
	u32 version;
	struct gcov_object *next;
	u32 stamp;
	u32 checksum;
	const char *filename;
	void *merge[GCOV_COUNTER_KINDS];
	u32 function_count;
	const struct gcov_function **functions;
};

const void *gcov_last __section(".gcov_info") __used;

/* Each object points to this, and nothing calls it. */
void __gcov_merge_add(s64 *counters, unsigned int count)
{
}

static int put(struct file *file, const void *data, size_t len)
{
	return kernel_write(file, data, len, &file->f_pos) == len ? 0 : -EIO;
}

static int put_function(struct file *file, const struct gcov_function *function)
{
	u32 len = function->arcs.count * sizeof(u64);
	u32 head[] = {
		GCOV_TAG_FUNCTION, 3 * sizeof(u32),
		function->ident, function->line_checksum, function->graph_checksum,
		GCOV_TAG_ARCS, len,
	};

	return put(file, head, sizeof(head)) ?: put(file, function->arcs.values, len);
}

static int dump_object(const char *dir, const struct gcov_object *object)
{
	u32 head[] = { GCOV_DATA_MAGIC, object->version, object->stamp, object->checksum };
	struct file *file;
	char *path;
	int err;
	u32 i;

	path = kasprintf(GFP_KERNEL, "%s/%s", dir, kbasename(object->filename));
	if (!path)
		return -ENOMEM;
	file = filp_open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
	kfree(path);
	if (IS_ERR(file))
		return PTR_ERR(file);

	err = put(file, head, sizeof(head));
	for (i = 0; !err && i < object->function_count; i++)
		err = put_function(file, object->functions[i]);
	filp_close(file, NULL);
	return err;
}

static int dump(const char *dir, const struct kernel_param *param)
{
	const void **entry = &gcov_first;
	int err = 0;

	/* The compiler takes gcov_first for a lone pointer. */
	OPTIMIZER_HIDE_VAR(entry);
	while (!err && ++entry != &gcov_last)
		err = dump_object(dir, *entry);
	return err;
}

static const struct kernel_param_ops dump_ops = { .set = dump };
module_param_cb(counters, &dump_ops, NULL, 0200);
MODULE_PARM_DESC(counters, "A directory to write the .gcda files to, with no newline");
