// SPDX-License-Identifier: GPL-2.0
/*
 * What programs built against a release rely on in uapi/. This compiles, for
 * 32 and 64 bits, only while all of it holds. Add lines; change none.
 */
#include <stddef.h>

#include "../../uapi/lockstat.h"
#include "../../uapi/lockstat_stream.h"

#define VALUE(name, value) _Static_assert((name) == (value), #name " changed")

#define FIELD(tag, field, type, offset)                                        \
	_Static_assert(offsetof(struct tag, field) == (offset),                \
		       #tag "." #field " moved");                              \
	_Static_assert(__builtin_types_compatible_p(                           \
			       __typeof__(((struct tag *)0)->field), type),    \
		       #tag "." #field " changed its type")

/* A struct may grow. i386 aligns a plain __u64 to 4, and would pad less. */
#define STRUCT(tag, size)                                                      \
	_Static_assert(sizeof(struct tag) >= (size), #tag " shrank");          \
	_Static_assert(_Alignof(struct tag) == 8, #tag " is aligned otherwise")

STRUCT(lockstat_stream_open, 32);
FIELD(lockstat_stream_open, size, __u32, 0);
FIELD(lockstat_stream_open, flags, __u32, 4);
FIELD(lockstat_stream_open, cgroup_fd, __s32, 8);
FIELD(lockstat_stream_open, pid, __s32, 12);
FIELD(lockstat_stream_open, min_ns, __u64, 16);
FIELD(lockstat_stream_open, sample_period, __u32, 24);
FIELD(lockstat_stream_open, ring_bytes, __u32, 28);

STRUCT(lockstat_stream_stats, 24);
FIELD(lockstat_stream_stats, size, __u32, 0);
FIELD(lockstat_stream_stats, reserved, __u32, 4);
FIELD(lockstat_stream_stats, events, __u64, 8);
FIELD(lockstat_stream_stats, lost, __u64, 16);

STRUCT(lockstat_event, 208);
FIELD(lockstat_event, size, __u32, 0);
FIELD(lockstat_event, type, __u16, 4);
FIELD(lockstat_event, flags, __u16, 6);
FIELD(lockstat_event, cpu, __u32, 8);
FIELD(lockstat_event, lost, __u32, 12);
FIELD(lockstat_event, start_ns, __u64, 16);
FIELD(lockstat_event, runnable_ns, __u64, 24);
FIELD(lockstat_event, end_ns, __u64, 32);
FIELD(lockstat_event, throttled_ns, __u64, 40);
FIELD(lockstat_event, convoy_throttled_ns, __u64, 48);
FIELD(lockstat_event, convoy_preempted_ns, __u64, 56);
FIELD(lockstat_event, address, __u64, 64);
FIELD(lockstat_event, cgroup_id, __u64, 72);
FIELD(lockstat_event, cgroup_row, __u64, 80);
FIELD(lockstat_event, culprit_row, __u64, 88);
FIELD(lockstat_event, culprit_ns, __u64, 96);
FIELD(lockstat_event, pid, __u32, 104);
FIELD(lockstat_event, tid, __u32, 108);
FIELD(lockstat_event, ns_pid, __u32, 112);
FIELD(lockstat_event, ns_tid, __u32, 116);
FIELD(lockstat_event, waker_pid, __u32, 120);
FIELD(lockstat_event, waker_tid, __u32, 124);
FIELD(lockstat_event, comm, char[16], 128);
FIELD(lockstat_event, frames, __u64[8], 144);
_Static_assert(sizeof(struct lockstat_event) <= LOCKSTAT_MAX_EVENT_BYTES,
	       "an event no longer fits the buffer of a release's reader");

VALUE(LOCKSTAT_IOCTL_TYPE, 0xBF);
VALUE(LOCKSTAT_OPEN_STREAM, 0xBF40);
VALUE(LOCKSTAT_STREAM_STATS, 0xBF41);

VALUE(LOCKSTAT_STREAM_CGROUP, 1);
VALUE(LOCKSTAT_STREAM_PROCESS, 2);
VALUE(LOCKSTAT_STREAM_CHILDREN, 4);

VALUE(LOCKSTAT_EVENT_PREEMPT, 1);
VALUE(LOCKSTAT_EVENT_LOCK, 2);
VALUE(LOCKSTAT_EVENT_PARK, 3);
VALUE(LOCKSTAT_EVENT_IO, 4);
VALUE(LOCKSTAT_EVENT_SLEEP, 5);
VALUE(LOCKSTAT_EVENT_KERNEL_SPIN, 6);
VALUE(LOCKSTAT_EVENT_KERNEL_SLEEP, 7);

VALUE(LOCKSTAT_EVENT_HANDOFF, 1);
VALUE(LOCKSTAT_EVENT_SHARED, 2);
VALUE(LOCKSTAT_EVENT_NO_START, 4);
VALUE(LOCKSTAT_EVENT_CULPRIT_IDLE, 8);

VALUE(LOCKSTAT_SNAPSHOT_VERSION, 1);
VALUE(LOCKSTAT_MAX_READERS, 64);
VALUE(LOCKSTAT_PATH_MAX, 4096);
VALUE(LOCKSTAT_MAX_STREAMS, 4);
VALUE(LOCKSTAT_MIN_RING_BYTES, 4096);
VALUE(LOCKSTAT_DEFAULT_RING_BYTES, 1048576);
VALUE(LOCKSTAT_MAX_RING_BYTES, 268435456);
VALUE(LOCKSTAT_EVENT_FRAMES, 8);
VALUE(LOCKSTAT_MAX_EVENT_BYTES, 1024);

VALUE(LOCKSTAT_OCTAVE_BITS, 4);
VALUE(LOCKSTAT_OCTAVE_BUCKETS, 16);
VALUE(LOCKSTAT_FIRST_OCTAVE, 10);
VALUE(LOCKSTAT_OVERFLOW_OCTAVE, 36);
VALUE(LOCKSTAT_OVERFLOW_BUCKET, 432);
VALUE(LOCKSTAT_NR_BUCKETS, 433);

/* The lists give each entry a number, and the name that it has in snapshots. */
#define METRIC_NAME(id, name, description) metric_##name,
#define DROP_NAME(id, name, description) drop_##name,
enum {
	LOCKSTAT_METRICS(METRIC_NAME)
};
enum {
	LOCKSTAT_DROPS(DROP_NAME)
};

#define METRIC(id, name, number)                                               \
	VALUE(LOCKSTAT_##id, number);                                          \
	VALUE(metric_##name, number)
#define DROP(id, name, number)                                                 \
	VALUE(LOCKSTAT_DROP_##id, number);                                     \
	VALUE(drop_##name, number)

METRIC(WAKEUP, wakeup, 0);
METRIC(PREEMPT, preempt, 1);
METRIC(THROTTLE, throttle, 2);
METRIC(LOCK_WAIT, lock_wait, 3);
METRIC(LOCK_HANDOFF, lock_handoff, 4);
METRIC(PARK_WAIT, park_wait, 5);
METRIC(PARK_HANDOFF, park_handoff, 6);
METRIC(KERNEL_SPIN, kernel_spin, 7);
METRIC(KERNEL_SLEEP, kernel_sleep, 8);
_Static_assert(LOCKSTAT_NR_METRICS >= 9, "a metric is not counted");

DROP(BEFORE_LOAD, before_load, 0);
DROP(FUTEX_BEFORE_LOAD, futex_before_load, 1);
DROP(TASK_TABLE_FULL, task_table_full, 2);
DROP(MISSED_EVENT, missed_event, 3);
DROP(CLOCK_STEP, clock_step, 4);
DROP(CGROUP_GONE, cgroup_gone, 5);
DROP(KERNEL_LOCK, kernel_lock, 6);
DROP(THROTTLE_TABLE_FULL, throttle_table_full, 7);
_Static_assert(LOCKSTAT_NR_DROPS >= 8, "a drop is not counted");

/*
 * Strings and inline functions are no constant expressions. As with the
 * kernel's BUILD_BUG_ON(), -O2 works them out, and a call that is left is an error.
 */
void broken(void) __attribute__((error("a released value changed")));

#define HOLDS(condition) ((condition) ? (void)0 : broken())
#define BUCKET(index, first_ns, last_ns)                                       \
	HOLDS(lockstat_bucket_floor(index) == (first_ns) &&                    \
	      lockstat_bucket(first_ns) == (index) &&                          \
	      lockstat_bucket(last_ns) == (index))

void check_folded_values(void)
{
	HOLDS(!__builtin_strcmp(LOCKSTAT_DEVICE, "/dev/lockstat"));
	HOLDS(!__builtin_strcmp(LOCKSTAT_SNAPSHOT_MAGIC, "lockstat-snapshot"));

	BUCKET(0, 0, 63);
	BUCKET(15, 960, 1023);
	BUCKET(16, 1024, 1087);
	BUCKET(31, 1984, 2047);
	BUCKET(32, 2048, 2175);
	BUCKET(200, 3145728, 3276799);
	BUCKET(431, 66571993088, 68719476735);
	BUCKET(432, 68719476736, ~0ULL);
}
