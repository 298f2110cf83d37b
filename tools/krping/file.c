// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A file's text, as UTF-8. */
#include <iconv.h>

#include "tools/krping/cli.h"

/* NULL if it cannot be converted; *@len is then unchanged. */
static char *convert(char *bytes, size_t *len, const char *encoding)
{
	size_t left = *len, room = 2 * left;
	iconv_t state = iconv_open("UTF-8", encoding);
	char *text, *to;
	bool failed;

	if (state == (iconv_t)-1)
		return NULL;
	text = must(calloc(room + 1, 1));
	to = text;
	failed = iconv(state, &bytes, &left, &to, &room) == (size_t)-1;
	iconv_close(state);
	if (failed) {
		free(text);
		return NULL;
	}
	*len = to - text;
	return text;
}

static char *read_all(const char *path, size_t *len)
{
	FILE *in = strcmp(path, "-") ? fopen(path, "re") : stdin, *out;
	char block[BUFSIZ], *bytes;
	size_t got;

	if (!in)
		err(EXIT_USAGE, "%s", path);
	out = must(open_memstream(&bytes, len));
	/* A NUL ends it, so that a device or a disk image is not read for ever. */
	while ((got = fread(block, 1, sizeof(block), in)) && fwrite(block, 1, got, out) == got)
		if (memmem(block, got, "\0\0\0", 4))
			break;
	if (ferror(in) || ferror(out) || fclose(out))
		err(EXIT_USAGE, "%s", path);
	if (in != stdin)
		fclose(in);
	return bytes;
}

/* "-" is standard input. Ends the program if the file cannot be read, or is no text. */
char *file_read(const char *path)
{
	unsigned int line = 1;
	size_t len;
	char *bytes = read_all(path, &len), *text, *at;

	/* PowerShell's ">" writes UTF-16. */
	if (starts_with(bytes, "\xff\xfe") || starts_with(bytes, "\xfe\xff")) {
		text = convert(bytes, &len, "UTF-16");
		free(bytes);
		if (!text)
			errx(EXIT_USAGE, "%s:1: broken UTF-16; save the file as UTF-8", path);
	} else {
		text = bytes;
	}
	/* Some spreadsheets end a line with CR alone. */
	for (at = text; (at = strchr(at, '\r')); at++)
		if (at[1] != '\n')
			*at = '\n';
	if (strlen(text) == len)
		return text;
	for (at = text; *at; at++)
		line += *at == '\n';
	free(text);
	errx(EXIT_USAGE, "%s:%u: a NUL byte; the file must be UTF-8 text", path, line);
}
