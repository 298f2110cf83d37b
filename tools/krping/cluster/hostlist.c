// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Host names as Slurm and pdsh write them, such as node[01-16,20], and host files. */
#include <ctype.h>

#include "tools/krping/cluster/hostlist.h"
#include "tools/krping/util/file.h"
#include "tools/krping/util/text.h"

#define DIGITS		"0123456789"
#define BLANKS		" \t\r\n"
#define MOST_DIGITS	9
#define LONGEST_NAME	255

struct expansion {
	struct strtab *hosts;
	const char *where, *word;
	size_t made;		/* second copies too */
};

static void refuse(const struct expansion *e, const char *why)
{
	__autofree char *word = text_plain(e->word);

	errx(EXIT_USAGE, "%s: \"%.80s\" %s", e->where, word, why);
}

/* What passes here is one plain word to every shell, and an option to no launcher. */
static void add_name(struct expansion *e, const char *name)
{
	if (*name == '-')
		refuse(e, "is no host name, since it starts with \"-\"");
	if (strlen(name) > LONGEST_NAME)
		refuse(e, "is too long for a host name");
	for (const char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("._-:@", *at))
			refuse(e, "is no host name: use letters, digits and . _ - : @");
	strtab_add(e->hosts, name);
	if (e->hosts->count > MOST_HOSTS || ++e->made > MOST_HOSTS)
		refuse(e, "makes too many hosts; the most is 8192");
}

/* Reads a number at *@at, and moves past it and the blanks round it. */
static unsigned long take_number(const struct expansion *e, const char **at, int *width)
{
	const char *start = *at + strspn(*at, BLANKS);

	*width = strspn(start, DIGITS);
	if (!*width || *width > MOST_DIGITS)
		refuse(e, "has a bad range; write it as in node[01-16,20]");
	*at = start + *width + strspn(start + *width, BLANKS);
	return strtoul(start, NULL, 10);
}

static void expand(struct expansion *e, const char *text)
{
	const char *open = strchr(text, '['), *close = open ? strchr(open, ']') : NULL, *at = open;
	unsigned long first, last;
	int width, last_width;

	if (!open)
		return add_name(e, text);
	if (!close)
		refuse(e, "lacks a \"]\"");
	while (at++ < close) {
		first = take_number(e, &at, &width);
		last = first;
		if (*at == '-') {
			at++;
			last = take_number(e, &at, &last_width);
		}
		if (last < first || (at != close && *at != ','))
			refuse(e, "has a bad range; write it as in node[01-16,20]");
		for (; first <= last; first++) {
			__autofree char *one = text_new("%.*s%0*lu%s", (int)(open - text), text,
							width, first, close + 1);

			expand(e, one);
		}
	}
}

/* The next word of *@list, or NULL. Commas and blanks end it, except in brackets. */
static char *next_word(const char **list)
{
	const char *start = *list + strspn(*list, "," BLANKS), *at;
	bool inside = false;

	for (at = start; *at && (inside || !strchr("," BLANKS, *at)); at++)
		inside = *at == '[' || (inside && *at != ']');
	*list = at;
	return at > start ? must(strndup(start, at - start)) : NULL;
}

static void add_word(struct strtab *hosts, const char *word, const char *where)
{
	struct expansion e = { hosts, where, word };

	expand(&e, word);
}

/* A host that is there already keeps its place. @where is for messages. */
void hostlist_add(struct strtab *hosts, const char *list, const char *where)
{
	char *word;

	for (; (word = next_word(&list)); free(word))
		add_word(hosts, word, where);
}

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, DIGITS)];
}

/* MPI's files count a host's slots as "node1:4", "node1 4" or "node1 slots=4". */
static void add_line(struct strtab *hosts, const char *line, const char *where)
{
	bool first = true;
	char *word;

	for (; (word = next_word(&line)); free(word), first = false) {
		char *colon = strchr(word, ':');
		bool setting = strchr(word, '=') || line[strspn(line, BLANKS)] == '=';

		if (!first && (setting || is_number(word)))
			break;
		if (colon && colon > word && is_number(colon + 1))
			*colon = '\0';
		add_word(hosts, word, where);
	}
	free(word);
}

void hostlist_read(struct strtab *hosts, const char *path)
{
	__autofree char *text = file_read(path);
	char *rest = text, *line;

	for (unsigned int number = 1; (line = strsep(&rest, "\n")); number++) {
		__autofree char *where = text_new("%s:%u", path, number);

		if (starts_with(line, BOM))
			line += strlen(BOM);
		line[strcspn(line, "#")] = '\0';
		add_line(hosts, line, where);
	}
}

/* The length of @name without the number that ends it; all of it if there is none. */
static size_t stem_len(const char *name)
{
	size_t len = strlen(name), stem = len;

	while (stem && isdigit((unsigned char)name[stem - 1]))
		stem--;
	return len - stem > MOST_DIGITS ? len : stem;
}

static bool same_stem(const char *a, const char *b)
{
	size_t stem = stem_len(a);

	return a[stem] && stem == stem_len(b) && b[stem] && !strncmp(a, b, stem);
}

/* Whether a range that starts with the number @first has @number @steps later. */
static bool continues(const char *first, size_t steps, const char *number)
{
	__autofree char *next = text_new("%0*lu", (int)strlen(first),
					 strtoul(first, NULL, 10) + steps);

	return !strcmp(next, number);
}

static char *ranges_text(const char * const *names, size_t count, size_t stem)
{
	char *text = NULL;
	size_t i, end;

	for (i = 0; i < count; i = end) {
		end = i + 1;
		while (end < count && continues(names[i] + stem, end - i, names[end] + stem))
			end++;
		text_add(&text, ",", "%s", names[i] + stem);
		if (end > i + 1)
			text_add(&text, "-", "%s", names[end - 1] + stem);
	}
	return text;
}

/* The list that hostlist_add() expands to @names. */
char *hostlist_text(const char * const *names, size_t count)
{
	char *text = text_new("%s", "");
	size_t i, end;

	for (i = 0; i < count; i = end) {
		__autofree char *ranges = NULL;
		int stem = stem_len(names[i]);

		end = i + 1;
		while (end < count && same_stem(names[i], names[end]))
			end++;
		if (end == i + 1) {
			text_add(&text, ",", "%s", names[i]);
			continue;
		}
		ranges = ranges_text(names + i, end - i, stem);
		text_add(&text, ",", "%.*s[%s]", stem, names[i], ranges);
	}
	return text;
}
