/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table from strings of bytes to values that never move. */
#ifndef LOCKSTAT_TRACER_MAP_H
#define LOCKSTAT_TRACER_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A recorder looks up several keys for each wait, and their sizes are constants. */
#define MAP_INLINE static inline __attribute__((always_inline))

struct map_entry {
	struct map_entry *next;
	uint64_t hash;
	size_t index, key_size;
	char *key;
	/* The key follows it. */
	uint64_t value[];
};

/*
 * Start with all zeroes. @values is in order of insertion until map_sort() or
 * map_remove(). A struct that serves as a key must have no padding.
 */
struct map {
	void **values;
	size_t nr;
	struct map_entry **buckets;
	size_t nr_buckets;
};

/* Adds a zeroed value, for a key that has none. */
void *map_add(struct map *map, const void *key, size_t key_size,
	      size_t value_size);
/* The last value takes its place in @values. */
void map_remove(struct map *map, void *value);
/* The map's own copy of the key, followed by a NUL. */
const void *map_key(const void *value);
void map_sort(struct map *map, int (*compare)(const void *a, const void *b));
/* @release may be NULL. It frees what a value owns, not the value. */
void map_free(struct map *map, void (*release)(void *value));

MAP_INLINE uint64_t map_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

MAP_INLINE uint64_t map_hash(const char *key, size_t size)
{
	/* Keys come from other people's programs. This address is random. */
	uint64_t hash = (uintptr_t)&map_add + size, word = 0;

	for (; size > sizeof(word); size -= sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		key += sizeof(word);
		hash = map_mix(hash, word);
	}
	word = 0;
	memcpy(&word, key, size);
	return map_mix(map_mix(hash, word), 0);
}

MAP_INLINE void *map_find(const struct map *map, const void *key,
			  size_t key_size)
{
	const uint64_t hash = map_hash(key, key_size);
	struct map_entry *entry =
		map->nr ? map->buckets[hash & (map->nr_buckets - 1)] : NULL;

	for (; entry; entry = entry->next)
		if (entry->hash == hash && entry->key_size == key_size &&
		    !memcmp(entry->key, key, key_size))
			return entry->value;
	return NULL;
}

/* Adds a zeroed value if there is none. */
MAP_INLINE void *map_get(struct map *map, const void *key, size_t key_size,
			 size_t value_size)
{
	return map_find(map, key, key_size) ?:
		       map_add(map, key, key_size, value_size);
}

#define MAP_FIND(map, key) map_find(map, &(key), sizeof(key))
#define MAP_GET(map, key, type)                                                \
	((type *)map_get(map, &(key), sizeof(key), sizeof(type)))

#endif
