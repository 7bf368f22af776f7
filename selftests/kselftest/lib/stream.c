// SPDX-License-Identifier: GPL-2.0
#include "stream.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../../../uapi/lockstat.h"
#include "cgroup.h"
#include "util.h"
#include "snapshot.h"

int stream_open(struct lockstat_stream_open args)
{
	const int device = open(LOCKSTAT_DEVICE, O_RDONLY | O_CLOEXEC);
	int fd;

	MUST(device >= 0);
	args.size = sizeof(args);
	fd = ioctl(device, LOCKSTAT_OPEN_STREAM, &args);
	MUST(fd >= 0);
	MUST(!fcntl(fd, F_SETFL, O_NONBLOCK));
	close(device);
	return fd;
}

int stream_of_cgroup(const char *cgroup, struct lockstat_stream_open args)
{
	int fd;

	args.flags |= LOCKSTAT_STREAM_CGROUP;
	args.cgroup_fd = open(cgroup_file(cgroup, "."), O_RDONLY | O_CLOEXEC);
	MUST(args.cgroup_fd >= 0);
	fd = stream_open(args);
	close(args.cgroup_fd);
	return fd;
}

int stream_with_stacks(const char *cgroup, uint32_t rate, uint32_t flags)
{
	return stream_of_cgroup(cgroup,
				(struct lockstat_stream_open){
					.flags = flags, .stack_rate = rate });
}

bool stream_next(int fd, struct lockstat_event *event)
{
	static struct lockstat_event events[64];
	static size_t size, next;

	if (next == size) {
		const ssize_t got = read(fd, events, sizeof(events));

		if (got < 0 && errno == EAGAIN)
			return false;
		MUST(got > 0 && got % events->size == 0);
		size = got;
		next = 0;
	}
	MUST(events->size == sizeof(*event) ||
	     events->size == PLAIN_EVENT_BYTES);
	memset(event, 0, sizeof(*event));
	memcpy(event, (char *)events + next, events->size);
	next += event->size;
	return true;
}

struct lockstat_stream_stats stream_stats(int fd)
{
	struct lockstat_stream_stats stats = { .size = sizeof(stats) };

	MUST(!ioctl(fd, LOCKSTAT_STREAM_STATS, &stats));
	return stats;
}

int stream_hint(int fd, const struct lockstat_hint *hints, uint32_t nr)
{
	struct lockstat_stream_hints args = { .size = sizeof(args), .nr = nr };

	for (uint32_t i = 0; i < nr; i++)
		args.hints[i] = hints[i];
	return ioctl(fd, LOCKSTAT_STREAM_HINTS, &args) ? errno : 0;
}

uint64_t row_number_of(const char *cgroup)
{
	struct snapshot *snapshot = snapshot_take();
	const uint64_t number =
		snapshot_row(snapshot, ROW_CGROUP, cgroup)->number;

	snapshot_free(snapshot);
	return number;
}
