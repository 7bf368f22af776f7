/* SPDX-License-Identifier: GPL-2.0 */
/* A part of the profile, as one ordinary recording in a temporary file. */
#ifndef LOCKSTAT_TRACER_PROFILE_EXCERPT_H
#define LOCKSTAT_TRACER_PROFILE_EXCERPT_H

#include "common/read/select.h"
#include "tracer/profile/coverage.h"
#include "tracer/recording/reader.h"

/*
 * Its times are on the CLOCK_MONOTONIC of its first boot. Warns of what the
 * profile lacks. Returns NULL and keeps an error.
 */
struct recording *excerpt_open(const struct profile_range *range,
			       const struct selection *selection);

#endif
