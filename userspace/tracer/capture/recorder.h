/* SPDX-License-Identifier: GPL-2.0 */
/* One recording, from start to end: its signals, its command and its messages. */
#ifndef LOCKSTAT_TRACER_CAPTURE_RECORDER_H
#define LOCKSTAT_TRACER_CAPTURE_RECORDER_H

#include "tracer/capture/session.h"

/* Exits on an error. */
void record_to(const char *path, const struct session_options *options);

#endif
