/* SPDX-License-Identifier: GPL-2.0 */
/* Random numbers that are the same in every run. */
#ifndef LOCKSTAT_SCENES_RANDOM_H
#define LOCKSTAT_SCENES_RANDOM_H

#include <stdint.h>

uint64_t next_random(void);
void random_restart(void);

#endif
