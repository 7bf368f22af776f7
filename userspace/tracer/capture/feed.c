// SPDX-License-Identifier: GPL-2.0
#include "tracer/capture/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tracer/capture/events.h"
#include "tracer/host_clock.h"
#include "uapi/lockstat.h"

#define MAPS_ONLY_RING_BYTES (1 << 20)

static int explain_stream(int error)
{
	switch (error) {
	case EPERM:
		return fail(
			"recording needs CAP_SYS_ADMIN on the host, and a kernel that is not locked down for confidentiality; use sudo");
	case ENOTTY:
	case E2BIG:
	case EINVAL:
		return fail(
			"the loaded module is too old to record; run 'sudo modprobe -r lockstat' and load it again");
	case EOPNOTSUPP:
		return fail(
			"stacks need a kernel with CONFIG_EVENT_TRACING and CONFIG_PERF_EVENTS; record with --no-stacks");
	case EBUSY:
		return fail("%d recordings are running already; stop one",
			    LOCKSTAT_MAX_STREAMS);
	case ENOMEM:
		return fail(
			"there is no memory for the module's buffers; give a smaller --buffer");
	case ESRCH:
		return fail("the process has exited; check the number with ps");
	default:
		return fail("cannot open the stream of waits: %s; see dmesg",
			    strerror(error));
	}
}

static int open_stream(struct feed *feed,
		       const struct lockstat_stream_open *request,
		       struct lockstat_stream_stacks *cues)
{
	const int device = open(LOCKSTAT_DEVICE, O_RDONLY | O_CLOEXEC);
	int err = 0;

	if (device < 0)
		return explain_stream(errno);
	feed->stream = ioctl(device, LOCKSTAT_OPEN_STREAM, request);
	if (feed->stream < 0 || fcntl(feed->stream, F_SETFL, O_NONBLOCK) ||
	    (ioctl(feed->stream, LOCKSTAT_STREAM_STACKS, cues) &&
	     (feed->stack_bytes || errno != EOPNOTSUPP)))
		err = explain_stream(errno);
	close(device);
	return err;
}

/* There are three descriptors for each CPU, and one for each JIT. */
static void allow_descriptors(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

int feed_open(struct feed *feed, const struct lockstat_stream_open *request,
	      size_t stack_bytes, size_t perf_bytes)
{
	struct lockstat_stream_stacks cues = { .size = sizeof(cues) };
	struct events early = { 0 };
	int perf_err;

	*feed = (struct feed){ .stream = -1, .stack_bytes = stack_bytes };
	allow_descriptors();

	/* The slow part comes first, but the module's refusal says more. */
	perf_err = perf_open(&feed->perf,
			     stack_bytes ? perf_bytes : MAPS_ONLY_RING_BYTES);
	if (open_stream(feed, request, &cues))
		return -1;
	/* Without stacks, perf only serves to name locks, and we can do without it. */
	if (stack_bytes &&
	    (perf_err || perf_take_stacks(&feed->perf, &cues, stack_bytes)))
		return -1;

	/* A ring may have filled up meanwhile. */
	events_read(&early, feed->stream, LOCKSTAT_MAX_RING_BYTES);
	events_free(&early);
	feed->lost_at_start = feed_lost_waits(feed);
	feed->start_ns = host_monotonic_ns();
	return 0;
}

uint64_t feed_lost_waits(const struct feed *feed)
{
	struct lockstat_stream_stats stats = { .size = sizeof(stats) };

	ioctl(feed->stream, LOCKSTAT_STREAM_STATS, &stats);
	return sub_saturating(stats.lost, feed->lost_at_start);
}

void feed_close(struct feed *feed)
{
	close(feed->stream);
	perf_close(&feed->perf);
}
