// SPDX-License-Identifier: GPL-2.0
/*
 * The ioctls on an open stream. uapi/lockstat_stream.h is the contract.
 *
 * A stream may have been handed to a reader with no privilege. So the queries
 * that tell more than its events do, or change what is booked, check their caller
 * again.
 */
#include "queries.h"

#include <linux/capability.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "events.h"
#include "hints.h"
#include "tasks.h"
#include "trace.h"

union query_args {
	u32 size;
	struct lockstat_stream_stats stats;
	struct lockstat_stream_stacks stacks;
	struct lockstat_stream_symbol symbol;
	struct lockstat_stream_waiter waiter;
	struct lockstat_stream_hints hints;
};

/* Whether the caller may see everybody's addresses, the kernel's too. */
bool lockstat_caller_is_trusted(void)
{
	return capable(CAP_SYS_ADMIN) && !security_locked_down(LOCKDOWN_PERF);
}

/* Reads a struct that starts with its size. Returns that size. */
int lockstat_copy_args(void *args, size_t size, size_t first_size,
		       const void __user *uargs)
{
	u32 usize;

	if (get_user(usize, (const u32 __user *)uargs))
		return -EFAULT;
	if (usize < first_size)
		return -EINVAL;
	if (usize > PAGE_SIZE)
		return -E2BIG;
	return copy_struct_from_user(args, size, uargs, usize) ?: usize;
}

static int query_stats(const struct lockstat_listener *listener, union query_args *args)
{
	unsigned int cpu;

	if (args->stats.reserved)
		return -EINVAL;

	args->stats = (struct lockstat_stream_stats){};
	for_each_possible_cpu(cpu) {
		const struct lockstat_ring *ring = &per_cpu_ptr(listener->cpus, cpu)->ring;

		args->stats.events += READ_ONCE(ring->head);
		args->stats.lost += READ_ONCE(ring->lost);
	}
	return 0;
}

static int query_stacks(const struct lockstat_listener *listener, union query_args *args)
{
	args->stacks = (struct lockstat_stream_stacks){ .stream = BIT(listener->place) };
	return lockstat_trace_describe_cue(&args->stacks);
}

/* A recorder meets a few hundred addresses, and /proc/kallsyms has 200,000. */
static int query_symbol(const struct lockstat_listener *listener, union query_args *args)
{
	struct lockstat_stream_symbol *symbol = &args->symbol;

	if (!lockstat_caller_is_trusted())
		return -EPERM;
	if (symbol->reserved)
		return -EINVAL;
	snprintf(symbol->text, sizeof(symbol->text), "%pB", (void *)(unsigned long)symbol->address);
	return 0;
}

struct waiter_search {
	const struct lockstat_scope *scope;
	struct lockstat_event *event;
	struct pt_regs regs;
};

static bool try_waiter(struct task_struct *p, void *data)
{
	struct waiter_search *search = data;

	return lockstat_scope_has(search->scope, p) &&
	       lockstat_describe_waiter(search->event, &search->regs, p);
}

static int query_waiter(const struct lockstat_listener *listener, union query_args *args)
{
	struct lockstat_stream_waiter *waiter = &args->waiter;
	struct waiter_search search = { &listener->scope, &waiter->event };

	BUILD_BUG_ON(sizeof(waiter->regs) < LOCKSTAT_USER_REGS_BYTES);

	if (!lockstat_caller_is_trusted())
		return -EPERM;
	if (waiter->first_tid > PID_MAX_LIMIT ||
	    !lockstat_tasks_visit(waiter->first_tid, try_waiter, &search))
		return -ESRCH;
	memset(waiter->regs, 0, sizeof(waiter->regs));
	memcpy(waiter->regs, &search.regs, LOCKSTAT_USER_REGS_BYTES);
	return 0;
}

static int query_hints(const struct lockstat_listener *listener, union query_args *args)
{
	if (!lockstat_caller_is_trusted())
		return -EPERM;
	return lockstat_hints_give(listener, &args->hints);
}

/* @last is the last field that the struct had when it was first released. */
#define QUERY(command, name, last)						\
	{ command, sizeof(struct lockstat_stream_##name),			\
	  offsetofend(struct lockstat_stream_##name, last), query_##name }

static const struct query {
	unsigned int cmd;
	size_t size;
	size_t first_size;
	int (*answer)(const struct lockstat_listener *listener, union query_args *args);
} queries[] = {
	QUERY(LOCKSTAT_STREAM_STATS, stats, lost),
	QUERY(LOCKSTAT_STREAM_STACKS, stacks, stream),
	QUERY(LOCKSTAT_STREAM_SYMBOL, symbol, text),
	QUERY(LOCKSTAT_STREAM_WAITER, waiter, event.cue_ns),
	QUERY(LOCKSTAT_STREAM_HINTS, hints, hints),
};

static long answer(const struct query *query, const struct lockstat_listener *listener,
		   void __user *uargs)
{
	/* Too large for the stack. */
	union query_args *args = kmalloc(sizeof(*args), GFP_KERNEL);
	int usize, err;

	if (!args)
		return -ENOMEM;

	usize = lockstat_copy_args(args, query->size, query->first_size, uargs);
	err = usize < 0 ? usize : query->answer(listener, args);
	/* Hints have no answer, and must not fail once they are taken. */
	if (!err && query->cmd != LOCKSTAT_STREAM_HINTS) {
		args->size = min_t(size_t, usize, query->size);
		err = copy_to_user(uargs, args, args->size) ? -EFAULT : 0;
	}
	kfree(args);
	return err;
}

long lockstat_query(const struct lockstat_listener *listener, unsigned int cmd,
		    void __user *uargs)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(queries); i++)
		if (queries[i].cmd == cmd)
			return answer(&queries[i], listener, uargs);
	return -ENOTTY;
}
