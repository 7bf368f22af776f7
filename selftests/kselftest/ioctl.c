// SPDX-License-Identifier: GPL-2.0
/* The stream's ioctls fail as uapi/lockstat_stream.h says. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/stream.h"
#include "lib/test.h"

SANDBOX(ioctls);

/* A later version's struct. */
struct longer_open {
	struct lockstat_stream_open known;
	uint64_t unknown;
};

static int open_device(void)
{
	const int fd = open(LOCKSTAT_DEVICE, O_RDONLY | O_CLOEXEC);

	MUST(fd >= 0);
	return fd;
}

/* Returns the errno, or 0. */
static int open_error(int device, const void *args)
{
	const int fd = ioctl(device, LOCKSTAT_OPEN_STREAM, args);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

#define OPEN_ERROR(...)                                                        \
	open_error(device,                                                     \
		   &(struct lockstat_stream_open){                             \
			   .size = sizeof(struct lockstat_stream_open),        \
			   __VA_ARGS__ })

/* Older and newer callers work, as far as the module understands them. */
TEST_F(ioctls, struct_sizes)
{
	struct longer_open args = { .known.size = sizeof(args) };
	const int device = open_device();

	EXPECT_EQ(open_error(device, &args), 0);
	args.unknown = 1;
	EXPECT_EQ(open_error(device, &args), E2BIG);
	args.known.size = sizeof(args.known);
	EXPECT_EQ(open_error(device, &args), 0);
	/* The first release's struct ends before this field. */
	args.known.stack_rate = LOCKSTAT_MAX_STACK_RATE + 1;
	EXPECT_EQ(open_error(device, &args), EINVAL);
	args.known.size = offsetof(struct lockstat_stream_open, stack_rate);
	EXPECT_EQ(open_error(device, &args), 0);
	args.known.size--;
	EXPECT_EQ(open_error(device, &args), EINVAL);
	args.known.size = UINT32_MAX;
	EXPECT_EQ(open_error(device, &args), E2BIG);
	EXPECT_EQ(open_error(device, NULL), EFAULT);
}

/* Each bad value has its own errno. */
TEST_F(ioctls, bad_values)
{
	const int device = open_device();

	EXPECT_EQ(OPEN_ERROR(.flags = 1 << 5), EINVAL);
	EXPECT_EQ(OPEN_ERROR(.flags = LOCKSTAT_STREAM_CPU), EINVAL);
	EXPECT_EQ(OPEN_ERROR(.flags = LOCKSTAT_STREAM_CHOSEN_ONLY), EINVAL);
	EXPECT_EQ(OPEN_ERROR(.reserved = 1), EINVAL);
	EXPECT_EQ(OPEN_ERROR(.stack_rate = LOCKSTAT_MAX_STACK_RATE), 0);
	EXPECT_EQ(OPEN_ERROR(.stack_rate = LOCKSTAT_MAX_STACK_RATE + 1),
		  EINVAL);
	EXPECT_EQ(OPEN_ERROR(.stack_rate = LOCKSTAT_ALL_STACKS - 1), EINVAL);
	EXPECT_EQ(OPEN_ERROR(.stack_rate = LOCKSTAT_ALL_STACKS), 0);
	EXPECT_EQ(OPEN_ERROR(.flags = LOCKSTAT_STREAM_CHILDREN), EINVAL);
	EXPECT_EQ(OPEN_ERROR(.flags = LOCKSTAT_STREAM_CGROUP |
				      LOCKSTAT_STREAM_PROCESS),
		  EINVAL);
	EXPECT_EQ(OPEN_ERROR(.ring_bytes = 5000), EINVAL);
	EXPECT_EQ(OPEN_ERROR(.ring_bytes = LOCKSTAT_MIN_RING_BYTES / 2),
		  EINVAL);
	EXPECT_EQ(OPEN_ERROR(.ring_bytes = LOCKSTAT_MAX_RING_BYTES * 2),
		  EINVAL);
	EXPECT_EQ(OPEN_ERROR(.flags = LOCKSTAT_STREAM_CGROUP, .cgroup_fd = -1),
		  EBADF);
	EXPECT_EQ(OPEN_ERROR(.flags = LOCKSTAT_STREAM_CGROUP,
			     .cgroup_fd = device),
		  EBADF);
	EXPECT_EQ(OPEN_ERROR(.flags = LOCKSTAT_STREAM_PROCESS, .pid = -1),
		  ESRCH);
	EXPECT_EQ(OPEN_ERROR(.flags = LOCKSTAT_STREAM_PROCESS,
			     .pid = INT32_MAX),
		  ESRCH);

	EXPECT_EQ(ioctl(device, LOCKSTAT_STREAM_STATS, NULL), -1);
	EXPECT_EQ(errno, ENOTTY);
}

/* Returns the errno, or 0. */
static int query_error(int fd, unsigned long command, void *args)
{
	return ioctl(fd, command, args) ? errno : 0;
}

#define QUERY_ERROR(command, name, ...)                                        \
	query_error(fd, LOCKSTAT_STREAM_##command,                             \
		    &(struct lockstat_stream_##name){                          \
			    .size = sizeof(struct lockstat_stream_##name),     \
			    __VA_ARGS__ })

/* Each query takes a later version's struct, and writes only what it knows. */
TEST_F(ioctls, query_sizes)
{
	static const struct {
		unsigned long command;
		uint32_t size;
		/* What it has grown by since its first version. */
		uint32_t growth;
	} queries[] = {
		{ LOCKSTAT_STREAM_STATS, sizeof(struct lockstat_stream_stats) },
		{ LOCKSTAT_STREAM_STACKS,
		  sizeof(struct lockstat_stream_stacks) },
		{ LOCKSTAT_STREAM_SYMBOL,
		  sizeof(struct lockstat_stream_symbol) },
		{ LOCKSTAT_STREAM_WAITER, sizeof(struct lockstat_stream_waiter),
		  sizeof(uint64_t) },
	};
	const int fd = stream_open((struct lockstat_stream_open){});
	const int device = open_device();
	const size_t page = getpagesize();

	for (size_t i = 0; i < ARRAY_SIZE(queries); i++) {
		const unsigned long command = queries[i].command;
		const uint32_t size = queries[i].size;
		uint32_t *args = shared_alloc(page);
		uint32_t *unknown = args + size / sizeof(*args);

		TH_LOG("ioctl %#lx", command);
		*args = size - queries[i].growth - 1;
		EXPECT_EQ(query_error(fd, command, args), EINVAL);
		++*args;
		EXPECT_EQ(query_error(fd, command, args), 0);
		memset(args, 0, size);
		*args = UINT32_MAX;
		EXPECT_EQ(query_error(fd, command, args), E2BIG);
		*args = size + sizeof(*unknown);
		*unknown = 1;
		EXPECT_EQ(query_error(fd, command, args), E2BIG);
		*unknown = 0;
		EXPECT_EQ(query_error(fd, command, args), 0);
		EXPECT_EQ(*args, size);
		*unknown = 1;
		EXPECT_EQ(query_error(fd, command, args), 0);
		EXPECT_EQ(*unknown, 1U);

		EXPECT_EQ(query_error(device, command, args), ENOTTY);
		EXPECT_EQ(query_error(fd, command, NULL), EFAULT);
		MUST(!mprotect(args, page, PROT_READ));
		EXPECT_EQ(query_error(fd, command, args), EFAULT);
	}
}

/* A query's bad values have their errnos, and any address has a text. */
TEST_F(ioctls, query_values)
{
	const int fd = stream_open((struct lockstat_stream_open){});
	struct lockstat_stream_symbol symbol = { .size = sizeof(symbol),
						 .address = 0x1234 };

	EXPECT_EQ(QUERY_ERROR(STATS, stats, .reserved = 1), EINVAL);
	EXPECT_EQ(QUERY_ERROR(SYMBOL, symbol, .reserved = 1), EINVAL);
	EXPECT_EQ(QUERY_ERROR(SYMBOL, symbol, .address = 0), 0);
	EXPECT_EQ(QUERY_ERROR(SYMBOL, symbol, .address = UINT64_MAX), 0);
	EXPECT_EQ(QUERY_ERROR(WAITER, waiter, .first_tid = INT32_MAX), ESRCH);
	EXPECT_EQ(QUERY_ERROR(WAITER, waiter, .first_tid = UINT32_MAX), ESRCH);
	EXPECT_EQ(query_error(fd, LOCKSTAT_STREAM_HINTS + 1, NULL), ENOTTY);

	ASSERT_EQ(query_error(fd, LOCKSTAT_STREAM_SYMBOL, &symbol), 0);
	EXPECT_STREQ(symbol.text, "0x1234");
}

/* A stream opens no other, and gives only whole events. */
TEST_F(ioctls, on_a_stream)
{
	const int fd = stream_open((struct lockstat_stream_open){});
	char small[LOCKSTAT_MAX_EVENT_BYTES - 1];

	EXPECT_EQ(open_error(fd, NULL), ENOTTY);
	EXPECT_EQ(read(fd, small, sizeof(small)), -1);
	EXPECT_EQ(errno, EINVAL);

	sleep_ns(MSEC);
	EXPECT_GT(stream_stats(fd).events, 0U);
}

/* The number of streams is bounded. */
TEST_F(ioctls, too_many)
{
	const int device = open_device();
	int fd = -1;

	for (int i = 0; i < LOCKSTAT_MAX_STREAMS; i++)
		fd = stream_open((struct lockstat_stream_open){});
	EXPECT_EQ(OPEN_ERROR(), EBUSY);
	close(fd);
	EXPECT_EQ(OPEN_ERROR(), 0);
}

/* An open device is not enough, nor is being root in a user namespace. */
TEST_F(ioctls, needs_privilege)
{
	const int device = open_device();

	ASSERT_EQ(seteuid(65534), 0);
	EXPECT_EQ(OPEN_ERROR(), EPERM);
	ASSERT_EQ(seteuid(0), 0);

	ASSERT_EQ(unshare(CLONE_NEWUSER), 0);
	EXPECT_EQ(OPEN_ERROR(), EPERM);
}

/* Whoever is handed a stream gets no registers or symbols with it. */
TEST_F(ioctls, queries_need_privilege)
{
	const int fd = stream_open((struct lockstat_stream_open){});

	ASSERT_EQ(seteuid(65534), 0);
	EXPECT_EQ(QUERY_ERROR(STATS, stats), 0);
	EXPECT_EQ(QUERY_ERROR(STACKS, stacks), 0);
	EXPECT_EQ(QUERY_ERROR(SYMBOL, symbol), EPERM);
	EXPECT_EQ(QUERY_ERROR(WAITER, waiter), EPERM);
}

SANDBOX_MAIN
