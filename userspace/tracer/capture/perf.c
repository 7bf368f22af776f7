// SPDX-License-Identifier: GPL-2.0
/*
 * The events are the CPUs', not any thread's: the module picks what to sample,
 * and events that follow a thread or a cgroup would add to every switch. So the
 * maps of all the host's processes are reported, which a waker's stack may need.
 * Each CPU has one ring, owned by the event that reports those.
 */
#include "tracer/capture/perf.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_RING_BYTES (16 << 20)
#define LEAST_DEFAULT_RING_BYTES (256 << 10)

struct sample_id {
	uint32_t pid, tid;
	uint64_t time_ns;
};

struct mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t prot, flags;
	char path[];
};

static struct perf_event_attr base_attr(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_period = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static int open_event(const struct perf_event_attr *attr, int cpu)
{
	struct perf_event_attr copy = *attr;

	return (int)syscall(SYS_perf_event_open, &copy, -1, cpu, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

static int explain(const char *what)
{
	const char *remedy = "--no-stacks records without perf events";

	if (errno == EMFILE)
		remedy = "raise 'ulimit -n'";
	else if (errno == ENOMEM)
		remedy = "give a smaller --buffer";
	return fail("cannot %s: %s; %s", what, strerror(errno), remedy);
}

static size_t default_ring_bytes(void)
{
	const uint64_t share = (uint64_t)sysconf(_SC_PHYS_PAGES) *
			       getpagesize() / 64 /
			       sysconf(_SC_NPROCESSORS_ONLN);
	size_t bytes = DEFAULT_RING_BYTES;

	while (bytes > share && bytes > LEAST_DEFAULT_RING_BYTES)
		bytes /= 2;
	return bytes;
}

static int open_rings(struct perf *perf)
{
	struct perf_event_attr attr = base_attr();

	attr.mmap = attr.mmap2 = attr.mmap_data = 1;
	attr.comm = attr.comm_exec = attr.task = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = perf->ring_bytes / 4;
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		const int fd = open_event(&attr, cpu);
		struct perf_ring *ring;

		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd < 0)
			return explain("open a perf event");
		ring = APPEND(perf->rings, perf->nr_rings);
		ring->cpu = cpu;
		ring->fd = fd;
		ring->page = mmap(NULL, getpagesize() + perf->ring_bytes,
				  PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (ring->page == MAP_FAILED)
			return explain("map a perf buffer");
	}
	return 0;
}

int perf_open(struct perf *perf, size_t ring_bytes)
{
	perf->ring_bytes = ring_bytes ?: default_ring_bytes();
	if (!open_rings(perf))
		return 0;
	perf_close(perf);
	return -1;
}

static int attach(struct perf *perf, const struct perf_event_attr *attr,
		  const char *filter)
{
	for (size_t i = 0; i < perf->nr_rings; i++) {
		const int fd = open_event(attr, perf->rings[i].cpu);

		if (fd < 0)
			return explain("open a perf event");
		*APPEND(perf->fds, perf->nr_fds) = fd;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, perf->rings[i].fd) ||
		    ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) ||
		    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
			return explain("start a perf event");
	}
	return 0;
}

int perf_take_stacks(struct perf *perf,
		     const struct lockstat_stream_stacks *cues,
		     size_t stack_bytes)
{
	struct perf_event_attr attr = base_attr();

	perf->cue_offset = cues->offset;
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = cues->tracepoint;
	attr.disabled = 1;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
			    PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = SAMPLED_REGS_MASK;
	attr.sample_stack_user = stack_bytes;
	attr.sample_max_stack = MAX_KERNEL_FRAMES;
	attr.exclude_callchain_user = 1;

	/* Walking the kernel's stack costs as much as copying the user's. */
	for (int sleeper = 0; sleeper <= 1; sleeper++) {
		char filter[64];

		snprintf(filter, sizeof(filter), "streams & %u && role %s %d",
			 cues->stream,
			 sleeper ? "==" : "!=", LOCKSTAT_CUE_SLEEPER);
		attr.exclude_callchain_kernel = !sleeper;
		if (attach(perf, &attr, filter))
			return -1;
	}
	return 0;
}

static struct item *add(struct items *items, enum item_kind kind,
			const struct sample_id *id, size_t tail_size)
{
	struct item *item = items_add(items, kind, tail_size);

	item->pid = id->pid;
	item->tid = id->tid;
	item->time_ns = id->time_ns;
	return item;
}

