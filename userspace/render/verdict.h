/* SPDX-License-Identifier: GPL-2.0 */
/* The words of a diagnosis: the verdict, its evidence and the next step. */
#ifndef LOCKSTAT_RENDER_VERDICT_H
#define LOCKSTAT_RENDER_VERDICT_H

#include <stdio.h>

#include "compute/diagnosis.h"
#include "render/parts.h"

/* How the diagnosis was asked for. */
struct inquiry {
	/* Options that give the next report the same past, each after a space. */
	char *same_window;
	/* No cgroup was selected, so the worst one was taken. */
	bool chosen_for_user;
};

#define MAX_UNEXAMINED 9

void verdict_print(FILE *out, const struct diagnosis *diagnosis,
		   const struct inquiry *inquiry, struct marks *marks);
/* For a shell; NULL if there is none. The caller frees it. */
char *next_command(const struct diagnosis *diagnosis, enum verdict verdict,
		   const struct inquiry *inquiry);
/* Fills @names, and returns how many there are. */
size_t list_unexamined(const struct diagnosis *diagnosis,
		       const char *names[MAX_UNEXAMINED]);

#endif
