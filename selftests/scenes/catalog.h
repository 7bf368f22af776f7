/* SPDX-License-Identifier: GPL-2.0 */
/* The scenes that the program "scene" can write, by name. */
#ifndef LOCKSTAT_SCENES_CATALOG_H
#define LOCKSTAT_SCENES_CATALOG_H

#include <stddef.h>

void catalog_add(const char *name, void (*write)(void));

#define SCENE(name)                                                            \
	static void write_##name(void);                                        \
	__attribute__((constructor)) static void add_##name(void)              \
	{                                                                      \
		catalog_add(#name, write_##name);                              \
	}                                                                      \
	static void write_##name(void)

/* The words after the scene's name, from 0. A missing one is "", or 0. */
const char *scene_word(size_t index);
double scene_number(size_t index);

#endif
