// SPDX-License-Identifier: GPL-2.0
#include "tracer/profile/catalog.h"

static const char *copy_text(struct catalog *catalog, const char *text)
{
	return map_key(map_get(&catalog->texts, text, strlen(text), 0));
}

/* The first @len bytes of @path name it. */
static struct recorded_cgroup *cgroup_at(struct catalog *catalog,
					 const char *path, size_t len,
					 const struct recorded_cgroup *parent)
{
	struct recorded_cgroup *cgroup =
		map_get(&catalog->cgroups, path, len, sizeof(*cgroup));

	if (!cgroup->row) {
		cgroup->row = catalog->cgroups.nr;
		cgroup->parent_row = parent ? parent->row : 0;
		cgroup->path = map_key(cgroup);
	}
	return cgroup;
}

/* Its ancestors are added first, so that their rows are lower. */
static uint64_t add_cgroup(struct catalog *catalog,
			   const struct recorded_cgroup *from)
{
	struct recorded_cgroup *cgroup = cgroup_at(catalog, "/", 1, NULL);
	const char *path = from->path;

	if (*path != '/')
		return 0;
	for (size_t len = 1; path[len++];)
		if (path[len] == '/' || !path[len])
			cgroup = cgroup_at(catalog, path, len, cgroup);
	if (!cgroup->period_ns) {
		cgroup->quota_ns = from->quota_ns;
		cgroup->period_ns = from->period_ns;
		cgroup->burst_ns = from->burst_ns;
	}
	/* A container's names come with its log, which may be after its start. */
	for (size_t i = 0; i < ARRAY_SIZE(cgroup->k8s); i++)
		if (!cgroup->k8s[i] && *from->k8s[i])
			cgroup->k8s[i] = copy_text(catalog, from->k8s[i]);
	return cgroup->row;
}

void catalog_enter(struct catalog *catalog, const struct recording *recording)
{
	map_free(&catalog->copies, NULL);
	map_free(&catalog->rows, NULL);
	cgroup_at(catalog, "/", 1, NULL);
	for (size_t i = 0; i < recording->cgroups.nr; i++) {
		const struct recorded_cgroup *cgroup =
			recording->cgroups.values[i];

		*MAP_GET(&catalog->rows, cgroup->row, uint64_t) =
			add_cgroup(catalog, cgroup);
	}
}

static const void **copy_of(struct catalog *catalog, const void *original)
{
	return map_get(&catalog->copies, &original, sizeof(void *),
		       sizeof(void *));
}

static const struct symbol *add_symbol(struct catalog *catalog,
				       struct symbol symbol)
{
	const char *name = copy_text(catalog, symbol.name);
	const char *file = copy_text(catalog, symbol.file);
	const uint64_t key[] = { symbol.kind,	  (uintptr_t)name,
				 (uintptr_t)file, symbol.address,
				 symbol.offset,	  symbol.size,
				 symbol.device,	  symbol.inode };
	struct symbol *copy = MAP_GET(&catalog->symbols, key, struct symbol);

	*copy = symbol;
	copy->name = name;
	copy->file = file;
	return copy;
}

static const struct symbol *copy_symbol(struct catalog *catalog,
					const struct symbol *symbol)
{
	const void **copy;

	if (!symbol)
		return NULL;
	copy = copy_of(catalog, symbol);
	*copy = *copy ?: add_symbol(catalog, *symbol);
	return *copy;
}

static const struct stack *add_stack(struct catalog *catalog,
				     const struct stack *stack)
{
	/* The key is the frames, and then why they end. */
	uintptr_t key[STACK_MAX_FRAMES + 1];
	const size_t nr = stack->nr_frames;
	struct stack *copy;

	for (size_t i = 0; i < nr; i++)
		key[i] = (uintptr_t)copy_symbol(catalog, stack->frames[i]);
	key[nr] = stack->cut;
	copy = map_get(&catalog->stacks, key, (nr + 1) * sizeof(*key),
		       sizeof(*copy));
	*copy = (struct stack){ stack->cut, nr, (void *)map_key(copy) };
	return copy;
}

static const struct stack *copy_stack(struct catalog *catalog,
				      const struct stack *stack)
{
	const void **copy;

	if (!stack)
		return NULL;
	copy = copy_of(catalog, stack);
	*copy = *copy ?: add_stack(catalog, stack);
	return *copy;
}

static uint64_t new_row(const struct catalog *catalog, uint64_t row)
{
	const uint64_t *found = row ? MAP_FIND(&catalog->rows, row) : NULL;

	return found ? *found : 0;
}

void catalog_adopt(struct catalog *catalog, struct wait *wait)
{
	wait->cgroup_row = new_row(catalog, wait->cgroup_row);
	wait->culprit_row = new_row(catalog, wait->culprit_row);
	wait->stack = copy_stack(catalog, wait->stack);
	wait->kernel_stack = copy_stack(catalog, wait->kernel_stack);
	wait->waker_stack = copy_stack(catalog, wait->waker_stack);
	wait->place = copy_symbol(catalog, wait->place);
}

void catalog_free(struct catalog *catalog)
{
	map_free(&catalog->cgroups, NULL);
	map_free(&catalog->texts, NULL);
	map_free(&catalog->symbols, NULL);
	map_free(&catalog->stacks, NULL);
	map_free(&catalog->copies, NULL);
	map_free(&catalog->rows, NULL);
}
