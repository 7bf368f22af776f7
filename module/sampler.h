/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_SAMPLER_H
#define _LOCKSTAT_SAMPLER_H

#include "audience.h"

int lockstat_sampler_init(void);
void lockstat_sampler_exit(void);

/* These sleep, and are for a listener that has joined. After the second no timer runs. */
void lockstat_sampler_start(struct lockstat_listener *listener);
void lockstat_sampler_stop(struct lockstat_listener *listener);

#endif /* _LOCKSTAT_SAMPLER_H */
