// SPDX-License-Identifier: GPL-2.0
/*
 * The rows of a snapshot, and the cursors that read them.
 *
 * A row outlives its cgroup by retain_seconds, and carries on if the path is
 * created again in that time. Otherwise it retires: its samples are added to
 * its parent's retired totals. So does one that shares.c dismisses.
 *
 * Readers take one row at a time, parents first, and may pause for as long as
 * they like. One that has read the parent but not yet the child would miss the
 * samples that move between them. So the retired child stays behind as a ghost,
 * which only those readers see. Retirement never waits for a reader.
 */
#include "rows.h"

#include <linux/hashtable.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/stringhash.h>

#include "params.h"

unsigned int lockstat_max_cgroups = 4096;
module_param_named(max_cgroups, lockstat_max_cgroups, uint, 0444);
MODULE_PARM_DESC(max_cgroups,
		 "Most cgroups to give a row, 2 to 65536; the rest count in an ancestor's (default 4096)");

unsigned int lockstat_retain_seconds = 300;
module_param_named(retain_seconds, lockstat_retain_seconds, uint, 0444);
MODULE_PARM_DESC(retain_seconds,
		 "How long a removed cgroup stays visible, 0 to 86400 (default 300)");

/* More than any one reader can be owed. */
#define MAX_GHOSTS (lockstat_max_cgroups + 1024)

/* A culprit's path is repeated for each of its victims. */
#define MAX_CULPRIT_TEXT 1024

/**
 * struct lockstat_cursor - One reader's place among the rows
 * @passed: The last serial read
 * @last: The last serial that existed when the snapshot began
 * @open: The cursor belongs to a file
 * @stale: Ghosts that it was owed have been freed
 */
struct lockstat_cursor {
	u64 passed;
	u64 last;
	bool open;
	bool stale;
};

DEFINE_MUTEX(lockstat_rows_lock);
struct lockstat_totals *lockstat_overflow;

static struct rb_root rows_by_serial;
static DEFINE_HASHTABLE(rows_by_name, 12);
static LIST_HEAD(ghosts);
static unsigned int nr_rows, nr_removed, nr_leaving, nr_ghosts;
static atomic_long_t rows_bytes;
static u64 last_serial = LOCKSTAT_NR_UNSEATED - 1;
static struct lockstat_cursor cursors[LOCKSTAT_MAX_READERS];

static struct lockstat_row *row_of(struct rb_node *node)
{
	return rb_entry_safe(node, struct lockstat_row, by_serial);
}

static bool is_ghost(const struct lockstat_row *row)
{
	return row->owed_to;
}

static u64 cursor_bit(const struct lockstat_cursor *cursor)
{
	BUILD_BUG_ON(ARRAY_SIZE(cursors) > BITS_PER_TYPE(u64));
	return BIT_ULL(cursor - cursors);
}

static size_t row_bytes(const struct lockstat_row *row)
{
	return ksize(row) + ksize(row->name.text);
}

static void row_free(struct lockstat_row *row)
{
	atomic_long_sub(row_bytes(row), &rows_bytes);
	lockstat_totals_free(row->own);
	lockstat_totals_free(row->retired);
	kfree(row->name.text);
	kfree(row);
}

/* Takes over @name. */
static struct lockstat_row *publish(struct lockstat_row *parent,
				    struct lockstat_name name, u32 hash)
{
	struct lockstat_row *row = kzalloc(sizeof(*row), GFP_KERNEL);
	struct rb_node *last = rb_last(&rows_by_serial);

	if (!row) {
		kfree(name.text);
		return NULL;
	}

	row->name = name;
	row->serial = ++last_serial;
	row->blamed_as = row->serial;
	row->created_at = ktime_get_ns();
	INIT_LIST_HEAD(&row->children);
	INIT_LIST_HEAD(&row->link);
	if (parent) {
		row->parent = parent;
		row->parent_serial = parent->serial;
		row->share = parent->share;
		if (name.escaped_end > MAX_CULPRIT_TEXT)
			row->blamed_as = parent->blamed_as;
		list_add_tail(&row->link, &parent->children);
		lockstat_row_hold(parent);
	}

	rb_link_node(&row->by_serial, last,
		     last ? &last->rb_right : &rows_by_serial.rb_node);
	rb_insert_color(&row->by_serial, &rows_by_serial);
	hash_add(rows_by_name, &row->by_name, hash);
	WRITE_ONCE(nr_rows, nr_rows + 1);
	atomic_long_add(row_bytes(row), &rows_bytes);
	return row;
}

static void set_state(struct lockstat_row *row, u64 removed_at, bool leaving)
{
	nr_removed += !!removed_at - !!row->removed_at;
	nr_leaving += leaving - row->leaving;
	row->removed_at = removed_at;
	row->leaving = leaving;
}

static struct lockstat_row *find_or_publish(struct lockstat_row *parent,
					    struct cgroup *cgrp)
{
	struct lockstat_name name;
	struct lockstat_row *row;
	u32 hash;

