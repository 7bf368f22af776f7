/* SPDX-License-Identifier: GPL-2.0 */
/* The sleeps at a call site that the user has named. */
#ifndef LOCKSTAT_TRACER_THREADS_CHOICE_H
#define LOCKSTAT_TRACER_THREADS_CHOICE_H

#include "tracer/threads/traced.h"

struct chosen_wait {
	const struct thread_history *thread;
	const struct absence *absence;
};

struct chosen_waits {
	/* By thread, and then in order of time. The caller frees it. */
	struct chosen_wait *list;
	size_t nr;
};

/*
 * @text is [PROCESS/]NAME, where NAME is a lock's, or that of a function anywhere in
 * the stack. If no sleep fits, it fails and names the sites that there are.
 */
int choose_site(struct chosen_waits *chosen,
		const struct traced_threads *traced, const char *text,
		bool with_unfinished);

#endif
