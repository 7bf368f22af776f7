// SPDX-License-Identifier: GPL-2.0
/*
 * For guests with one CPU: the innermost step of a suspend, in which timekeeping
 * stops. A whole suspend, even under pm_test, resets the 9p devices, and their
 * driver cannot restore them.
 *
 * Writing a thread's id to debugfs's "timestop" stops timekeeping for 20 ms
 * while the CPU's counter runs on, and wakes that thread halfway through.
 */
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/pid.h>
#include <linux/sched/task.h>
#include <linux/syscore_ops.h>

#define STOP_MS 20

static struct dentry *file;

#ifdef CONFIG_PM_SLEEP
/* The same steps as suspend_enter(). */
static int stop_time(struct task_struct *sleeper)
{
	int err;

	local_irq_disable();
	system_state = SYSTEM_SUSPEND;
	err = syscore_suspend();
	if (!err) {
		mdelay(STOP_MS / 2);
		wake_up_process(sleeper);
		mdelay(STOP_MS / 2);
		syscore_resume();
	}
	system_state = SYSTEM_RUNNING;
	local_irq_enable();
	return err;
}
#else
static int stop_time(struct task_struct *sleeper)
{
	return -EOPNOTSUPP;
}
#endif

static int timestop_set(void *unused, u64 tid)
{
	struct task_struct *sleeper;
	int err;

	if (num_online_cpus() > 1)
		return -EBUSY;

	rcu_read_lock();
	sleeper = get_pid_task(find_vpid(tid), PIDTYPE_PID);
	rcu_read_unlock();
	if (!sleeper)
		return -ESRCH;

	err = stop_time(sleeper);
	put_task_struct(sleeper);
	return err;
}
DEFINE_DEBUGFS_ATTRIBUTE(timestop_fops, NULL, timestop_set, "%llu\n");

static int __init timestop_init(void)
{
	file = debugfs_create_file_unsafe(KBUILD_MODNAME, 0200, NULL, NULL,
					  &timestop_fops);
	return PTR_ERR_OR_ZERO(file);
}
module_init(timestop_init);

static void __exit timestop_exit(void)
{
	debugfs_remove(file);
}
module_exit(timestop_exit);

MODULE_DESCRIPTION("Stop timekeeping as a suspend does");
MODULE_LICENSE("GPL");
