/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What all of the command shares. A record is the json_object that the module wrote. */
#ifndef KRPING_CLI_H
#define KRPING_CLI_H

#include <err.h>
#include <errno.h>
#include <json.h>
#include <linux/kernel.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/record.h"

#define BOM		"\xef\xbb\xbf"
#define MIB		1048576.0
#define SCREEN_WIDTH	80

/* The exit status. */
enum {
	EXIT_PASS	= 0,
	EXIT_FAIL	= 1,
	EXIT_USAGE	= 2,	/* also whatever keeps the command from doing its work */
	EXIT_SKIP	= 4,	/* as in kselftest */
};

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_TAP,
	FORMAT_JUNIT,
};

struct args {
	enum format format;
	const char *peer, *expect, *only, *output, *title;
	unsigned int port;
	double threshold;
	char **words;
	int nr_words;
};

int run_main(const struct args *args);
int check_main(const struct args *args);
int show_main(const struct args *args);
int compare_main(const struct args *args);
int plot_main(const struct args *args);

/* text.c. What returns a string has allocated it; out of memory ends the program. */
void *must(void *allocated);
void *grow(void *array, size_t count, size_t size);
__printf(1, 2) char *text_new(const char *fmt, ...);
__printf(3, 4) void text_add(char **text, const char *separator, const char *fmt, ...);
char *text_size(double bytes);
char *text_figure(double value);
char *text_for_shell(const char *word);
char *text_plain(const char *text);
size_t utf8_len(char *text);
int text_width(const char *text);
bool starts_with(const char *text, const char *prefix);
bool among(const char *word, const char * const *list);
__printf(1, 2) unsigned int print_line(const char *fmt, ...);

/* grid.c: a table whose columns are as wide as their cells. */
struct grid {
	const char *align;	/* 'l' or 'r' for each column */
	char **cells;
	size_t count;
};

void grid_add(struct grid *grid, char *cell);
unsigned int grid_print(struct grid *grid);
void grid_free(struct grid *grid);

/* record.c. A string that is absent is "", and a number NAN. */
struct json_object *member(struct json_object *object, const char *path);
const char *string_of(struct json_object *record, const char *path);
double number_of(struct json_object *record, const char *path);
enum krping_verdict verdict_of(struct json_object *record);
void set_string(struct json_object *object, const char *key, const char *value);
struct json_object *list_at(struct json_object *object, const char *key);
char *record_flaw(struct json_object *record);

#define list_len(list)		json_object_array_length(list)
#define list_item(list, i)	json_object_array_get_idx(list, i)

/* file.c and records.c */
char *file_read(const char *path);
struct json_object *records_read(const char *path);

/* settings.c: what tells one measurement from another. */
char *item_name(const char *item);
char *item_value(const char *item);
struct json_object *items_parse(const char *command);
char *settings_essential(struct json_object *record);
struct json_object *settings_incidental(struct json_object *record);
bool settings_vary(struct json_object *list, const char *key);

/* sample.c: one figure of repeated runs. */
struct sample {
	size_t count;
	double median, least, most;
};

struct sample sample_of(struct json_object *records, const char *figure);

/* output.c, table.c and csv.c: records as they come. */
struct table {
	char *heading;
	unsigned int columns;
	unsigned int cases[KRPING_VERDICTS];
};

struct output {
	enum format format;
	struct table table;
	bool begun;
};

void output_record(struct output *out, struct json_object *record);
void output_end(struct output *out);
void table_row(struct table *table, struct json_object *record);
void table_end(struct table *table);
void csv_header(void);
void csv_row(struct json_object *record);

/* child.c: other programs, and the signals that stop us and them. */
void signals_catch(void);
int stop_signal(void);
void signals_pass_to(pid_t pid);
void signals_finish(void);
pid_t child_fork(void);
pid_t child_start(const char * const *argv, int in, int out, int errors);
int child_wait(pid_t pid);
char *beside_us(const char *name);

#define CHILD_NOT_FOUND	127

#endif
