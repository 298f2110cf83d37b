// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The two ways by which a record's text enters the page: as HTML text, and as JSON for a script. */
#include <math.h>

#include "tools/krping/page/html.h"

static void put_text(FILE *out, const char *text)
{
	__autofree char *plain = text_plain(text);
	const char *at = plain;

	for (;;) {
		size_t len = strcspn(at, "<>&\"'");

		fwrite(at, 1, len, out);
		if (!at[len])
			return;
		fprintf(out, "&#%d;", at[len]);
		at += len + 1;
	}
}

/* @fmt is markup. It takes only %zu and %s, which is escaped, also for a quoted attribute. */
void html(FILE *out, const char *fmt, ...)
{
	const char *at;
	va_list args;

	va_start(args, fmt);
	while ((at = strchr(fmt, '%'))) {
		fwrite(fmt, 1, at - fmt, out);
		if (starts_with(at, "%s"))
			put_text(out, va_arg(args, const char *));
		else if (starts_with(at, "%zu"))
			fprintf(out, "%zu", va_arg(args, size_t));
		else
			abort();
		fmt = strpbrk(at, "su") + 1;
	}
	va_end(args);
	fputs(fmt, out);
}

/* Frees @data. Without a '<', no string can close the element or open a comment in it. */
void html_data(FILE *out, const char *id, struct json_object *data)
{
	const char *text = json_object_to_json_string_ext(data, JSON_C_TO_STRING_NOSLASHESCAPE);

	html(out, "<script type=\"application/json\" id=\"%s\">", id);
	for (must((char *)text); *text; text++) {
		if (*text == '<')
			fputs("\\u003c", out);
		else
			putc(*text, out);
	}
	html(out, "</script>\n");
	json_object_put(data);
}

const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

FILE *fragment_stream(struct fragment *fragment)
{
	if (!fragment->out)
		fragment->out = must(open_memstream(&fragment->text, &fragment->len));
	return fragment->out;
}

size_t fragment_size(struct fragment *fragment)
{
	if (fflush(fragment_stream(fragment)) || ferror(fragment->out))
		out_of_memory();
	return fragment->len;
}

void fragment_write(struct fragment *fragment, FILE *out)
{
	size_t len = fragment_size(fragment);

	fwrite(fragment->text, 1, len, out);
}

void fragment_free(struct fragment *fragment)
{
	if (fragment->out)
		fclose(fragment->out);
	free(fragment->text);
	*fragment = (struct fragment){};
}

struct json_object *data_text(const char *text)
{
	__autofree char *plain = text_plain(text);

	return must(json_object_new_string(plain));
}

/* JSON's null for what is not finite. */
struct json_object *data_number(double number)
{
	char text[32];

	if (!isfinite(number))
		return NULL;
	snprintf(text, sizeof(text), "%.10g", number);
	return must(json_object_new_double_s(number, text));
}

/* This and data_push() return @value. */
struct json_object *data_set(struct json_object *object, const char *key,
			     struct json_object *value)
{
	if (json_object_object_add(object, key, value))
		out_of_memory();
	return value;
}

struct json_object *data_push(struct json_object *array, struct json_object *value)
{
	if (json_object_array_add(array, value))
		out_of_memory();
	return value;
}
