// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <locale.h>
#include <wchar.h>

#include "unit.h"

static char *through(void (*add)(struct seq_buf *text, const char *s), const char *s)
{
	struct seq_buf *text = new_text(200);

	add(text, format("%s", s));
	return text->buffer;
}

PROPERTY(text_is_cut_and_terminated, 1000)
{
	size_t size = random_in(1, 60);
	struct seq_buf *text = new_text(size);
	char *all = "";
	int i;

	for (i = 0; i < 8; i++) {
		char *piece = random_string(12);

		seq_buf_printf(text, "%s", piece);
		all = format("%s%s", all, piece);
		CHECK_STR(text->buffer, format("%.*s", (int)size - 1, all));
		CHECK(text_is_full(text) || text->len == strlen(text->buffer));
		CHECK_INT(text_is_full(text), strlen(all) >= size - 1);
	}
}

TEST(text_escapes_all_but_printable_ascii)
{
	struct seq_buf *text = new_text(99);

	krping_text_escape(text, " ~%s\x1f\x7f\xff", 99);
	krping_text_escape(text, copy("ab", 2), 2);
	CHECK_STR(text->buffer, " ~%s\\x1f\\x7f\\xffab");
}

TEST(text_quotes_only_the_start)
{
	CHECK_STR(through(krping_text_quote, "a\tb"), "\"a\\x09b\"");
	CHECK_STR(through(krping_text_quote, repeat("x", 999)),
		  format("\"%s...\"", repeat("x", 71)));
}

TEST(text_json_examples)
{
	CHECK_STR(through(krping_text_json, ""), "\"\"");
	CHECK_STR(through(krping_text_json, "a\"\\\n\u20ac"), "\"a\\\"\\\\\\u000a\u20ac\"");
	CHECK_STR(through(krping_text_json, "\xe2\x82"), "\"\\u00e2\\u0082\"");
}

TEST(text_printable_limits)
{
	static const char * const bad[] = {
		"\x1f", "\x7f", "\x80", "\xc0\xaf", "\xc2\x9f", "\xc3", "\xe0\x9f\xbf", "\xe2\x82",
		"\xed\xa0\x80", "\xed\xbf\xbf", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\xff",
	};
	size_t i;

	CHECK_INT(krping_printable_chars(" ~\u00a0\u0800\ud7ff\ue000\U00010000\U0010ffff"), 8);
	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		context("%s", bad[i]);
		CHECK_INT(krping_printable_chars(format("a%s", bad[i])), -1);
	}
}

PROPERTY(text_printable_agrees_with_libc, 50000)
{
	char *s = random_string(4);
	wchar_t codes[5];
	int chars, i;

	CHECK(MB_CUR_MAX > 1 || setlocale(LC_CTYPE, "C.UTF-8"));
	context("%s", s);
	chars = mbstowcs(codes, s, ARRAY_SIZE(codes));
	for (i = 0; i < chars; i++)
		if (codes[i] < 0x20 || (codes[i] >= 0x7f && codes[i] < 0xa0) || codes[i] > 0x10ffff)
			chars = -1;
	CHECK_INT(krping_printable_chars(s), chars);
}

TEST(text_calm_hides_only_alarming_words)
{
	char *line = format("an ERROR  Failed errno fail terror ");

	krping_text_calm(line);
	CHECK_STR(line, "an_ERROR _Failed errno fail terror ");
}
