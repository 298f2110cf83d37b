// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Strings that are kept once each, and numbered from 0 in the order in which they came. */
#include "tools/krping/util/pool.h"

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
static u32 *slot_of(const struct pool *pool, const char *text)
{
	size_t at = hash_bytes(0, text, strlen(text)) & (pool->nr_slots - 1);

	while (pool->slots[at] && strcmp(pool->texts[pool->slots[at] - 1], text))
		at = (at + 1) & (pool->nr_slots - 1);
	return &pool->slots[at];
}

static void widen(struct pool *pool)
{
	u32 i;

	free(pool->slots);
	pool->nr_slots = pool->nr_slots ? 2 * pool->nr_slots : 16;
	pool->slots = must(calloc(pool->nr_slots, sizeof(*pool->slots)));
	for (i = 0; i < pool->count; i++)
		*slot_of(pool, pool->texts[i]) = i + 1;
}

u32 pool_add(struct pool *pool, const char *text)
{
	u32 *slot;

	if (pool->count >= pool->nr_slots / 2)
		widen(pool);
	slot = slot_of(pool, text);
	if (!*slot) {
		pool->texts = grow(pool->texts, pool->count, sizeof(*pool->texts));
		pool->texts[pool->count++] = must(strdup(text));
		*slot = pool->count;
	}
	return *slot - 1;
}

bool pool_has(const struct pool *pool, const char *text)
{
	return pool->count && *slot_of(pool, text);
}

/* As pool_add(), and frees @text. */
u32 pool_take(struct pool *pool, char *text)
{
	u32 number = pool_add(pool, text);

	free(text);
	return number;
}

/* As pool_add(), but returns whether @text was new. */
bool pool_learns(struct pool *pool, const char *text)
{
	u32 known = pool->count;

	return pool_add(pool, text) == known;
}

void pool_free(struct pool *pool)
{
	while (pool->count)
		free(pool->texts[--pool->count]);
	free(pool->texts);
	free(pool->slots);
	*pool = (struct pool){};
}
