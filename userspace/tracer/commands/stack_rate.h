/* SPDX-License-Identifier: GPL-2.0 */
/* The value of --stack-rate, for record and serve. */
#ifndef LOCKSTAT_TRACER_COMMANDS_STACK_RATE_H
#define LOCKSTAT_TRACER_COMMANDS_STACK_RATE_H

#include <stdint.h>

/* Exits on a bad one. */
uint64_t parse_stack_rate(const char *text);

#endif
