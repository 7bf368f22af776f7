/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_RUNS_H
#define _LOCKSTAT_RUNS_H

#include "clocks.h"
#include "cpu.h"

#define LOCKSTAT_EXACT_RUNS 1024
#define LOCKSTAT_GRID_RUNS 512
/* A search looks among these first. */
#define LOCKSTAT_RECENT_RUNS 16

/* A span of so few runs is always walked. */
#define LOCKSTAT_FEW_RUNS 3
/* With fewer steps than this to spend, a longer one gets a single sample. */
#define LOCKSTAT_MIN_STEPS 16
#define LOCKSTAT_MAX_STEPS 500

/* From @from until the next run, the CPU was held by the cgroup @holder. */
struct lockstat_run {
	u64 from;
	u32 holder;
};

struct lockstat_past {
	struct lockstat_run exact[LOCKSTAT_EXACT_RUNS];
	struct lockstat_run grids[LOCKSTAT_NR_GRIDS][LOCKSTAT_GRID_RUNS];
};

/* A view of one ring, whose newest run has the number @nr - 1. */
struct lockstat_log {
	const struct lockstat_run *runs;
	u32 size;
	u32 nr;
};

int lockstat_runs_init(void);
void lockstat_runs_exit(void);
size_t lockstat_runs_bytes(void);

void lockstat_runs_draw(u32 holder, u64 now);
u32 lockstat_runs_tally(const struct lockstat_runs *runs,
			struct lockstat_tally *tally, struct lockstat_span span,
			u32 nr_steps);

static __always_inline struct lockstat_log
lockstat_exact_log(const struct lockstat_runs *runs)
{
	return (struct lockstat_log){ runs->past->exact, LOCKSTAT_EXACT_RUNS,
				      runs->nr_past };
}

static __always_inline const struct lockstat_run *
lockstat_log_run(struct lockstat_log log, u32 number)
{
	return &log.runs[number & (log.size - 1)];
}

/* Whether the newest @nr runs go back to @time. */
static __always_inline bool lockstat_log_reaches(struct lockstat_log log, u32 nr,
						 u64 time)
{
	return lockstat_log_run(log, log.nr - nr)->from <= time;
}

/*
 * Halves the @nr runs before the offset @later, and returns the offset of the
 * first that began after @time. Counting in bytes saves a shift in each step.
 */
static __always_inline u32 lockstat_log_halve(struct lockstat_log log, u32 later,
					      u32 nr, u32 nr_left, u64 time)
{
	const u32 mask = (log.size - 1) * sizeof(*log.runs);

#pragma GCC unroll 8
	for (; nr > nr_left; nr /= 2) {
		const u32 middle = (later - nr / 2 * sizeof(*log.runs)) & mask;
		const struct lockstat_run *run = (const void *)log.runs + middle;

		if (run->from > time)
			later = middle;
	}
	return later;
}

/* The run that was under way at @time, which @log must reach, modulo its size. */
static __always_inline u32 lockstat_log_find(struct lockstat_log log, u64 time)
{
	u32 later = log.nr * sizeof(*log.runs);

	if (!lockstat_log_reaches(log, LOCKSTAT_RECENT_RUNS, time))
		later = lockstat_log_halve(log, later, log.size, LOCKSTAT_RECENT_RUNS, time);
	later = lockstat_log_halve(log, later, LOCKSTAT_RECENT_RUNS, 1, time);
	return later / sizeof(*log.runs) - 1;
}

/* Notes who holds this CPU from @now on. */
static __always_inline void lockstat_runs_switch(u32 holder, u64 now)
{
	const u32 former = __this_cpu_read(lockstat_cpu.runs.holder);
	struct lockstat_run *run;

	if (former == holder)
		return;

	run = &__this_cpu_read(lockstat_cpu.runs.past)->exact[
		__this_cpu_read(lockstat_cpu.runs.nr_past) % LOCKSTAT_EXACT_RUNS];
	run->from = __this_cpu_read(lockstat_cpu.runs.from);
	run->holder = former;
	__this_cpu_inc(lockstat_cpu.runs.nr_past);
	__this_cpu_write(lockstat_cpu.runs.from, now);
	__this_cpu_write(lockstat_cpu.runs.holder, holder);
	if (unlikely(now > __this_cpu_read(lockstat_cpu.runs.next_draw)))
		lockstat_runs_draw(former, now);
}

#endif /* _LOCKSTAT_RUNS_H */
