/* SPDX-License-Identifier: GPL-2.0 */
/* Telling on standard error how far a long run has come. */
#ifndef LOCKSTAT_TRACER_PROGRESS_H
#define LOCKSTAT_TRACER_PROGRESS_H

#include <stdint.h>

/* Nothing is shown without this, nor by a run that is short. */
void progress_enable(void);
void progress_begin(const char *task);
/* Cheap enough to call for every record. A @total of 0 is unknown. */
void progress_tick(uint64_t done, uint64_t total);
/* For steps that are long already. */
void progress_show(uint64_t done, uint64_t total);
/* Clears the terminal's line. Call it before printing anything else. */
void progress_end(void);

#endif
