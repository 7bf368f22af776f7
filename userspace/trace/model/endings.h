/* SPDX-License-Identifier: GPL-2.0 */
/* Which threads a command's end depends on. */
#ifndef LOCKSTAT_TRACE_MODEL_ENDINGS_H
#define LOCKSTAT_TRACE_MODEL_ENDINGS_H

#include "trace/model/plot.h"

/* Sets each role's is_open_ended, killed_in and ends_run. */
void endings_find(struct role *roles, const struct history *history);
/* The wake by which @thread's exit woke @other, or any thread if that is NULL. */
const struct wake *parting_wake(const struct thread_history *thread,
				const struct thread_history *other);

#endif
