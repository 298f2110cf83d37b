// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Building strings, and making other people's safe to print. The caller frees what is returned. */
#include <iconv.h>
#include <math.h>

#include "tools/krping/util/text.h"

static __printf(1, 0) char *text_vnew(const char *fmt, va_list args)
{
	char *text;

	return must(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *text_new(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = text_vnew(fmt, args);
	va_end(args);
	return text;
}

/* Append to *@text, which may be NULL. @separator goes only between two parts that hold text. */
void text_add(char **text, const char *separator, const char *fmt, ...)
{
	__autofree char *part = NULL;
	size_t len = *text ? strlen(*text) : 0;
	va_list args;

	va_start(args, fmt);
	part = text_vnew(fmt, args);
	va_end(args);
	if (!len || !*part)
		separator = "";
	*text = must(realloc(*text, len + strlen(separator) + strlen(part) + 1));
	stpcpy(stpcpy(*text + len, separator), part);
}

/* Exact, so a unit is used only where it divides the size. */
char *text_size(double bytes)
{
	static const char * const units[] = { "B", "KiB", "MiB", "GiB" };
	size_t unit = 0;

	for (; unit + 1 < ARRAY_SIZE(units) && bytes && !fmod(bytes, 1024); unit++)
		bytes /= 1024;
	return text_new("%.0f %s", bytes, units[unit]);
}

/* At least three significant digits, from 0.1 up. */
char *text_number(double value)
{
	if (isnan(value))
		return text_new("-");
	return text_new("%.*f", (value < 0.9995) + (value < 99.995) + (value < 999.95), value);
}

char *text_time(double ns)
{
	double unit = ns < 1e6 ? 1e3 : ns < 1e9 ? 1e6 : 1e9;
	char *text = text_number(ns / unit);

	text_add(&text, " ", "%s", unit == 1e3 ? "µs" : unit == 1e6 ? "ms" : "s");
	return text;
}

char *text_for_shell(const char *word)
{
	static const char safe[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_";
	char *text;

	if (*word && !word[strspn(word, safe)])
		return text_new("%s", word);
	text = text_new("'");
	for (; *word; word++)
		text_add(&text, "", *word == '\'' ? "'\\'%c" : "%c", *word);
	text_add(&text, "", "'");
	return text;
}

/* How many of the @len bytes at @text are valid UTF-8. */
size_t utf8_len(char *text, size_t len)
{
	static iconv_t state;
	char block[BUFSIZ];
	size_t left = len;

	for (; left && !(*text & 0x80); left--)
		text++;
	if (left && !state)
		state = iconv_open("UTF-32", "UTF-8");
	if (state == (iconv_t)-1)
		return len;
	while (left) {
		size_t room = sizeof(block);
		char *to = block;

		if (iconv(state, &text, &left, &to, &room) == (size_t)-1 && errno != E2BIG)
			break;
	}
	return len - left;
}

/* The length of the control character or non-character of UTF-8 at @at, or 0. */
static int unprintable(const unsigned char *at)
{
	if (at[0] < ' ' || at[0] == 0x7f)
		return 1;
	if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
		return 2;
	return at[0] == 0xef && at[1] == 0xbf && (at[2] & 0xfe) == 0xbe ? 3 : 0;
}

/*
 * With a space for whatever would steer a terminal, end a line or be illegal in XML,
 * and a '?' for a byte that is not UTF-8.
 */
char *text_plain(const char *text)
{
	char *plain = must(strdup(text)), *to = plain, *end;

	while (*text) {
		int len = unprintable((const unsigned char *)text);

		*to++ = len ? ' ' : *text;
		text += len ?: 1;
	}
	*to = '\0';
	end = to;
	for (to = plain + utf8_len(plain, end - plain); *to; to += utf8_len(to, end - to))
		*to = '?';
	return plain;
}

int text_width(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* The index of @name in @list, or of the NULL that ends it. */
size_t index_in(const char * const *list, const char *name)
{
	size_t i = 0;

	while (list[i] && (*list[i] != *name || strcmp(list[i], name)))
		i++;
	return i;
}

bool among(const char *word, const char * const *list)
{
	return list[index_in(list, word)];
}

/* Print exactly one line, whatever the arguments hold. Returns the rows that it fills. */
unsigned int print_line(const char *fmt, ...)
{
	__autofree char *text = NULL, *plain = NULL;
	va_list args;
	int len, width;

	va_start(args, fmt);
	text = text_vnew(fmt, args);
	va_end(args);
	plain = text_plain(text);
	for (len = strlen(plain); len && plain[len - 1] == ' '; len--)
		plain[len - 1] = '\0';
	puts(plain);
	width = text_width(plain);
	return width ? (width - 1) / SCREEN_WIDTH + 1 : 1;
}
