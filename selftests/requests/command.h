/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SCALE_COMMAND_H
#define LOCKSTAT_SCALE_COMMAND_H

#include <stdint.h>

/* Writes the recording of a made-up command, with CPU samples. */
void write_command(const char *path, uint64_t nr_waits);

#endif
