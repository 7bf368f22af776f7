// SPDX-License-Identifier: GPL-2.0
#include "tracer/map.h"

#include <stdlib.h>

#include "common/util.h"

static struct map_entry *entry_of(const void *value)
{
	return (void *)((char *)value - offsetof(struct map_entry, value));
}

static struct map_entry **bucket_of(const struct map *map, uint64_t hash)
{
	return &map->buckets[hash & (map->nr_buckets - 1)];
}

static void link_entry(struct map *map, struct map_entry *entry)
{
	entry->next = *bucket_of(map, entry->hash);
	*bucket_of(map, entry->hash) = entry;
}

static void widen(struct map *map)
{
	void **values;

	map->nr_buckets = map->nr_buckets ? 2 * map->nr_buckets : 2;
	free(map->buckets);
	map->buckets = xcalloc(map->nr_buckets, sizeof(void *));
	values = xcalloc(map->nr_buckets, sizeof(void *));
	for (size_t i = 0; i < map->nr; i++) {
		values[i] = map->values[i];
		link_entry(map, entry_of(values[i]));
	}
	free(map->values);
	map->values = values;
}

void *map_add(struct map *map, const void *key, size_t key_size,
	      size_t value_size)
{
	struct map_entry *entry;

	if (map->nr == map->nr_buckets)
		widen(map);

	value_size = (value_size + 7) & ~(size_t)7;
	entry = xcalloc(1, sizeof(*entry) + value_size + key_size + 1);
	entry->hash = map_hash(key, key_size);
	entry->key = (char *)entry->value + value_size;
	entry->key_size = key_size;
	memcpy(entry->key, key, key_size);
	entry->index = map->nr++;
	map->values[entry->index] = entry->value;
	link_entry(map, entry);
	return entry->value;
}

void map_remove(struct map *map, void *value)
{
	struct map_entry *entry = entry_of(value);
	struct map_entry **link = bucket_of(map, entry->hash);

	while (*link != entry)
		link = &(*link)->next;
	*link = entry->next;
	map->values[entry->index] = map->values[--map->nr];
	entry_of(map->values[entry->index])->index = entry->index;
	free(entry);
}

const void *map_key(const void *value)
{
	return entry_of(value)->key;
}

/* Equal values keep their order, so that reports are the same everywhere. */
static int compare_values(const void *a, const void *b, void *context)
{
	int (*const *compare)(const void *, const void *) = context;
	const void *x = *(void *const *)a, *y = *(void *const *)b;

	return (*compare)(x, y) ?:
		       compare_u64(entry_of(x)->index, entry_of(y)->index);
}

void map_sort(struct map *map, int (*compare)(const void *a, const void *b))
{
	if (map->nr)
		qsort_r(map->values, map->nr, sizeof(void *), compare_values,
			&compare);
	for (size_t i = 0; i < map->nr; i++)
		entry_of(map->values[i])->index = i;
}

void map_free(struct map *map, void (*release)(void *value))
{
	for (size_t i = 0; i < map->nr; i++) {
		if (release)
			release(map->values[i]);
		free(entry_of(map->values[i]));
	}
	free(map->values);
	free(map->buckets);
	*map = (struct map){ 0 };
}
