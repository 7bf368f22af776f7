// SPDX-License-Identifier: GPL-2.0
#include "tracer/unwind/peek.h"

#include <sys/uio.h>

size_t peek_ranges(uint32_t tid, const struct peek_range *ranges, size_t nr,
		   void *buffer)
{
	struct iovec local = { buffer }, remote[PEEK_MAX_RANGES];
	ssize_t done;

	if (nr > PEEK_MAX_RANGES)
		return 0;
	for (size_t i = 0; i < nr; i++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed here */
		remote[i].iov_base = (void *)(uintptr_t)ranges[i].address;
		remote[i].iov_len = ranges[i].size;
		local.iov_len += ranges[i].size;
	}
	done = process_vm_readv((pid_t)tid, &local, 1, remote, nr, 0);
	return done < 0 ? 0 : done;
}

size_t peek(uint32_t tid, uint64_t address, void *buffer, size_t size)
{
	return peek_ranges(tid, &(struct peek_range){ address, size }, 1,
			   buffer);
}
