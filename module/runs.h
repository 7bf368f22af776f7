/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_RUNS_H
#define _LOCKSTAT_RUNS_H

#include "clocks.h"
#include "cpu.h"

#define LOCKSTAT_EXACT_RUNS 1024
#define LOCKSTAT_GRID_RUNS 512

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

void lockstat_runs_draw(struct lockstat_runs *runs, u64 now);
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

/* The number of the run that was under way at @time, which @log must reach. */
static __always_inline u32 lockstat_log_find(struct lockstat_log log, u64 time)
{
	u32 later = log.nr;
	u32 step = lockstat_log_reaches(log, 16, time) ? 16 / 2 : log.size / 2;

	do {
		if (lockstat_log_run(log, later - step)->from > time)
			later -= step;
	} while (step /= 2);
	return later - 1;
}

/* Notes who holds this CPU from @now on. */
static __always_inline void lockstat_runs_switch(u32 holder, u64 now)
{
	struct lockstat_runs *runs;
	struct lockstat_run *run;

	if (__this_cpu_read(lockstat_cpu.runs.holder) == holder)
		return;

	runs = this_cpu_ptr(&lockstat_cpu.runs);
	run = &runs->past->exact[runs->nr_past++ % LOCKSTAT_EXACT_RUNS];
	run->from = runs->from;
	run->holder = runs->holder;
	runs->from = now;
	runs->holder = holder;
	if (unlikely(now > runs->next_draw))
		lockstat_runs_draw(runs, now);
}

#endif /* _LOCKSTAT_RUNS_H */
