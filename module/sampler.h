/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_SAMPLER_H
#define _LOCKSTAT_SAMPLER_H

#include <linux/hrtimer.h>

struct lockstat_listener;

/**
 * struct lockstat_sampler - One CPU's timer, for a stream with LOCKSTAT_STREAM_CPU
 * @timer: Armed while the CPU is online, unless it is nohz_full
 * @listener: The stream's
 */
struct lockstat_sampler {
	struct hrtimer timer;
	struct lockstat_listener *listener;
};

int lockstat_sampler_init(void);
void lockstat_sampler_exit(void);

/* These sleep, and are for a listener that has joined. After the second no timer runs. */
void lockstat_sampler_start(struct lockstat_listener *listener);
void lockstat_sampler_stop(struct lockstat_listener *listener);

#endif /* _LOCKSTAT_SAMPLER_H */
