/* SPDX-License-Identifier: GPL-2.0 */
/* What a sleep was, by the kernel's stack. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_SLEEPS_H
#define LOCKSTAT_TRACER_ANALYSIS_SLEEPS_H

#include "tracer/map.h"
#include "tracer/recording/model.h"

/*
 * "socket", "pipe", "fsync", "page fault", "timer" and the like: a constant, or
 * NULL if that is not known. @cache starts empty, and is for map_free(). It may
 * be the one that site_of() uses.
 */
const char *wait_sleep_kind(struct map *cache, const struct wait *wait);

#endif
