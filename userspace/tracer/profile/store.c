// SPDX-License-Identifier: GPL-2.0
#include "tracer/profile/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/units.h"

#define LOCK_NAME "serve.lock"
#define BLOCK_BYTES 4096

/* Deleting one then loses little of the profile, and reading one is quick. */
#define MIN_SEGMENTS 8
#define MAX_SEGMENT_BYTES (UINT64_C(16) << 20)

static int take_lock(struct store *store)
{
	char *path = xasprintf("%s/" LOCK_NAME, store->folder);
	int error;

	store->lock_fd =
		open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	error = store->lock_fd < 0 || flock(store->lock_fd, LOCK_EX | LOCK_NB) ?
			errno :
			0;
	free(path);
	return error;
}

int store_open(struct store *store, const char *folder, uint64_t max_bytes)
{
	int error;

	*store = (struct store){ folder, max_bytes, .lock_fd = -1,
				 .room_bytes = max_bytes };
	if (max_bytes < STORE_MIN_BYTES)
		return fail(
			"a profile does not fit in %s; give --max-size 1M or more",
			format_bytes(max_bytes).text);
	if (boot_id_read(&store->boot))
		return -1;
	error = mkdir(folder, 0700) && errno != EEXIST ? errno :
							 take_lock(store);
	if (!error)
		return 0;
	store_close(store);
	if (error == EWOULDBLOCK)
		return fail(
			"another 'lockstat-trace serve' is writing to %s; stop it, or name another folder with --dir",
			folder);
	return fail(
		"cannot keep a profile in %s: %s; give --dir a folder that this user can write",
		folder, strerror(error));
}

void store_close(struct store *store)
{
	if (store->lock_fd >= 0)
		close(store->lock_fd);
	store->lock_fd = -1;
}

uint64_t store_segment_bytes(const struct store *store)
{
	return min_u64(store->room_bytes / MIN_SEGMENTS, MAX_SEGMENT_BYTES);
}

static uint64_t space_of(const struct segment *segment)
{
	return (segment->bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

static uint64_t free_bytes(const struct store *store)
{
	struct statvfs disk;

	if (statvfs(store->folder, &disk) || !disk.f_blocks)
		return store->max_bytes;
	return (uint64_t)disk.f_bavail * disk.f_frsize;
}

/*
 * On a disk that is too small the profile stops growing. It gives up no more
 * than it last took, or whatever else fills the disk would wipe it out. A
 * segment ends only once it has passed its size, so it needs room for more.
 */
static uint64_t lacking_on_disk(const struct store *store,
				const struct segments *segments, uint64_t free)
{
	if (segments->nr < 2)
		return 0;
	return min_u64(sub_saturating(3 * store_segment_bytes(store), free),
		       segments->files[segments->nr - 1].bytes);
}

static int make_room(struct store *store, const struct segments *segments)
{
	const uint64_t free = free_bytes(store);
	uint64_t used = 0, excess;

	for (size_t i = 0; i < segments->nr; i++)
		used += space_of(&segments->files[i]);
	store->room_bytes = min_u64(store->max_bytes,
				    max_u64(used + free, STORE_MIN_BYTES / 2));
	excess = max_u64(sub_saturating(used + store_segment_bytes(store),
					store->max_bytes),
			 lacking_on_disk(store, segments, free));
	for (size_t i = 0; excess && i < segments->nr; i++) {
		const struct segment *oldest = &segments->files[i];

		if (unlink(oldest->path) && errno != ENOENT)
			return fail("cannot delete %s: %s; delete it by hand",
				    oldest->path, strerror(errno));
		excess = sub_saturating(excess, space_of(oldest));
	}
	return 0;
}

char *store_next(struct store *store)
{
	struct segments segments;
	int err;

	if (segments_list(&segments, store->folder))
		return NULL;
	if (segments.nr)
		store->last_number =
			max_u64(store->last_number,
				segments.files[segments.nr - 1].number);
	err = make_room(store, &segments);
	segments_free(&segments);
	return err ? NULL :
		     segment_path(store->folder, ++store->last_number,
				  &store->boot);
}
