// SPDX-License-Identifier: GPL-2.0
/*
 * A stream of single waits, as a file. uapi/lockstat_stream.h is the contract.
 *
 * A probe cannot wake the reader, and a wakeup for each event would itself be a
 * source of events. So the reader is woken on a timer, and by an irq_work when
 * a ring is filling up.
 */
#include "stream.h"

#include <linux/anon_inodes.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "audience.h"
#include "hints.h"
#include "loopback.h"
#include "queries.h"
#include "sampler.h"
#include "trace.h"

#define WAKE_PERIOD (HZ / 25)
/* A stream of the chosen few is meant to stay open, and its reader to sleep. */
#define CHOSEN_WAKE_PERIOD (HZ / 4)

#define OPEN_SIZE_V1 offsetofend(struct lockstat_stream_open, ring_bytes)

struct lockstat_stream {
	struct lockstat_listener listener;
	u32 ring_bytes;

	wait_queue_head_t readers;
	struct delayed_work wake_soon;

	struct mutex read_lock; /* guards @last_cpu and the rings' tails */
	unsigned int last_cpu;
};

static DEFINE_MUTEX(streams_lock);
static unsigned int nr_streams;
static size_t streams_bytes;

static struct lockstat_ring *ring_of(const struct lockstat_stream *stream,
				     unsigned int cpu)
{
	return &per_cpu_ptr(stream->listener.cpus, cpu)->ring;
}

static bool has_events(const struct lockstat_stream *stream)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (!lockstat_ring_is_empty(ring_of(stream, cpu)))
			return true;
	return false;
}

static void wake_now_fn(struct irq_work *work)
{
	struct lockstat_stream *stream =
		container_of(work, struct lockstat_stream, listener.filling);

	wake_up_interruptible(&stream->readers);
}

static void wake_soon(struct lockstat_stream *stream)
{
	queue_delayed_work(system_power_efficient_wq, &stream->wake_soon,
			   stream->listener.chosen_only ? CHOSEN_WAKE_PERIOD : WAKE_PERIOD);
}

static void wake_soon_fn(struct work_struct *work)
{
	struct lockstat_stream *stream =
		container_of(work, struct lockstat_stream, wake_soon.work);

	if (has_events(stream))
		wake_up_interruptible(&stream->readers);
	wake_soon(stream);
}

/* One round of the CPUs, from where the last stopped so that none starves. */
static ssize_t read_rings(struct lockstat_stream *stream, char __user *buf,
			  size_t size)
{
	size_t done = 0;
	unsigned int i;

	for (i = 0; i < nr_cpu_ids; i++) {
		ssize_t n;

		if (size - done < sizeof(struct lockstat_event))
			break;
		stream->last_cpu = (stream->last_cpu + 1) % nr_cpu_ids;
		if (!cpu_possible(stream->last_cpu))
			continue;

		n = lockstat_ring_read(ring_of(stream, stream->last_cpu),
				       buf + done, size - done);
		if (n < 0)
			return done ?: n;
		if (n && stream->listener.stack_rate)
			lockstat_trace_sync(stream->last_cpu);
		done += n;
		cond_resched();
	}
	return done;
}

static ssize_t stream_read(struct file *file, char __user *buf, size_t size,
			   loff_t *pos)
{
	struct lockstat_stream *stream = file->private_data;
	ssize_t n;

	BUILD_BUG_ON(sizeof(struct lockstat_event) > LOCKSTAT_MAX_EVENT_BYTES);
	if (size < LOCKSTAT_MAX_EVENT_BYTES)
		return -EINVAL;

	for (;;) {
		if (mutex_lock_interruptible(&stream->read_lock))
			return -ERESTARTSYS;
		n = read_rings(stream, buf, size);
		mutex_unlock(&stream->read_lock);

		if (n)
			return n;
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(stream->readers, has_events(stream)))
			return -ERESTARTSYS;
	}
}

static __poll_t stream_poll(struct file *file, poll_table *table)
{
	struct lockstat_stream *stream = file->private_data;

	poll_wait(file, &stream->readers, table);
	return has_events(stream) ? EPOLLIN | EPOLLRDNORM : 0;
}

static long stream_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	const struct lockstat_stream *stream = file->private_data;

	return lockstat_query(&stream->listener, cmd, (void __user *)arg);
}

static size_t bytes_for(u32 ring_bytes)
{
	return (size_t)ring_bytes * num_possible_cpus();
}

static bool affordable(u32 ring_bytes)
{
	return bytes_for(ring_bytes) / PAGE_SIZE <= totalram_pages() / 16;
}

static int alloc_rings(struct lockstat_stream *stream, u32 bytes)
{
	unsigned int cpu;

	if (!bytes) {
		bytes = LOCKSTAT_DEFAULT_RING_BYTES;
		while (bytes > LOCKSTAT_MIN_RING_BYTES && !affordable(bytes))
			bytes /= 2;
	}
	if (!is_power_of_2(bytes) || bytes < LOCKSTAT_MIN_RING_BYTES ||
	    bytes > LOCKSTAT_MAX_RING_BYTES)
		return -EINVAL;
	if (!affordable(bytes))
		return -ENOMEM;

	stream->ring_bytes = bytes;
	stream->listener.cpus = alloc_percpu(struct lockstat_listener_cpu);
	if (!stream->listener.cpus)
		return -ENOMEM;

	for_each_possible_cpu(cpu)
		if (lockstat_ring_init(ring_of(stream, cpu), bytes, stream->listener.stack_rate,
				       cpu))
			return -ENOMEM;
	return 0;
}

