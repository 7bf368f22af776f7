/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's stacks, by name. Where its code lies is a secret, and is not kept. */
#ifndef LOCKSTAT_TRACER_CAPTURE_KERNEL_H
#define LOCKSTAT_TRACER_CAPTURE_KERNEL_H

#include "tracer/capture/item.h"

/* The module names the addresses, through @stream. These give NULL for none. */
const struct stack *kernel_stack_of_lock(int stream,
					 const struct lockstat_event *event);
const struct stack *kernel_stack_of_sleep(int stream,
					  const struct sample *sample);

#endif
