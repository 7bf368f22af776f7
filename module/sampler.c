// SPDX-License-Identifier: GPL-2.0
/*
 * Sampling the threads of a stream's scope as they run.
 *
 * perf's own clock would copy the stack of whatever runs on the host, or else add to
 * every switch of the threads that it follows. A timer of ours can ask the scope
 * first. Each pause is drawn at random, so that no loop can keep in step with it, and
 * begins after the sample, so that a slow CPU still gets on with its work.
 */
#include "sampler.h"

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/tick.h>

#include "compat.h"
#include "cpu.h"
#include "events.h"

static enum cpuhp_state sampler_state;

/* Needs interrupts off. */
static u64 draw_pause(const struct lockstat_listener *listener)
{
	const u32 mean = NSEC_PER_SEC / min_t(u32, listener->stack_rate, LOCKSTAT_MAX_CPU_RATE);

	return mean / 2 + lockstat_random_below(mean);
}

/* In a hard interrupt, so it cannot be within a probe's write to this CPU's ring. */
static enum hrtimer_restart sample_cpu(struct hrtimer *timer)
{
	struct lockstat_listener *listener =
		container_of(timer, struct lockstat_sampler, timer)->listener;

	if (!(current->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING)) &&
	    !lockstat_task_is_idle(current) && lockstat_scope_has(&listener->scope, current))
		lockstat_report_running(listener);
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), draw_pause(listener)));
	return HRTIMER_RESTART;
}

static struct lockstat_sampler *sampler_of(struct hlist_node *node, unsigned int cpu)
{
	return &per_cpu_ptr(hlist_entry(node, struct lockstat_listener, sampling)->cpus, cpu)
			->sampler;
}

/* A CPU that has given up its tick is kept free of interrupts. */
static bool may_interrupt(int cpu, void *node)
{
	return !tick_nohz_full_cpu(cpu);
}

/* On @cpu itself. */
static int start_cpu(unsigned int cpu, struct hlist_node *node)
{
	if (may_interrupt(cpu, node))
		hrtimer_start(&sampler_of(node, cpu)->timer, NSEC_PER_MSEC,
			      HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static void start_this_cpu(void *node)
{
	start_cpu(smp_processor_id(), node);
}

static int stop_cpu(unsigned int cpu, struct hlist_node *node)
{
	hrtimer_cancel(&sampler_of(node, cpu)->timer);
	return 0;
}

/*
 * Hotplug would make the first and last calls in each CPU's own thread, which a
 * real-time task can starve. Without those calls, adding and removing cannot fail.
 */
void lockstat_sampler_start(struct lockstat_listener *listener)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct lockstat_sampler *sampler = sampler_of(&listener->sampling, cpu);

		sampler->listener = listener;
		lockstat_hrtimer_setup(&sampler->timer, sample_cpu, HRTIMER_MODE_REL_PINNED_HARD);
	}
	cpuhp_state_add_instance_nocalls(sampler_state, &listener->sampling);
	cpus_read_lock();
	on_each_cpu_cond(may_interrupt, start_this_cpu, &listener->sampling, true);
	cpus_read_unlock();
}

void lockstat_sampler_stop(struct lockstat_listener *listener)
{
	unsigned int cpu;

	cpuhp_state_remove_instance_nocalls(sampler_state, &listener->sampling);
	for_each_possible_cpu(cpu)
		stop_cpu(cpu, &listener->sampling);
}

int lockstat_sampler_init(void)
{
	const int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "lockstat/sampler:online",
						  start_cpu, stop_cpu);

	sampler_state = state;
	return min(state, 0);
}

/* A stream pins the module, so none is left. */
void lockstat_sampler_exit(void)
{
	cpuhp_remove_multi_state(sampler_state);
}
