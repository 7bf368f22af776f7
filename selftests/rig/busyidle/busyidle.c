// SPDX-License-Identifier: GPL-2.0
/*
 * For icount guests with several CPUs. Those share one stream of instructions, so
 * each is the slower the more of the others are busy. With this driver an idle CPU
 * uses up its turns too, and all keep one speed. idle=poll would not do: QEMU ends a
 * turn at the first pause instruction.
 */
#include <linux/cpuidle.h>
#include <linux/module.h>
#include <linux/sched.h>

#define MAX_ROUNDS 10000

static int spin(struct cpuidle_device *device, struct cpuidle_driver *driver, int index)
{
	unsigned int i;

	local_irq_enable();
	for (i = 0; i < MAX_ROUNDS && !need_resched(); i++)
		asm volatile(".rept 200; nop; .endr");
	local_irq_disable();
	return index;
}

static struct cpuidle_driver busy_driver = {
	.name = "busyidle",
	.owner = THIS_MODULE,
	.states = { { .name = "spin", .flags = CPUIDLE_FLAG_RCU_IDLE, .enter = spin } },
	.state_count = 1,
};

/* There is no exit: the guest ends with the measurement. */
static int __init busyidle_init(void)
{
	return cpuidle_register(&busy_driver, NULL);
}
module_init(busyidle_init);

MODULE_DESCRIPTION("Idle CPUs that take as long as busy ones, for lockstat's tests");
MODULE_LICENSE("GPL");
