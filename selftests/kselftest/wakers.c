// SPDX-License-Identifier: GPL-2.0
/* What a stream tells of running threads, and of wakers that are not plain to see. */
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/stream.h"
#include "lib/test.h"

#define RATE 1000
#define ROUNDS 10

/*
 * Samples fall at random, so each time slice gains or loses one by chance. In the
 * short slices of Linux 7.3, the count's standard deviation is 4% after 200 samples,
 * and 1.3% after these.
 */
#define SAMPLES 2000

SANDBOX(wakers);

static void burn(void *unused)
{
	burn_cpu(SAMPLES * SEC / RATE);
}

/* Nothing is read until the end, and each time slice is an event too. */
static int stream_of_app(uint32_t flags)
{
	return stream_of_cgroup(
		"app", (struct lockstat_stream_open){ .flags = flags,
						      .ring_bytes = 8 << 20,
						      .stack_rate = RATE });
}

/* Another cgroup runs as much meanwhile, and another stream did not ask. */
TEST_F(wakers, samples_are_of_the_scope_and_at_the_rate)
{
	const pid_t own = worker_spawn("app", 0, FAIR, burn, NULL);
	const pid_t other = worker_spawn("other", 0, FAIR, burn, NULL);
	const int streams[] = { stream_of_app(LOCKSTAT_STREAM_CPU),
				stream_of_app(0) };
	struct lockstat_event event;
	uint64_t nr[2] = { 0 };

	worker_start(other);
	worker_run(own);
	worker_wait(other);
	for (size_t i = 0; i < 2; i++) {
		while (stream_next(streams[i], &event)) {
			if (event.type != LOCKSTAT_EVENT_RUNNING)
				continue;
			ASSERT_EQ(event.tid, (uint32_t)own);
			ASSERT_EQ(event.start_ns, event.end_ns);
			ASSERT_EQ(event.chance, LOCKSTAT_CERTAIN);
			nr[i]++;
		}
	}
	CHECK_EXACT("lost events", stream_stats(streams[0]).lost, 0);
	CHECK_NEAR("samples", nr[0], SAMPLES, 10);
	CHECK_EXACT("samples that nobody asked for", nr[1], 0);
}

static void receive(void *fd)
{
	char byte;

	for (int i = 0; i < ROUNDS; i++)
		MUST(read(*(int *)fd, &byte, 1) == 1);
}

/* In a network namespace of its own, so that the host's is left alone. */
static void connect_locally(int ends[2])
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	socklen_t size = sizeof(address);
	int listener;

	MUST(!unshare(CLONE_NEWNET));
	listener = socket(AF_INET, SOCK_STREAM, 0);
	ends[0] = socket(AF_INET, SOCK_STREAM, 0);
	MUST(listener >= 0 && ends[0] >= 0);
	MUST(!ioctl(listener, SIOCSIFFLAGS, &loopback));
	MUST(!bind(listener, &address, size) && !listen(listener, 1));
	MUST(!getsockname(listener, &address, &size));
	MUST(!connect(ends[0], &address, size));
	ends[1] = accept(listener, NULL, NULL);
}

/* The kernel wakes the receiver from a softirq. */
TEST_F(wakers, a_local_packet_is_its_senders_doing)
{
	struct lockstat_event event;
	uint64_t nr = 0;
	int ends[2], stream;
	pid_t receiver;

	if (access("/proc/sys/net/ipv4", F_OK))
		SKIP(return, "this kernel has no IP");
	if (!status_of("grep -qs ^backlog_napi /proc/[0-9]*/comm"))
		SKIP(return, "threads of the kernel deliver local packets");
	connect_locally(ends);
	receiver = worker_spawn("app", 0, FAIR, receive, &ends[1]);
	worker_start(receiver);
	wait_asleep(receiver);
	stream = stream_with_stacks("app", RATE, 0);
	for (int i = 0; i < ROUNDS; i++) {
		sleep_ns(100 * MSEC);
		MUST(write(ends[0], "", 1) == 1);
	}
	worker_wait(receiver);
	while (stream_next(stream, &event))
		nr += event.type == LOCKSTAT_EVENT_SLEEP &&
		      event.runnable_ns - event.start_ns > 50 * MSEC &&
		      event.waker_tid == (uint32_t)gettid();
	CHECK_EXACT("sleeps that the sender ended", nr, ROUNDS);
}

SANDBOX_MAIN
