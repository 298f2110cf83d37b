// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Cutting a command into its items, which commas or blanks separate, up to any comment. */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "lib/line.h"

#define BLANK	" \t\r"

/* Not strim(): it takes 0xa0 for a space, and that ends many UTF-8 characters. */
char *krping_trim(char *s)
{
	size_t len;

	s += strspn(s, BLANK);
	for (len = strlen(s); len && strchr(BLANK, s[len - 1]); len--)
		s[len - 1] = '\0';
	return s;
}

/* Bring a name or keyword into the spelling of the tables. */
void krping_fold(char *s)
{
	for (; *s; s++) {
		if (*s == '-')
			*s = '_';
		else if (isascii(*s))
			*s = tolower(*s);
	}
}

static bool takes_label(const char *name, size_t len)
{
	static const char * const options[] = { "name", "stop", "await" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(options); i++)
		if (len == strlen(options[i]) && !strncasecmp(name, options[i], len))
			return true;
	return false;
}

/* A label may hold blanks, and "run #3" is one. There a comment needs a blank after its #. */
static char *end_of_label(char *s)
{
	for (; *s && *s != ','; s++)
		if (strchr(BLANK, s[0]) && s[1] == '#' && strchr(BLANK, s[2]))
			break;
	return s;
}

/* People put blanks round the slashes between a program's steps. */
static char *end_of_program(char *s)
{
	char *next;

	for (;; s = next) {
		s += strcspn(s, BLANK ",");
		next = s + strspn(s, BLANK);
		if (next == s || *next == '#' || (s[-1] != '/' && *next != '/'))
			return s;
	}
}

static char *end_of_item(char *item, bool after_blank)
{
	size_t name_len = strcspn(item, BLANK ",=");
	char *next = item + name_len + strspn(item + name_len, BLANK);

	/* Another program's flag is quoted with its argument. */
	if (*item == '-' && *next != '-')
		return next + strcspn(next, BLANK ",");
	if (*next != '=')
		return item + name_len;
	next += 1 + strspn(next + 1, BLANK);
	if (takes_label(item, name_len) && !after_blank)
		return end_of_label(next);
	if (name_len == strlen("program") && !strncasecmp(item, "program", name_len))
		return end_of_program(next);
	return next + strcspn(next, BLANK ",");
}

/* Returns the next item, cut out of the line in place, or NULL if there is none. */
char *krping_line_next(struct krping_line *line)
{
	size_t gap = strspn(line->rest, BLANK ",");
	char *item = line->rest + gap, *end;

	if (!*item || *item == '#')
		return NULL;
	end = end_of_item(item, line->by_blanks && !memchr(line->rest, ',', gap));
	line->by_blanks = *end != ',';
	line->rest = *end ? end + 1 : end;
	*end = '\0';
	return krping_trim(item);
}
