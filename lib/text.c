// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Building strings, and making other people's text safe to show. */
#include <linux/errno.h>
#include <linux/string.h>

#include "lib/text.h"

#define QUOTE_LEN	72
#define GUESS_LEN	32

int krping_invalid(struct seq_buf *why, const char *reason)
{
	seq_buf_printf(why, "%s", reason);
	return -EINVAL;
}

/* Add up to @most bytes of @s, with all but printable ASCII as \xNN. */
void krping_text_escape(struct seq_buf *text, const char *s, size_t most)
{
	for (; most && *s; most--, s++) {
		u8 c = *s;

		seq_buf_printf(text, c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
	}
}

/* Quote input of any length in a message, leaving room for the rest of it. */
void krping_text_quote(struct seq_buf *text, const char *s)
{
	size_t end = text->len + QUOTE_LEN;

	seq_buf_printf(text, "\"");
	for (; *s && text->len < min(end, text->size); s++)
		krping_text_escape(text, s, 1);
	seq_buf_printf(text, *s ? "...\"" : "\"");
}

/* The length of the printable UTF-8 character at @s, or 0 if there is none. */
static int printable_len(const char *s)
{
	static const u32 least[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	u32 code = (u8)*s;
	int len, i;

	if (code < 0x80)
		return code >= ' ' && code <= '~';
	if (code < 0xc0 || code > 0xf4)
		return 0;
	len = code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;
	code &= 0x7f >> len;
	for (i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (s[i] & 0x3f);
	}
	if (code < least[len] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return len;
}

/* The number of characters in @s, or -1 unless all are printable UTF-8. */
int krping_printable_chars(const char *s)
{
	int chars, len;

	for (chars = 0; *s; chars++, s += len) {
		len = printable_len(s);
		if (!len)
			return -1;
	}
	return chars;
}

/* Add @s as a JSON string, which is valid whatever bytes it holds. */
void krping_text_json(struct seq_buf *text, const char *s)
{
	seq_buf_printf(text, "\"");
	while (*s) {
		int len = printable_len(s);

		if (!len)
			seq_buf_printf(text, "\\u%04x", (u8)*s);
		else if (*s == '"' || *s == '\\')
			seq_buf_printf(text, "\\%c", *s);
		else
			seq_buf_printf(text, "%.*s", len, s);
		s += len ?: 1;
	}
	seq_buf_printf(text, "\"");
}

/*
 * Scripts take " error" or " failed" in the log for a failure, so a name or a
 * peer's text must not bring either into a line that reports none.
 */
void krping_text_calm(char *line)
{
	while ((line = strchr(line, ' '))) {
		if (!strncasecmp(line + 1, "error", 5) || !strncasecmp(line + 1, "failed", 6))
			*line = '_';
		line++;
	}
}

/* Levenshtein distance, over the first GUESS_LEN characters of each word. */
static unsigned int distance(const char *a, const char *b)
{
	size_t alen = strnlen(a, GUESS_LEN), blen = strnlen(b, GUESS_LEN);
	unsigned int row[GUESS_LEN + 1];
	size_t i, j;

	for (j = 0; j <= blen; j++)
		row[j] = j;
	for (i = 0; i < alen; i++) {
		unsigned int diagonal = row[0]++;

		for (j = 0; j < blen; j++) {
			unsigned int replace = diagonal + (a[i] != b[j]);

			diagonal = row[j + 1];
			row[j + 1] = min3(replace, diagonal + 1, row[j] + 1);
		}
	}
	return row[blen];
}

void krping_guess_try(struct krping_guess *guess, const char *known)
{
	/* Of two words that are as near, the one of the same length wins. */
	unsigned int d = 2 * distance(guess->word, known) + (strlen(guess->word) != strlen(known));

	if (!guess->best || d < guess->distance) {
		guess->best = known;
		guess->distance = d;
	}
}
