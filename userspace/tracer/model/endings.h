/* SPDX-License-Identifier: GPL-2.0 */
/* Which threads a command's end depends on. */
#ifndef LOCKSTAT_TRACER_MODEL_ENDINGS_H
#define LOCKSTAT_TRACER_MODEL_ENDINGS_H

#include "tracer/model/roles.h"

/* Sets each role's is_open_ended, killed_in and ends_run. */
void endings_find(struct role *roles, const struct traced_threads *traced);
/* The wake by which @thread's exit woke @other, or any thread if that is NULL. */
const struct wake *parting_wake(const struct thread_history *thread,
				const struct thread_history *other);

#endif
