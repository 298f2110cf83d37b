/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_TEXT_H
#define KRPING_LIB_TEXT_H

#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/seq_buf.h>
#include <linux/types.h>

/* An empty string to add to. It is always terminated; what does not fit is cut. */
static inline struct seq_buf krping_text(char *buf, size_t size)
{
	buf[0] = '\0';
	return (struct seq_buf){ .buffer = buf, .size = size };
}

/* Take back what was added since @text had the length @len. */
static inline void krping_text_cut(struct seq_buf *text, size_t len)
{
	text->len = len;
	if (len < text->size)
		text->buffer[len] = '\0';
}

void krping_text_escape(struct seq_buf *text, const char *s, size_t most);
void krping_text_quote(struct seq_buf *text, const char *s);
void krping_text_json(struct seq_buf *text, const char *s);
void krping_text_calm(char *line);
int krping_invalid(struct seq_buf *why, const char *reason);

/* Add to @why the reason for @err, and return that. */
#define krping_reason(why, err, ...)	({ seq_buf_printf(why, __VA_ARGS__); (err); })

int krping_printable_chars(const char *s);

/* Finds the known word that an unknown one was most likely meant to be. */
struct krping_guess {
	const char *word;
	const char *best;
	unsigned int distance;
};

void krping_guess_try(struct krping_guess *guess, const char *known);

#endif
