/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_TEXT_H
#define KRPING_LIB_TEXT_H

#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/types.h>

/* A string being built. It is always terminated; what does not fit is cut. */
struct krping_text {
	char *buf;
	size_t size;
	size_t len;
};

static inline struct krping_text krping_text(char *buf, size_t size)
{
	buf[0] = '\0';
	return (struct krping_text){ .buf = buf, .size = size };
}

/* Take back all but the first @len characters. */
static inline void krping_text_cut(struct krping_text *text, size_t len)
{
	text->len = len;
	text->buf[len] = '\0';
}

__printf(2, 0) void krping_text_vadd(struct krping_text *text, const char *fmt, va_list args);
__printf(2, 3) void krping_text_add(struct krping_text *text, const char *fmt, ...);
void krping_text_escape(struct krping_text *text, const char *s, size_t most);
void krping_text_quote(struct krping_text *text, const char *s);
void krping_text_json(struct krping_text *text, const char *s);
void krping_text_calm(char *line);
int krping_invalid(struct krping_text *why, const char *reason);

int krping_printable_chars(const char *s);

/* Finds the known word that an unknown one was most likely meant to be. */
struct krping_guess {
	const char *word;
	const char *best;
	unsigned int distance;
};

void krping_guess_try(struct krping_guess *guess, const char *known);

#endif