	if (lockstat_name_init(&name, parent ? &parent->name : NULL, cgrp))
		return NULL;

	/* A path that is cut ends in its cgroup's id. */
	hash = name.cut ? cgroup_id(cgrp) :
			  full_name_hash(parent, name.text, strlen(name.text));
	hash_for_each_possible(rows_by_name, row, by_name, hash) {
		if (row->parent == parent && row->name.cut == name.cut &&
		    (name.cut ? row->id == cgroup_id(cgrp) :
				!strcmp(row->name.text, name.text))) {
			kfree(name.text);
			return row;
		}
	}
	return publish(parent, name, hash);
}

/*
 * Returns a reference to the row for @cgrp: the one that an earlier cgroup left
 * at the same path, or a new one. NULL if there is no memory.
 */
struct lockstat_row *lockstat_row_get(struct lockstat_row *parent,
				      struct cgroup *cgrp)
{
	struct lockstat_row *row;

	lockdep_assert_held(&lockstat_rows_lock);

	row = find_or_publish(parent, cgrp);
	if (!row)
		return NULL;

	/* Ids rise, and we may hear of a short-lived cgroup after its heir. */
	if (cgroup_id(cgrp) >= row->id || row->leaving) {
		row->id = cgroup_id(cgrp);
		set_state(row, 0, false);
	}
	lockstat_row_hold(row);
	return row;
}

void lockstat_row_hold(struct lockstat_row *row)
{
	lockdep_assert_held(&lockstat_rows_lock);
	row->nr_users++;
}

/* The caller vouches that none of its samples can still reach the row. */
void lockstat_row_put(struct lockstat_row *row)
{
	lockdep_assert_held(&lockstat_rows_lock);
	row->nr_users--;
}

void lockstat_row_mark_removed(struct lockstat_row *row, u64 id, u64 when)
{
	lockdep_assert_held(&lockstat_rows_lock);

	if (row->id == id)
		set_state(row, when, row->leaving);
}

/* Its children have been dismissed already. */
void lockstat_row_dismiss(struct lockstat_row *row)
{
	lockdep_assert_held(&lockstat_rows_lock);
	set_state(row, row->removed_at, true);
}

static struct lockstat_row *skip_ghosts(struct rb_node *node,
					struct rb_node *(*step)(const struct rb_node *))
{
	cond_resched();
	while (node && is_ghost(row_of(node)))
		node = step(node);
	return row_of(node);
}

struct lockstat_row *lockstat_row_next(struct lockstat_row *row)
{
	return skip_ghosts(row ? rb_next(&row->by_serial) : rb_first(&rows_by_serial),
			   rb_next);
}

struct lockstat_row *lockstat_row_prev(struct lockstat_row *row)
{
	return skip_ghosts(row ? rb_prev(&row->by_serial) : rb_last(&rows_by_serial),
			   rb_prev);
}

static struct lockstat_row *first_from(u64 serial)
{
	struct rb_node *node = rows_by_serial.rb_node, *first = NULL;

