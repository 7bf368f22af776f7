/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_LEGS_H
#define _LOCKSTAT_LEGS_H

#include "blame.h"
#include "threads.h"

void lockstat_legs_begin(struct lockstat_thread *t, const struct task_struct *p,
			 unsigned int cpu, u64 now);
void lockstat_legs_migrate(struct lockstat_thread *t,
			   const struct task_struct *p, unsigned int dest_cpu,
			   u64 start, u64 now);
u64 lockstat_legs_describe(const struct lockstat_thread *t, const struct task_struct *p,
			   u64 start, u64 now, struct lockstat_part *main);
u64 lockstat_legs_end(struct lockstat_thread *t, const struct task_struct *p,
		      u32 victim, u64 start, u64 now);
void lockstat_legs_end_but(struct lockstat_thread *t, u32 victim, u64 start, u64 now,
			   struct lockstat_span excused);

#endif /* _LOCKSTAT_LEGS_H */
