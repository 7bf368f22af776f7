/* SPDX-License-Identifier: GPL-2.0 */
/* Streams of single waits. The helpers fill in the struct's size. */
#ifndef KSELFTEST_STREAM_H
#define KSELFTEST_STREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../../../uapi/lockstat_stream.h"

/* In a stream that takes no stacks. */
#define PLAIN_EVENT_BYTES offsetof(struct lockstat_event, chance)

/* Each returns a descriptor that does not block. */
int stream_open(struct lockstat_stream_open args);
int stream_of_cgroup(const char *cgroup, struct lockstat_stream_open args);
int stream_with_stacks(const char *cgroup, uint32_t rate, uint32_t flags);

/* Returns false if no event is ready. Finish one stream before the next. */
bool stream_next(int fd, struct lockstat_event *event);
struct lockstat_stream_stats stream_stats(int fd);
/* Returns the errno, or 0. */
int stream_hint(int fd, const struct lockstat_hint *hints, uint32_t nr);
/* The number by which events name that cgroup. */
uint64_t row_number_of(const char *cgroup);

#endif /* KSELFTEST_STREAM_H */