	while (node) {
		if (row_of(node)->serial >= serial) {
			first = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return row_of(first);
}

/* Returns NULL if the row has retired. */
const struct lockstat_row *lockstat_row_find(u64 serial)
{
	const struct lockstat_row *row = first_from(serial);

	return row && row->serial == serial && !is_ghost(row) ? row : NULL;
}

unsigned int lockstat_rows_used(void)
{
	return READ_ONCE(nr_rows);
}

unsigned int lockstat_rows_staying(void)
{
	return nr_rows - nr_leaving;
}

size_t lockstat_rows_bytes(void)
{
	return atomic_long_read(&rows_bytes) + lockstat_totals_bytes();
}

static void row_destroy(struct lockstat_row *row)
{
	list_del(&row->link);
	rb_erase(&row->by_serial, &rows_by_serial);
	row_free(row);
}

static void settle_debt(struct lockstat_row *ghost,
			const struct lockstat_cursor *cursor)
{
	ghost->owed_to &= ~cursor_bit(cursor);
	if (!ghost->owed_to) {
		row_destroy(ghost);
		nr_ghosts--;
	}
}

static void abandon_snapshot(struct lockstat_cursor *cursor)
{
	struct lockstat_row *ghost, *next;

	list_for_each_entry_safe(ghost, next, &ghosts, link)
		settle_debt(ghost, cursor);
	cursor->passed = 0;
	cursor->last = 0;
}

/* Paused readers must not hold memory without bound. */
static void limit_ghosts(void)
{
	while (nr_ghosts > MAX_GHOSTS) {
		const struct lockstat_row *oldest =
			list_first_entry(&ghosts, struct lockstat_row, link);
		struct lockstat_cursor *cursor =
			&cursors[__ffs64(oldest->owed_to)];

		abandon_snapshot(cursor);
		cursor->stale = true;
	}
}

static u64 cursors_between(const struct lockstat_row *parent,
			   const struct lockstat_row *row)
{
	const struct lockstat_cursor *cursor;
	u64 mask = 0;

	for (cursor = cursors; cursor < cursors + ARRAY_SIZE(cursors); cursor++)
		if (cursor->passed >= parent->serial &&
		    cursor->passed < row->serial && row->serial <= cursor->last)
			mask |= cursor_bit(cursor);
	return mask;
}

/* A ghost outlives its ancestors, and so needs its whole path. */
static int keep_path(struct lockstat_row *row)
{
	int err;

	atomic_long_sub(row_bytes(row), &rows_bytes);
	err = lockstat_name_make_whole(&row->name);
	atomic_long_add(row_bytes(row), &rows_bytes);
	return err;
}

/* Without the memory for it, this is left for another time. */
static void retire(struct lockstat_row *row)
{
	struct lockstat_row *parent = row->parent;
	const u64 owed_to = cursors_between(parent, row);

	if (!parent->retired && (row->own || row->retired)) {
		parent->retired = lockstat_totals_alloc();
		if (!parent->retired)
			return;
	}
	if (owed_to && keep_path(row))
		return;

	if (row->own)
		lockstat_totals_fold(parent->retired, row->own);
	if (row->retired)
		lockstat_totals_fold(parent->retired, row->retired);

	hash_del(&row->by_name);
	WRITE_ONCE(nr_rows, nr_rows - 1);
	nr_removed -= !!row->removed_at;
	nr_leaving -= row->leaving;
	row->parent = NULL;
	lockstat_row_put(parent);

	row->owed_to = owed_to;
	if (is_ghost(row)) {
		list_move_tail(&row->link, &ghosts);
		nr_ghosts++;
	} else {
		row_destroy(row);
	}
}

static bool is_due(const struct lockstat_row *row, u64 now)
{
	const u64 retain = (u64)lockstat_retain_seconds * NSEC_PER_SEC;

	return row->leaving || (row->removed_at && now >= row->removed_at + retain);
}

/* Retires what is due, children before their parents. */
void lockstat_rows_retire(void)
{
	const u64 now = ktime_get_ns();
	struct lockstat_row *row, *prev;

	lockdep_assert_held(&lockstat_rows_lock);

	for (row = lockstat_row_prev(NULL); row && (nr_removed || nr_leaving); row = prev) {
		prev = lockstat_row_prev(row);
		if (!row->nr_users && is_due(row, now))
			retire(row);
	}
	limit_ghosts();
}

/* Returns NULL if every cursor is in use. */
struct lockstat_cursor *lockstat_cursor_open(void)
{
	struct lockstat_cursor *cursor;

	lockdep_assert_held(&lockstat_rows_lock);

	for (cursor = cursors; cursor < cursors + ARRAY_SIZE(cursors);
	     cursor++) {
		if (!cursor->open) {
			*cursor = (struct lockstat_cursor){ .open = true };
			return cursor;
		}
	}
	return NULL;
}

void lockstat_cursor_close(struct lockstat_cursor *cursor)
{
	lockdep_assert_held(&lockstat_rows_lock);
	abandon_snapshot(cursor);
	cursor->open = false;
}

/* Begins a snapshot. It will not show the rows that are made from now on. */
void lockstat_cursor_rewind(struct lockstat_cursor *cursor)
{
	lockdep_assert_held(&lockstat_rows_lock);
	abandon_snapshot(cursor);
	cursor->last = last_serial;
	cursor->stale = false;
}

/* Returns the next row to read, NULL after the last, or ERR_PTR(-ESTALE). */
struct lockstat_row *lockstat_cursor_peek(const struct lockstat_cursor *cursor)
{
	struct lockstat_row *row;

	lockdep_assert_held(&lockstat_rows_lock);

	if (cursor->stale)
		return ERR_PTR(-ESTALE);

	row = first_from(cursor->passed + 1);
	while (row && is_ghost(row) && !(row->owed_to & cursor_bit(cursor)))
		row = row_of(rb_next(&row->by_serial));
	return row && row->serial <= cursor->last ? row : NULL;
}

/* Call without having dropped the lock since @row was read. May free it. */
void lockstat_cursor_pass(struct lockstat_cursor *cursor,
			  struct lockstat_row *row)
{
	lockdep_assert_held(&lockstat_rows_lock);

	cursor->passed = row->serial;
	if (is_ghost(row))
		settle_debt(row, cursor);
}

int lockstat_rows_init(void)
{
	if (!lockstat_param_in_range("max_cgroups", lockstat_max_cgroups, 2,
				     65536) ||
	    !lockstat_param_in_range("retain_seconds", lockstat_retain_seconds,
				     0, 86400))
		return -EINVAL;

	lockstat_overflow = lockstat_totals_alloc();
	return lockstat_overflow ? 0 : -ENOMEM;
}

void lockstat_rows_exit(void)
{
	struct lockstat_row *row, *next;

	rbtree_postorder_for_each_entry_safe(row, next, &rows_by_serial,
					     by_serial) {
		row_free(row);
		cond_resched();
	}
	lockstat_totals_free(lockstat_overflow);
}
