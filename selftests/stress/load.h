/* SPDX-License-Identifier: GPL-2.0 */
/* The module as a stress sees it: quick to load, and sane at all times. */
#ifndef STRESS_LOAD_H
#define STRESS_LOAD_H

#include "../kselftest/lib/snapshot.h"

/* STRESS_PERCENT of @full, and at least 1. */
uint64_t scaled(uint64_t full);

/* The system calls alone, without modprobe. Both return an errno, or 0. */
void load_prepare(void);
int load_now(const char *parameters);
int unload_now(void);

/*
 * Dies if a sample is longer than the module has been loaded, or if the host's
 * totals fell since @before, which may be NULL or of another load.
 */
void require_sane(const struct snapshot *before, const struct snapshot *after);

#endif /* STRESS_LOAD_H */
