// SPDX-License-Identifier: GPL-2.0
#include "load.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../kselftest/lib/util.h"

static void *image;
static size_t image_size;

uint64_t scaled(uint64_t full)
{
	const char *text = getenv("STRESS_PERCENT");
	const uint64_t percent = text && *text ? strtoull(text, NULL, 10) : 100;

	return full * percent >= 100 ? full * percent / 100 : 1;
}

void load_prepare(void)
{
	struct stat status;
	char *path;
	int fd;

	MUST(!shell("modinfo -n lockstat", &path));
	path[strcspn(path, "\n")] = '\0';
	fd = open(path, O_RDONLY | O_CLOEXEC);
	MUST(fd >= 0 && !fstat(fd, &status));
	image_size = (size_t)status.st_size;
	image = mmap(NULL, image_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE,
		     fd, 0);
	MUST(image != MAP_FAILED);
	close(fd);
	free(path);
}

int load_now(const char *parameters)
{
	return syscall(SYS_init_module, image, image_size, parameters) ? errno :
									 0;
}

int unload_now(void)
{
	return syscall(SYS_delete_module, "lockstat", O_NONBLOCK) ? errno : 0;
}

static void require_no_wild_sample(const struct snapshot *snapshot)
{
	const uint64_t age =
		now_ns() - snapshot_number(snapshot, "time", "loaded_ns");
	/* The first probes run a moment before the load is complete. */
	const unsigned int limit = lockstat_bucket(age + 10 * SEC);

	for (const struct row *row = snapshot->rows; row; row = row->next) {
		for (int metric = 0; metric < LOCKSTAT_NR_METRICS; metric++) {
			const struct hist *hist = row->hists[metric];

			for (unsigned int i = limit + 1;
			     hist && i < LOCKSTAT_NR_BUCKETS; i++) {
				if (hist->buckets[i])
					die("%s has a wild sample of metric %d",
					    row->path, metric);
			}
		}
	}
}

void require_sane(const struct snapshot *before, const struct snapshot *after)
{
	require_no_wild_sample(after);
	if (!before || strcmp(snapshot_text(before, "module", "instance"),
			      snapshot_text(after, "module", "instance")) != 0)
		return;

	for (int metric = 0; metric < LOCKSTAT_NR_METRICS; metric++) {
		const uint64_t from = subtree_count(before, "/", metric);
		const uint64_t to = subtree_count(after, "/", metric);

		if (to < from)
			die("metric %d fell from %" PRIu64 " to %" PRIu64,
			    metric, from, to);
	}
}