static void parse_sample(const struct perf *perf,
			 const struct perf_event_header *header,
			 struct items *items)
{
	const struct sample_id *id = (const void *)(header + 1);
	const uint64_t *nr_frames = (const void *)(id + 1);
	const uint32_t *raw_size = (const void *)(nr_frames + 1 + *nr_frames);
	const char *raw = (const void *)(raw_size + 1);
	const uint64_t *abi = (const void *)(raw + *raw_size);
	const bool has_regs = *abi != PERF_SAMPLE_REGS_ABI_NONE;
	const uint64_t *regs = abi + 1, *room = regs + has_regs * NR_REGS;
	/* The record always has the full room, and ends with how much is used. */
	const size_t used = *room ? room[1 + *room / sizeof(*room)] : 0;
	struct lockstat_cue cue;
	struct sample *sample;
	struct item *item;

	memcpy(&cue, raw + perf->cue_offset, sizeof(cue));
	item = add(items,
		   cue.role == LOCKSTAT_CUE_WAKER ? ITEM_WAKER : ITEM_WAITER,
		   id, *nr_frames * sizeof(uint64_t) + used);
	item->time_ns = cue.at_ns;
	/* perf has no number for a thread that has been reaped. */
	if (item->kind == ITEM_WAITER)
		item->tid = cue.tid;

	sample = &item->sample;
	sample->wakee_tid = cue.tid;
	sample->time_ns = cue.at_ns;
	sample->kernel_frames = item->tail;
	for (size_t i = 1; i <= *nr_frames; i++)
		if (nr_frames[i] < (uint64_t)PERF_CONTEXT_MAX)
			item->tail[sample->nr_kernel_frames++] = nr_frames[i];
	sample->has_regs = has_regs;
	sample->is_64_bit = *abi == PERF_SAMPLE_REGS_ABI_64;
	memcpy(sample->regs, regs, has_regs * sizeof(sample->regs));
	sample->stack = memcpy(item->tail + *nr_frames, room + 1, used);
	sample->stack_size = used;
}

static void parse_mmap(const struct mmap2_record *record,
		       const struct sample_id *id, struct items *items)
{
	const size_t size = strlen(record->path) + 1;
	struct item *item = add(items, ITEM_MAP, id, size);

	item->region = (struct region){
		.start = record->start,
		.end = record->start + record->size,
		.offset = record->offset,
		.device = makedev(record->major, record->minor),
		.inode = record->inode,
		.executable = record->prot & PROT_EXEC,
		.shared = record->flags & MAP_SHARED,
		.path = memcpy(item->tail, record->path, size),
	};
}

static void parse(const struct perf *perf,
		  const struct perf_event_header *header, struct items *items)
{
	const struct sample_id *id = (const void *)((const char *)header +
						    header->size - sizeof(*id));
	const uint32_t *words = (const void *)(header + 1);
	const char *comm = (const void *)(words + 2);
	struct item *item;

	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		parse_sample(perf, header, items);
		break;
	case PERF_RECORD_MMAP2:
		parse_mmap((const void *)header, id, items);
		break;
	case PERF_RECORD_COMM:
		if (header->misc & PERF_RECORD_MISC_COMM_EXEC)
			memcpy(add(items, ITEM_EXEC, id, 0)->comm, comm,
			       strnlen(comm, COMM_SIZE - 1));
		break;
	case PERF_RECORD_FORK:
		item = add(items, ITEM_FORK, id, 0);
		item->pid = words[0];
		item->parent_pid = words[1];
		item->tid = words[2];
		break;
	case PERF_RECORD_EXIT:
		item = add(items, ITEM_EXIT, id, 0);
		item->pid = words[0];
		item->tid = words[2];
		break;
	case PERF_RECORD_LOST:
		add(items, ITEM_LOST, id, 0);
		break;
	default:
		break;
	}
}

static void drain_ring(const struct perf *perf,
		       struct perf_event_mmap_page *page, struct items *items)
{
	const uint64_t head =
		__atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	const char *data = (const char *)page + getpagesize();
	uint64_t tail = page->data_tail, whole[(UINT16_MAX + 1) / 8];

	while (tail != head) {
		const size_t at = tail & (perf->ring_bytes - 1);
		const struct perf_event_header *header =
			(const void *)(data + at);
		const size_t size = header->size, first = perf->ring_bytes - at;

		if (size > first) {
			memcpy(whole, data + at, first);
			memcpy((char *)whole + first, data, size - first);
			header = (const void *)whole;
		}
		parse(perf, header, items);
		tail += size;
		__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
	}
}

void perf_drain(struct perf *perf, struct items *items)
{
	for (size_t i = 0; i < perf->nr_rings; i++)
		drain_ring(perf, perf->rings[i].page, items);
}

void perf_close(struct perf *perf)
{
	for (size_t i = 0; i < perf->nr_fds; i++)
		close(perf->fds[i]);
	for (size_t i = 0; i < perf->nr_rings; i++) {
		if (perf->rings[i].page != MAP_FAILED)
			munmap(perf->rings[i].page,
			       getpagesize() + perf->ring_bytes);
		close(perf->rings[i].fd);
	}
	free(perf->fds);
	free(perf->rings);
	*perf = (struct perf){ 0 };
}
