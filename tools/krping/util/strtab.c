// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Strings that are kept once each, and numbered from 0 in the order in which they came. */
#include "tools/krping/util/strtab.h"

/* FNV-1a, then the finalizer of SplitMix64: without that, sums of hashes often collide. */
u64 hash_bytes(u64 seed, const void *bytes, size_t len)
{
	const unsigned char *at = bytes;
	u64 hash = seed ^ 0xcbf29ce484222325ULL;

	while (len--)
		hash = (hash ^ *at++) * 0x100000001b3ULL;
	hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9ULL;
	hash = (hash ^ hash >> 27) * 0x94d049bb133111ebULL;
	return hash ^ hash >> 31;
}

/* A slot holds a string's number plus one, or 0 if it is free. */
static u32 *slot_of(const struct strtab *strtab, const char *text)
{
	size_t at = hash_bytes(0, text, strlen(text)) & (strtab->nr_slots - 1);

	while (strtab->slots[at] && strcmp(strtab->texts[strtab->slots[at] - 1], text))
		at = (at + 1) & (strtab->nr_slots - 1);
	return &strtab->slots[at];
}

static void widen(struct strtab *strtab)
{
	free(strtab->slots);
	strtab->nr_slots = strtab->nr_slots ? 2 * strtab->nr_slots : 16;
	strtab->slots = must(calloc(strtab->nr_slots, sizeof(*strtab->slots)));
	for (u32 i = 0; i < strtab->count; i++)
		*slot_of(strtab, strtab->texts[i]) = i + 1;
}

u32 strtab_add(struct strtab *strtab, const char *text)
{
	u32 *slot;

	if (strtab->count >= strtab->nr_slots / 2)
		widen(strtab);
	slot = slot_of(strtab, text);
	if (!*slot) {
		strtab->texts = grow(strtab->texts, strtab->count, sizeof(*strtab->texts));
		strtab->texts[strtab->count++] = must(strdup(text));
		*slot = strtab->count;
	}
	return *slot - 1;
}

bool strtab_has(const struct strtab *strtab, const char *text)
{
	return strtab->count && *slot_of(strtab, text);
}

/* As strtab_add(), and frees @text. */
u32 strtab_take(struct strtab *strtab, char *text)
{
	u32 number = strtab_add(strtab, text);

	free(text);
	return number;
}

/* As strtab_add(), but returns whether @text was new. */
bool strtab_add_new(struct strtab *strtab, const char *text)
{
	u32 known = strtab->count;

	return strtab_add(strtab, text) == known;
}

void strtab_free(struct strtab *strtab)
{
	while (strtab->count)
		free(strtab->texts[--strtab->count]);
	free(strtab->texts);
	free(strtab->slots);
	*strtab = (struct strtab){};
}
