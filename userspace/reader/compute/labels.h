/* SPDX-License-Identifier: GPL-2.0 */
/* Paths as labels. A label is repeated on some 70 lines, so long ones are cut. */
#ifndef LOCKSTAT_READER_COMPUTE_LABELS_H
#define LOCKSTAT_READER_COMPUTE_LABELS_H

#include <stddef.h>
#include <stdint.h>

/* In bytes as written, with all escapes. */
#define LABEL_MAX 1024

/*
 * @path, or else its two ends with the cgroup's @row between them. The result is
 * not yet escaped. The caller frees it.
 */
char *label_of(const char *path, uint64_t row);
/* How many bytes put_quoted() writes between the quotes. */
size_t label_size(const char *label);

#endif
