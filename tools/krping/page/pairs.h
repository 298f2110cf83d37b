/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_PAIRS_H
#define KRPING_CLI_PAGE_PAIRS_H

#include "tools/krping/page/figure.h"
#include "tools/krping/page/html.h"
#include "tools/krping/page/source.h"

/* How one pair did under one command. */
struct heat_cell {
	u32 from, to;		/* numbers of ends */
	u32 order;		/* in the files */
	u32 outcome;		/* in words, as a number in the pairs' @outcomes */
	u8 status;
	bool retest, wrong_data;
	float values[FIGURES];
};

/* One command of one file, at one size. Once settled, it has a cell for each pair, in order. */
struct heat_map {
	struct page_source *source;
	char *label;
	u32 family;		/* the same for each size and case of the command */
	u32 shown_as;		/* the map that has taken its cells, or itself */
	bool whole_family;	/* it has no size and no case */
	struct heat_cell *cells;
	size_t count;
};

/* A host, or with several ports a port. */
struct heat_end {
	char *label;
	const char *device;	/* the last part of @label, or "" */
	u32 host;
	u32 number;		/* until they are sorted */
	unsigned int kept;	/* of its records */
	bool tested;
};

/* A record that the page has in full. */
struct heat_record {
	u32 map, from, to;
	bool routine;		/* a pass, and no retest */
	char *html;
};

struct heat {
	struct strtab hosts, end_keys, map_keys, families, outcomes;
	struct strtab blamed_ends, blamed_hosts;	/* the latter with all their ports */
	struct heat_end *ends;
	struct heat_map *maps;
	struct heat_record *records;
	size_t nr_ends, nr_maps, nr_records, nr_cells;
	size_t routine_bytes, other_bytes;
	bool drops_routine;
};

void heat_take(struct heat *heat, struct page_sources *sources, struct page_source *source,
	       struct json_object *record);
void heat_blame(struct heat *heat, const char *host, struct json_object *devices);
bool heat_is_blamed(const struct heat *heat, const struct heat_end *end);
void heat_settle(struct heat *heat);
void heat_free(struct heat *heat);

#endif
