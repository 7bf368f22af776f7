// SPDX-License-Identifier: GPL-2.0
/*
 * scene NAME [WORD]...
 *
 * Writes a made-up recording and its spans to the files "lockstat.rec" and "spans".
 */
#include <errno.h>
#include <stdlib.h>

#include "catalog.h"
#include "scene.h"

static struct entry {
	const char *name;
	void (*write)(void);
} *entries;
static size_t nr_entries, nr_words;
static char *const *words;

static const struct entry *find(const char *name)
{
	for (size_t i = 0; i < nr_entries; i++)
		if (streq(entries[i].name, name))
			return &entries[i];
	return NULL;
}

void catalog_add(const char *name, void (*write)(void))
{
	if (find(name))
		die("two scenes are named %s; rename one", name);
	*APPEND(entries, nr_entries) = (struct entry){ name, write };
}

const char *scene_word(size_t index)
{
	return index < nr_words ? words[index] : "";
}

double scene_number(size_t index)
{
	return strtod(scene_word(index), NULL);
}

int main(int argc, char **argv)
{
	const struct entry *entry = argc > 1 ? find(argv[1]) : NULL;
	FILE *recording, *spans;

	if (!entry)
		die("there is no such scene; see SCENE() in selftests/scenes");
	words = argv + 2;
	nr_words = argc - 2;
	recording = fopen("lockstat.rec", "we");
	spans = fopen("spans", "we");
	if (!recording || !spans)
		die("cannot write here: %s; change folder", strerror(errno));
	scene_write_to(recording, spans);
	entry->write();
	return fclose(recording) || fclose(spans);
}