static void stream_destroy(struct lockstat_stream *stream)
{
	unsigned int cpu;

	if (stream->listener.cpus) {
		for_each_possible_cpu(cpu)
			lockstat_ring_destroy(ring_of(stream, cpu));
		free_percpu(stream->listener.cpus);
	}
	lockstat_scope_destroy(&stream->listener.scope);
	kfree(stream);
}

/* The lock is held across the allocation, so that refused opens cost none. */
static int stream_start(struct lockstat_stream *stream, u32 ring_bytes)
{
	int err;

	mutex_lock(&streams_lock);
	err = lockstat_audience_is_full() ? -EBUSY : alloc_rings(stream, ring_bytes);
	if (!err) {
		WRITE_ONCE(nr_streams, nr_streams + 1);
		WRITE_ONCE(streams_bytes,
			   streams_bytes + bytes_for(stream->ring_bytes));
		if (!stream->listener.chosen_only)
			lockstat_loopback_follow();
		lockstat_audience_join(&stream->listener);
		if (stream->listener.samples_cpu)
			lockstat_sampler_start(&stream->listener);
		wake_soon(stream);
	}
	mutex_unlock(&streams_lock);
	return err;
}

static void stream_stop(struct lockstat_stream *stream)
{
	lockstat_hints_withdraw(&stream->listener);

	mutex_lock(&streams_lock);
	if (stream->listener.samples_cpu)
		lockstat_sampler_stop(&stream->listener);
	lockstat_audience_leave(&stream->listener);
	if (!stream->listener.chosen_only)
		lockstat_loopback_unfollow();
	WRITE_ONCE(nr_streams, nr_streams - 1);
	WRITE_ONCE(streams_bytes, streams_bytes - bytes_for(stream->ring_bytes));
	mutex_unlock(&streams_lock);

	/* First the probes, then what they may have queued. */
	synchronize_rcu();
	irq_work_sync(&stream->listener.filling);
	cancel_delayed_work_sync(&stream->wake_soon);
}

static int stream_release(struct inode *inode, struct file *file)
{
	stream_stop(file->private_data);
	stream_destroy(file->private_data);
	return 0;
}

static const struct file_operations stream_fops = {
	.owner = THIS_MODULE,
	.read = stream_read,
	.poll = stream_poll,
	.unlocked_ioctl = stream_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.release = stream_release,
};

static bool stack_args_are_valid(const struct lockstat_stream_open *args)
{
	if (args->reserved)
		return false;
	if (!args->stack_rate)
		return !(args->flags & (LOCKSTAT_STREAM_CHOSEN_ONLY | LOCKSTAT_STREAM_CPU));
	return args->stack_rate <= LOCKSTAT_MAX_STACK_RATE ||
	       args->stack_rate == LOCKSTAT_ALL_STACKS;
}

/* Returns the new stream's descriptor. */
long lockstat_stream_open(const struct lockstat_stream_open __user *uargs)
{
	struct lockstat_stream_open args;
	struct lockstat_stream *stream;
	int ret;

	if (!lockstat_caller_is_trusted())
		return -EPERM;

	ret = lockstat_copy_args(&args, sizeof(args), OPEN_SIZE_V1, uargs);
	if (ret < 0)
		return ret;
	if (!stack_args_are_valid(&args))
		return -EINVAL;

	stream = kzalloc(sizeof(*stream), GFP_KERNEL_ACCOUNT);
	if (!stream)
		return -ENOMEM;

	stream->listener.min_ns = args.min_ns;
	stream->listener.sample_period = args.sample_period;
	stream->listener.stack_rate = args.stack_rate;
	stream->listener.chosen_only = args.flags & LOCKSTAT_STREAM_CHOSEN_ONLY;
	stream->listener.samples_cpu = args.flags & LOCKSTAT_STREAM_CPU;
	mutex_init(&stream->read_lock);
	init_waitqueue_head(&stream->readers);
	init_irq_work(&stream->listener.filling, wake_now_fn);
	INIT_DELAYED_WORK(&stream->wake_soon, wake_soon_fn);

	ret = lockstat_scope_init(&stream->listener.scope, &args) ?:
	      stream_start(stream, args.ring_bytes);
	if (ret)
		goto out_destroy;

	ret = anon_inode_getfd("[lockstat]", &stream_fops, stream,
			       O_RDONLY | O_CLOEXEC);
	if (ret >= 0)
		return ret;

	stream_stop(stream);
out_destroy:
	stream_destroy(stream);
	return ret;
}

unsigned int lockstat_streams_used(void)
{
	return READ_ONCE(nr_streams);
}

size_t lockstat_streams_bytes(void)
{
	return READ_ONCE(streams_bytes);
}
