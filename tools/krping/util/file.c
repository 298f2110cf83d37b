// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A file's text, as UTF-8. */
#include "tools/krping/util/file.h"
#include "tools/krping/util/text.h"

#define LEAST_READ	65536

static void file_failed(const struct file *file)
{
	if (errno == ENOMEM)
		out_of_memory();
	err(EXIT_USAGE, "%s", file->path);
}

/* Reads @in, or if that is NULL @path, where "-" is standard input. */
void file_open(struct file *file, const char *path, FILE *in)
{
	*file = (struct file){ .path = path, .in = in };
	if (!in)
		file->in = strcmp(path, "-") ? fopen(path, "re") : stdin;
	if (!file->in)
		file_failed(file);
	file->window = must(strdup(""));
	file->at = file->window;
	file->end = file->window;
}

/* PowerShell's ">" writes UTF-16. */
static void detect_encoding(struct file *file)
{
	file->begun = true;
	if (memcmp(file->raw, "\xff\xfe", 2) && memcmp(file->raw, "\xfe\xff", 2))
		return;
	file->utf16 = iconv_open("UTF-8", "UTF-16");
	/* It gives EINVAL also when it has no room to load the converter. */
	if (file->utf16 == (iconv_t)-1)
		errx(EXIT_USAGE, "%s: out of memory, or iconv lacks UTF-16", file->path);
}

/* Appends at most twice the size of @file->raw. Returns false at the end of the file. */
static bool read_block(struct file *file)
{
	size_t got = fread(file->raw + file->nr_raw, 1, sizeof(file->raw) - file->nr_raw, file->in);
	size_t room = 2 * sizeof(file->raw);
	char *from = file->raw;

	if (ferror(file->in))
		file_failed(file);
	file->nr_raw += got;
	if (!file->begun)
		detect_encoding(file);
	if (!file->utf16) {
		file->end = mempcpy(file->end, file->raw, got);
		file->nr_raw = 0;
		return got;
	}
	if (iconv(file->utf16, &from, &file->nr_raw, &file->end, &room) == (size_t)-1 &&
	    errno != EINVAL)
		errx(EXIT_USAGE, "%s:1: broken UTF-16; save the file as UTF-8", file->path);
	memmove(file->raw, from, file->nr_raw);
	file->cut = !got && file->nr_raw;
	return got;
}

/*
 * Drops what is before @file->at and adds to the rest; false if the file has no more.
 * The rest at least doubles, so that a caller may scan all of it again each time.
 */
bool file_more(struct file *file)
{
	size_t kept = file->end - file->at, wanted = kept + max_t(size_t, kept, LEAST_READ);

	if (feof(file->in) && !file->nr_raw)
		return false;
	memmove(file->window, file->at, kept);
	file->window = must(realloc(file->window, wanted + 2 * sizeof(file->raw) + 1));
	file->at = file->window;
	file->end = file->window + kept;
	while (file->end < file->window + wanted && read_block(file))
		;
	*file->end = '\0';
	return file->end > file->window + kept;
}

void file_close(struct file *file)
{
	if (file->in != stdin)
		fclose(file->in);
	if (file->utf16)
		iconv_close(file->utf16);
	free(file->window);
}

/* All of a short file. Ends the program if it cannot be read, or is no text. */
char *file_read(const char *path)
{
	unsigned int line = 1;
	struct file file;
	char *at;

	file_open(&file, path, NULL);
	/* A NUL ends it, so that a device or a disk image is not read for ever. */
	while (file_more(&file) && strchr(file.at, '\0') == file.end)
		;
	for (at = file.at; *at; at++) {
		/* Some spreadsheets end a line with CR alone. */
		if (*at == '\r' && at[1] != '\n')
			*at = '\n';
		line += *at == '\n';
	}
	if (at != file.end)
		errx(EXIT_USAGE, "%s:%u: a NUL byte; the file must be UTF-8 text", path, line);
	if (file.cut)
		errx(EXIT_USAGE, "%s:%u: broken UTF-16; save the file as UTF-8", path, line);
	at = must(strdup(file.at));
	file_close(&file);
	return at;
}

/* The first line of a file, or "". */
char *file_line(const char *dir, const char *name)
{
	__autofree char *path = text_new("%s%s", dir, name);
	char line[128];
	FILE *file = fopen(path, "re");

	if (!file || !fgets(line, sizeof(line), file))
		*line = '\0';
	if (file)
		fclose(file);
	return must(strndup(line, strcspn(line, "\n")));
}
