// SPDX-License-Identifier: GPL-2.0
#include "trace/capture/peek.h"

#include <sys/uio.h>

size_t peek(uint32_t tid, uint64_t address, void *buffer, size_t size)
{
	const struct iovec local = { buffer, size };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed here */
	const struct iovec remote = { (void *)(uintptr_t)address, size };
	const ssize_t done =
		process_vm_readv((pid_t)tid, &local, 1, &remote, 1, 0);

	return done < 0 ? 0 : done;
}
