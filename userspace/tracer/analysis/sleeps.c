// SPDX-License-Identifier: GPL-2.0
#include "tracer/analysis/sleeps.h"

#include <fnmatch.h>

/*
 * The first kind with a function anywhere in the stack wins. So a cause comes
 * before whatever it may happen inside: a socket's read can take a page fault.
 * Each has several functions, since kernels rename them and compilers inline.
 */
static const struct {
	const char *name, *functions;
} kinds[] = {
	{ "memory reclaim",
	  "@(try_to_free_*pages|try_to_compact_pages|*mem_cgroup_handle_over_high)" },
	{ "page fault",
	  "@(*handle_mm_fault|*exc_page_fault|do_page_fault|do_user_addr_fault)" },
	{ "fsync",
	  "@(*sys_f?(data)sync|do_fsync|vfs_fsync*|*_sync_file|ksys_sync*|*sys_syncfs|*sys_msync)" },
	{ "kernel lock",
	  "@(*mutex_lock*|rwsem_down_*|*rt_mutex_slowlock*|*rwbase_*_lock|*rtlock_slowlock*|percpu_rwsem_wait)" },
	{ "file lock", "@(fcntl_setlk*|*sys_flock|locks_lock_inode_wait)" },
	{ "pipe", "@(?(anon_|fifo_)pipe_@(read|write)|pipe_wait*|fifo_open)" },
	{ "socket",
	  "@(*sock_@(recvmsg|sendmsg|read_iter|write_iter)*|*sys_@(accept|connect|recv|send)*|do_accept|sk_wait_data|unix_stream_*)" },
	{ "poll",
	  "@(ep_poll|do_epoll_*wait*|*sys_epoll_*wait*|do_sys_poll|do_select|core_sys_select)" },
	{ "io_uring", "@(io_cqring_wait*|*sys_io_uring_enter)" },
	{ "timer", "@(*nanosleep*|common_nsleep*|timerfd_read*)" },
	{ "eventfd", "eventfd_@(read|write)" },
	{ "terminal", "?(n_)tty_@(read|write)" },
	{ "child", "@(do_wait|kernel_wait4|*sys_waitid|wait_for_vfork_done)" },
	{ "signal",
	  "@(do_sigtimedwait*|*sigsuspend|*sys_pause|signalfd_@(read|dequeue)*)" },
	{ "stopped",
	  "@(do_signal_stop|ptrace_stop|do_freezer_trap|__refrigerator)" },
	{ "semaphore", "*do_semtimedop" },
	{ "file",
	  "@(filemap_read|*_file_@(read|write)_iter|*iomap_dio_rw|blkdev_@(read|write)_iter|balance_dirty_pages*)" },
};

static const char *kind_of(const struct stack *stack)
{
	for (size_t k = 0; k < ARRAY_SIZE(kinds); k++)
		for (size_t i = 0; i < stack->nr_frames; i++)
			if (!fnmatch(kinds[k].functions, stack->frames[i]->name,
				     FNM_EXTMATCH))
				return kinds[k].name;
	return NULL;
}

const char *wait_sleep_kind(struct map *cache, const struct wait *wait)
{
	/* Longer than the keys of site_of(). */
	const void *const key[2] = { wait->kernel_stack };
	const size_t known = cache->nr;
	const char **kind;

	if (!wait->kernel_stack || wait_is_kernel_lock(wait))
		return NULL;
	kind = MAP_GET(cache, key, const char *);
	if (cache->nr != known)
		*kind = kind_of(wait->kernel_stack);
	return *kind;
}
