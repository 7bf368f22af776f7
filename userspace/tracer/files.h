/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Opening files whose paths other people's processes chose. Opening a device or
 * a FIFO could hang or do harm, so only regular files are ever opened.
 */
#ifndef LOCKSTAT_TRACER_FILES_H
#define LOCKSTAT_TRACER_FILES_H

#include <stdint.h>

/* An O_PATH descriptor for @path as the process sees it; pid 0 is our own. */
int find_in_root(uint32_t pid, const char *path);
/* Trades an O_PATH descriptor, which may be -1, for one that can be read. */
int open_regular(int found);
/* A file that the kernel gives as one line; "" if it cannot be read. */
void read_line(const char *path, char *text, int size);

#endif
