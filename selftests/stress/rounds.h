/* SPDX-License-Identifier: GPL-2.0 */
/* What each storm does in one round. storms.c repeats it. */
#ifndef STRESS_ROUNDS_H
#define STRESS_ROUNDS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* One process of a storm. */
struct gust {
	void (*round)(struct gust *gust);
	unsigned int index;
	pid_t pid;
	_Atomic uint64_t rounds;
};

bool storms_are_held(void);
bool storms_are_over(void);

void reap(pid_t pid);
/* Four threads contend for a mutex and a PI mutex. */
void fight(void);

/* host_rounds.c */
void locks_round(struct gust *gust);
void cgroups_round(struct gust *gust);
void forks_round(struct gust *gust);
void signals_round(struct gust *gust);
void hotplug_round(struct gust *gust);
void tracer_round(struct gust *gust);

/* module_rounds.c */
void readers_round(struct gust *gust);
void streams_round(struct gust *gust);
void stacks_round(struct gust *gust);
void queries_round(struct gust *gust);
void events_round(struct gust *gust);

#endif /* STRESS_ROUNDS_H */
