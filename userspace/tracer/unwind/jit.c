// SPDX-License-Identifier: GPL-2.0
#include "tracer/unwind/jit.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracer/files.h"
#include "tracer/map.h"

/* The file is the process's to write, and could be endless. */
#define MAP_MAX_BYTES (1 << 30)

struct jit {
	/* The process's own /tmp, which is out of reach once it has exited. */
	int tmp;
	/* Of struct symbol, by address. Their names are keys of @names. */
	struct map frames, names;
	struct jit *next;
};

/* Recorded stacks point into these. */
static struct jit *all;

struct jit *jit_new(uint32_t pid)
{
	struct jit *jit = xcalloc(1, sizeof(*jit));

	jit->tmp = find_in_root(pid, "/tmp");
	jit->next = all;
	all = jit;
	return jit;
}

const struct symbol *jit_frame(struct jit *jit, uint64_t address)
{
	struct symbol *frame = MAP_GET(&jit->frames, address, struct symbol);

	if (!frame->name)
		*frame = (struct symbol){ SYMBOL_JIT, "", "", address };
	return frame;
}

static int compare_frames(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return compare_u64(x->address, y->address);
}

static void name_range(struct jit *jit, uint64_t start, uint64_t size,
		       const char *name)
{
	size_t low = 0, high = jit->frames.nr;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const struct symbol *frame = jit->frames.values[middle];

		if (frame->address < start)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < jit->frames.nr; low++) {
		struct symbol *frame = jit->frames.values[low];

		if (frame->address - start >= size)
			break;
		frame->name =
			map_key(map_get(&jit->names, name, strlen(name), 0));
		frame->offset = frame->address - start;
		frame->size = size;
	}
}

/* Lines are "START SIZE NAME", in hexadecimal. A later one overrides. */
void jit_read_map(struct jit *jit, FILE *file)
{
	char line[4096];

	map_sort(&jit->frames, compare_frames);
	while (fgets(line, sizeof(line), file) && ftell(file) < MAP_MAX_BYTES) {
		char *size_text, *name;
		const uint64_t start = strtoull(line, &size_text, 16);
		const uint64_t size = strtoull(size_text, &name, 16);
		const size_t gap = strspn(name, " \t");

		name[strcspn(name, "\r\n")] = '\0';
		if (gap && name[gap])
			name_range(jit, start, size, name + gap);
	}
}

void jit_name(struct jit *jit, uint32_t ns_pid, struct writer *writer)
{
	char *name = xasprintf("perf-%u.map", ns_pid);
	FILE *file = NULL;
	int fd = -1;

	if (jit->tmp >= 0)
		fd = open_regular(openat(jit->tmp, name,
					 O_PATH | O_NOFOLLOW | O_CLOEXEC));
	free(name);
	if (fd >= 0)
		file = fdopen(fd, "r");
	if (!file)
		return;
	jit_read_map(jit, file);
	fclose(file);
	for (size_t i = 0; writer && i < jit->frames.nr; i++)
		writer_rename(writer, jit->frames.values[i]);
}

void jit_finish(struct jit *jit, uint32_t ns_pid, struct writer *writer)
{
	jit_name(jit, ns_pid, writer);
	if (jit->tmp >= 0)
		close(jit->tmp);
}
