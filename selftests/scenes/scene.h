/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making up a recording and its span log. Times are in microseconds from the
 * recording's start, which is 1,000 s on CLOCK_MONOTONIC.
 */
#ifndef LOCKSTAT_SCENES_SCENE_H
#define LOCKSTAT_SCENES_SCENE_H

#include "tracer/recording/writer.h"

#define SCENE_START_NS UINT64_C(1000000000000)
#define SCENE_PID 50
/* The rows of the cgroups /app, which threads are in, and /other. */
#define APP_ROW 2
#define OTHER_ROW 3

struct scene {
	/* 0 stands for 64. */
	uint32_t cpus;
	/* /app's, in each 100 ms. */
	double quota_us, burst_us;
	uint64_t flags, min_ns, sample_period, lost_waits, stack_rate;
	int64_t clock_offset_ns;
	/* Its spans come from scene_span(), and not from scene_row(). */
	bool is_traced;
};

/* Comes first. The caller closes the files, after scene_end(). */
void scene_write_to(FILE *recording_file, FILE *spans_file);
void scene_begin(struct scene scene);
/* A wait of the host's thread @tid, to be changed and then added. */
struct wait scene_wait(uint32_t tid, enum lockstat_event_type type, double from,
		       double runnable, double to);
void scene_add(struct wait wait);
/* Adds a sleep that ends on a CPU at once. */
void scene_sleep(uint32_t tid, double from, double to);
/* Adds a thread that never sleeps. */
void scene_thread(uint32_t tid);
/* The same wait, but ended by another thread. */
struct wait scene_woken(uint32_t tid, enum lockstat_event_type type,
			double from, double to, uint32_t waker);
/* Adds a sample in the middle of each 100 us. */
void scene_run(uint32_t tid, double from, double to, const struct stack *stack);
/* With a @parent of 0, it is the command. */
void scene_birth(uint32_t tid, double at, uint32_t parent);
void scene_exit(uint32_t tid, double at);
void scene_row(size_t request, const char *stage, uint32_t tid, double queued,
	       double start, double end);

struct scene_span {
	unsigned int trace, id, parent;
	const char *name;
	/* 0 for none. */
	uint32_t tid;
	double start, end;
	/* NULL stands for "shop". Any other is on the host "far". */
	const char *service;
	/* As OTLP numbers them. */
	int kind;
};

/* Adds a line of OTLP. The wall clock is at 1,800,000,000 s at the start. */
#define scene_span(...) scene_add_span((struct scene_span){ __VA_ARGS__ })
void scene_add_span(struct scene_span span);
/* The wall clock is that much ahead from this reading on. */
void scene_clocks(double at, double ahead);
void scene_end(void);

#endif
