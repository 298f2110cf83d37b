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
#define WRONG_DATA_ERRNO	"EBADMSG"

/* For qsort(). */
#define order_of(a, b)	({ __auto_type _x = (a); __auto_type _y = (b); (_x > _y) - (_x < _y); })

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

/* The values of an option that may be repeated. */
struct values {
	const char **all;
	size_t count;
};

struct args {
	enum format format;
	const char *peer, *output, *title;
	struct values expect;
	struct values only;	/* none starts with another */
	unsigned int port;
	double threshold;
	bool allow_missing;
	char **words;
	int nr_words;
};

int run_main(const struct args *args);
int check_main(const struct args *args);
int show_main(const struct args *args);
int compare_main(const struct args *args);
int plot_main(const struct args *args);

/* help.c */
extern const char help_all[], help_run[], help_check[], help_show[], help_compare[], help_plot[];

/* text.c. What returns a string has allocated it; out of memory ends the program. */
#define out_of_memory()	errx(EXIT_USAGE, "out of memory")

void *must(void *allocated);
void json_room(u64 bytes);
void *grow(void *array, size_t count, size_t size);
__printf(1, 2) char *text_new(const char *fmt, ...);
__printf(3, 4) void text_add(char **text, const char *separator, const char *fmt, ...);
unsigned int parse_port(const char *text);
char *text_size(double bytes);
char *text_figure(double value);
char *text_for_shell(const char *word);
char *text_plain(const char *text);
size_t utf8_len(char *text, size_t len);
int text_width(const char *text);
bool starts_with(const char *text, const char *prefix);
bool among(const char *word, const char * const *list);
__printf(1, 2) unsigned int print_line(const char *fmt, ...);

/* pool.c */
struct pool {
	char **texts;
	u32 count;
	u32 *slots;
	size_t nr_slots;
};

u64 hash_bytes(u64 seed, const void *bytes, size_t len);
u32 pool_add(struct pool *pool, const char *text);
u32 pool_take(struct pool *pool, char *text);
bool pool_learns(struct pool *pool, const char *text);
void pool_free(struct pool *pool);

/* grid.c: a table whose columns are as wide as their cells. */
struct grid {
	const char *align;	/* 'l' or 'r' for each column */
	char **cells;
	size_t count;
};

void grid_add(struct grid *grid, char *cell);
unsigned int grid_print(struct grid *grid);
void grid_free(struct grid *grid);
void grid_measure(const char *align, int *widths, char * const *cells);
unsigned int grid_print_row(const char *align, const int *widths, char * const *cells);

/* record.c. A string that is absent is "", and a number NAN. */
struct json_object *member(struct json_object *object, const char *path);
const char *string_of(struct json_object *record, const char *path);
double number_of(struct json_object *record, const char *path);
enum krping_verdict verdict_of(struct json_object *record);
void set_string(struct json_object *object, const char *key, const char *value);
bool is_server(struct json_object *record);
char *full_name(struct json_object *record);
char *host_in(struct json_object *record, const char *field);
char *hosts_of(struct json_object *record);
char *record_flaw(struct json_object *record);

#define list_len(list)		json_object_array_length(list)
#define list_item(list, i)	json_object_array_get_idx(list, i)

/* file.c; file.h has the rest. */
char *file_read(const char *path);

/* settings.c: what tells one measurement from another. Both lists are items of a command. */
struct settings {
	char *essential;	/* in a fixed order */
	char *incidental;	/* each with a value */
	char *seed;
};

struct span {
	const char *at;
	int len;
};

char *item_name(const char *item);
char *item_value(const char *item);
struct json_object *items_parse(const char *command);
struct settings settings_of(struct json_object *record);
void settings_free(struct settings *settings);
char *settings_essential(struct json_object *record);
bool spans_equal(struct span a, struct span b);
struct span setting_in(const char *incidental, const char *key);
unsigned int settings_differences(const char *a, const char *b, struct pool *keys);

/* sample.c: a record's figures, and one figure of repeated runs. */
enum figure {
	BYTES_PER_S,
	MSGS_PER_S,
	P50,
	P99,
	P999,
	LOSS,		/* in percent of what was sent */
	ITERS,
	FIGURES,
};

struct sample {
	size_t count;
	double median, least, most, most_but_one;
};

void figures_of(struct json_object *record, float figures[FIGURES]);
struct sample sample_of(const float *first, size_t count, size_t stride);

/* output.c, table.c and csv.c: records as they come. */
struct table {
	bool names_hosts;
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
bool output_flush(void);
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
