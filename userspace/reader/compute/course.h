/* SPDX-License-Identifier: GPL-2.0 */
/* How the loss went within a long window, and where most of it fell. */
#ifndef LOCKSTAT_READER_COMPUTE_COURSE_H
#define LOCKSTAT_READER_COMPUTE_COURSE_H

#include "common/period.h"
#include "common/texts.h"
#include "reader/compute/subtrees.h"

/* Start with { 0 }. */
struct course {
	/* In order of time, forwards or backwards, with no gaps. */
	struct course_step {
		struct period period;
		struct loss {
			char *path;
			uint64_t ns;
		} *losses;
		size_t nr;
	} *steps;
	size_t nr;
	/* It is from the history, which --history names if @folder is not NULL. */
	bool is_kept;
	const char *folder;
};

void course_add(struct course *course, const struct snapshot *window);
void course_free(struct course *course);

struct peak {
	/* Of all the loss. 0 if that was spread out, or small. */
	double share;
	struct period period;
	/* The average number of waiting threads within it, and in the rest. */
	double threads, other_threads;
};

/* For these subtrees, if @window has a course. */
struct peak find_peak(const struct snapshot *window,
		      const struct cgroup *const roots[], size_t nr_roots);
void describe_peak(struct texts *texts, const struct snapshot *window,
		   const struct cgroup *root, struct peak peak);

/*
 * What diagnoses that part of the history. @path and @folder may be NULL. The
 * caller frees it.
 */
char *diagnose_command_for(struct period period, const char *path,
			   const char *folder);

#endif
