/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Each case runs in a process of its own, and ends at its first failed check. */
#ifndef KRPING_UNIT_H
#define KRPING_UNIT_H

#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <stdlib.h>

#include "lib/text.h"

struct unit_case {
	const char *name;
	void (*run)(void);
	unsigned int rounds;
	struct unit_case *next;
};

void unit_register(struct unit_case *test);

/* A case that runs @n times, with new random numbers each time. */
#define PROPERTY(name, n)							\
	static void name##_run(void);						\
	static struct unit_case name##_case = { #name, name##_run, n };		\
	static __attribute__((constructor)) void name##_register(void)		\
	{									\
		unit_register(&name##_case);					\
	}									\
	static void name##_run(void)

#define TEST(name)	PROPERTY(name, 1)

void unit_check(const char *file, int line, const char *what, bool ok);
void unit_int(const char *file, int line, const char *what, u64 got, u64 want);
void unit_str(const char *file, int line, const char *got, const char *want, bool part);
void unit_mem(const char *file, int line, const void *got, const void *want, size_t len);

#define CHECK(ok)			unit_check(__FILE__, __LINE__, #ok, ok)
#define CHECK_INT(got, want)		unit_int(__FILE__, __LINE__, #got, got, want)
#define CHECK_STR(got, want)		unit_str(__FILE__, __LINE__, got, want, false)
#define CHECK_HAS(got, part)		unit_str(__FILE__, __LINE__, got, part, true)
#define CHECK_MEM(got, want, len)	unit_mem(__FILE__, __LINE__, got, want, len)

/* Names the input, should a later check fail. */
__printf(1, 2) void context(const char *fmt, ...);

/* These last until the round ends, and have no slack in which ASan would miss an overrun. */
void *scratch(size_t len);
void *copy(const void *buf, size_t len);
__printf(1, 2) char *format(const char *fmt, ...);
struct seq_buf *new_text(size_t size);
char *repeat(const char *s, size_t times);

u64 random_u64(void);
u64 random_in(u64 least, u64 most);
u64 random_magnitude(void);
void *random_bytes(size_t len);
char *random_string(size_t most);
char *random_label(size_t most);

static inline bool one_in(unsigned int n)
{
	return random_in(1, n) == 1;
}

static inline bool text_is_full(const struct seq_buf *text)
{
	return text->len + 1 >= text->size;
}

#endif
