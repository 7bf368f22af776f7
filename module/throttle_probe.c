// SPDX-License-Identifier: GPL-2.0
/*
 * Hearing of throttling, which no tracepoint reports.
 *
 * To throttle or unthrottle a group on a CPU, the scheduler makes one call of
 * walk_tg_tree_from(group, down, up, rq), with that rq locked. The function is
 * in another file than its callers, so it is not inlined, and a kprobe there
 * fires once for the limit rather than once for each descendant. The visitors
 * tell those two walks from each other, and from walks with other purposes.
 */
#include "throttle_probe.h"

#include <linux/sched/task.h>

#include "throttle.h"

/* The root cfs_rq lies within this distance of the start of its rq. */
#define RQ_REACH 4096UL
/* A kprobe lies after the function's landing pad, if it has one. */
#define LANDING_PAD_REACH 8UL

static unsigned long cfs_rq_base __read_mostly;

/* These two are never armed. Registering them gives their addresses. */
static struct kprobe down_visitor = {
	.symbol_name = "tg_throttle_down",
	.flags = KPROBE_FLAG_DISABLED,
};

static struct kprobe up_visitor = {
	.symbol_name = "tg_unthrottle_up",
	.flags = KPROBE_FLAG_DISABLED,
};

static bool is_visitor(unsigned long func, const struct kprobe *visitor)
{
	return (unsigned long)visitor->addr - func <= LANDING_PAD_REACH;
}

static bool rq_is_of(unsigned long rq, unsigned int cpu)
{
	return cfs_rq_base + per_cpu_offset(cpu) - rq < RQ_REACH;
}

/* The period timer unthrottles other CPUs' run queues too. */
static int cpu_of_rq(unsigned long rq)
{
	unsigned int cpu;

	if (rq_is_of(rq, smp_processor_id()))
		return smp_processor_id();

	for_each_possible_cpu(cpu)
		if (rq_is_of(rq, cpu))
			return cpu;
	return -1;
}

static int on_tg_walk(struct kprobe *kprobe, struct pt_regs *regs)
{
	const bool throttled = is_visitor(regs_get_kernel_argument(regs, 1), &down_visitor);
	int cpu;

	if (!throttled && !is_visitor(regs_get_kernel_argument(regs, 2), &up_visitor))
		return 0;

	cpu = cpu_of_rq(regs_get_kernel_argument(regs, 3));
	if (likely(cpu >= 0))
		lockstat_throttle_change((void *)regs_get_kernel_argument(regs, 0),
					 cpu, throttled);
	else
		lockstat_throttle_give_up("unknown_layout");
	return 0;
}

static struct kprobe walk_probe = {
	.symbol_name = "walk_tg_tree_from",
	.pre_handler = on_tg_walk,
};

/*
 * kprobes/enabled and kernel.ftrace_enabled each disarm every kprobe, and tell
 * nobody. So one more sits on a function of our own, which we can call to find out.
 */
static atomic_t nr_echoes;

static noinline void echo(void)
{
	barrier();
}

static int on_echo(struct kprobe *kprobe, struct pt_regs *regs)
{
	atomic_inc(&nr_echoes);
	return 0;
}

static struct kprobe echo_probe = {
	.addr = (kprobe_opcode_t *)echo,
	.pre_handler = on_echo,
};

static struct kprobe *kprobes[] = { &down_visitor, &up_visitor, &walk_probe, &echo_probe };
static bool kprobes_attached;

/* As lockstat_throttle_lacks(), having checked that the kprobes are armed. For process context. */
const char *lockstat_throttle_lacks_now(void)
{
	const int before = atomic_read(&nr_echoes);
	void (*call)(void) = echo;

	if (lockstat_throttle_lacks())
		return lockstat_throttle_lacks();

	/* The compiler must call that very copy, and assume nothing of it. */
	OPTIMIZER_HIDE_VAR(call);
	call();
	return atomic_read(&nr_echoes) == before ? "kprobes_disarmed" : NULL;
}

void lockstat_throttle_show_probes(struct seq_file *m)
{
	if (kprobes_attached)
		seq_printf(m, "probe name=%s type=kprobe missed=%lu\n",
			   walk_probe.symbol_name, READ_ONCE(walk_probe.nmissed));
}

/*
 * The boot CPU's idle task is in the root group, on the cfs_rq that is part of
 * that CPU's rq. This checks the one, and takes our bearings from the other.
 */
static bool learn_layout(void)
{
	bool css_is_first;

	rcu_read_lock();
	css_is_first = lockstat_task_group(&init_task) ==
		       lockstat_cpu_css(&init_task);
	rcu_read_unlock();

	cfs_rq_base = lockstat_task_cfs_rq(&init_task) -
		      per_cpu_offset(task_cpu(&init_task));
	return css_is_first && lockstat_task_cfs_rq(&init_task);
}

/* Without the kprobes we carry on, and say that throttling is unavailable. */
int lockstat_throttle_init(void)
{
	if (!lockstat_throttle_lacks() && !learn_layout())
		lockstat_throttle_give_up("unknown_layout");
	if (!lockstat_throttle_lacks()) {
		kprobes_attached = !register_kprobes(kprobes, ARRAY_SIZE(kprobes));
		if (!kprobes_attached)
			lockstat_throttle_give_up("kprobe_failed");
	}
	if (lockstat_throttle_lacks())
		pr_info("throttling is not measured: %s\n", lockstat_throttle_lacks());
	return 0;
}

void lockstat_throttle_exit(void)
{
	/* This waits for the handlers. */
	if (kprobes_attached)
		unregister_kprobes(kprobes, ARRAY_SIZE(kprobes));
}
