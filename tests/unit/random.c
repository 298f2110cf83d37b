// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Random input. The runner seeds random() afresh for each case. */
#include "unit.h"

u64 random_u64(void)
{
	u64 n = 0;
	int i;

	for (i = 0; i < 3; i++)
		n = n << 31 ^ random();
	return n;
}

u64 random_in(u64 least, u64 most)
{
	return most - least == U64_MAX ? random_u64() : least + random_u64() % (most - least + 1);
}

/* Short numbers are as likely as long ones. */
u64 random_magnitude(void)
{
	int shift = random_in(0, 63);

	return random_u64() >> shift;
}

void *random_bytes(size_t len)
{
	u8 *buf = scratch(len);

	while (len--)
		buf[len] = random();
	return buf;
}

/* Up to @most bytes, rich in what trips escaping and UTF-8. */
char *random_string(size_t most)
{
	static const char tricky[] = "\"\\\n\r\t\x7f%,= \x80\x9f\xa0\xbf\xc0\xc2\xe0\xed\xf0\xf4";
	size_t len = random_in(0, most);
	char *s = scratch(len + 1);

	s[len] = '\0';
	while (len--)
		s[len] = one_in(2) ? tricky[random_in(0, sizeof(tricky) - 2)] : random_in(1, 255);
	return s;
}

/* What name= allows: 1 to @most printable characters, with no comma or outer space. */
char *random_label(size_t most)
{
	static const char * const special[] = {
		"\"", "\\", "=", "#", "%", "\u00e0", "\u00c9", "\u20ac", "\U0001f600",
	};
	struct seq_buf *label = new_text(4 * most + 1);
	size_t chars = one_in(4) ? most : random_in(1, most), i;

	for (i = 0; i < chars; i++) {
		char c = random_in(i && i < chars - 1 ? ' ' : '!', '~');
		const char *s = special[random_in(0, ARRAY_SIZE(special) - 1)];

		if (c == ',' || one_in(3))
			seq_buf_printf(label, "%s", s);
		else
			seq_buf_printf(label, "%c", c);
	}
	return label->buffer;
}
