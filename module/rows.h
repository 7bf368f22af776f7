/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_ROWS_H
#define _LOCKSTAT_ROWS_H

#include <linux/cgroup.h>
#include <linux/mutex.h>
#include <linux/rbtree.h>

#include "paths.h"
#include "totals.h"

enum lockstat_row_kind {
	LOCKSTAT_ROW_REMOVED,
	LOCKSTAT_ROW_UNUSED, /* no thread has been in its subtree */
	LOCKSTAT_ROW_LIVE,
	LOCKSTAT_NR_ROW_KINDS,
};

/**
 * struct lockstat_share - A row's standing, while the table is full
 * @size: The rows of each kind in its subtree, itself included
 * @modest: It lies in a branch that is clearly smaller than another
 * @may_grow: A new child of that kind would take its place from elsewhere
 */
struct lockstat_share {
	u32 size[LOCKSTAT_NR_ROW_KINDS];
	bool modest[LOCKSTAT_NR_ROW_KINDS];
	bool may_grow[LOCKSTAT_NR_ROW_KINDS];
};

/**
 * struct lockstat_row - What a snapshot shows for one cgroup path
 * @serial: Rises with each row, so a parent's is below its children's
 * @parent_serial: Outlasts @parent
 * @blamed_as: @serial, or an ancestor's if the path is too long to repeat
 * @name: The last part of its path
 * @id: The latest cgroup at that path
 * @created_at: When the row was made
 * @removed_at: When cgroup @id was found to be removed, or 0
 * @own: The samples of every cgroup that has been at that path, or NULL
 * @retired: Those of former descendants, or NULL
 * @parent: NULL for the root, and once the row has retired
 * @nr_users: Child rows and slots; the row cannot retire while it has any
 * @nr_folded: The live descendants without a row that book here
 * @used: It or a descendant has had a thread
 * @leaving: It has to make room, and retires as soon as it can
 * @share: Belongs to shares.c
 * @owed_to: The cursors that have yet to read this row although it has retired
 * @by_serial: In the tree that cursors walk
 * @by_name: In the table that finds a re-created cgroup's row
 * @children: Their @link, oldest first
 * @link: Among its parent's children, or on the list of ghosts
 */
struct lockstat_row {
	u64 serial;
	u64 parent_serial;
	u64 blamed_as;
	struct lockstat_name name;
	u64 id;
	u64 created_at;
	u64 removed_at;
	struct lockstat_totals *own;
	struct lockstat_totals *retired;
	struct lockstat_row *parent;
	unsigned int nr_users;
	unsigned int nr_folded;
	bool used;
	bool leaving;
	struct lockstat_share share;
	u64 owed_to;
	struct rb_node by_serial;
	struct hlist_node by_name;
	struct list_head children;
	struct list_head link;
};

struct lockstat_cursor;

extern unsigned int lockstat_max_cgroups;
extern unsigned int lockstat_retain_seconds;
extern struct lockstat_totals *lockstat_overflow;

/* Guards every published row and every cursor. Probes never take it. */
extern struct mutex lockstat_rows_lock;

int lockstat_rows_init(void);
void lockstat_rows_exit(void);
unsigned int lockstat_rows_used(void);
size_t lockstat_rows_bytes(void);

/* The rest need lockstat_rows_lock. */
struct lockstat_row *lockstat_row_get(struct lockstat_row *parent,
				      struct cgroup *cgrp);
void lockstat_row_hold(struct lockstat_row *row);
void lockstat_row_put(struct lockstat_row *row);
void lockstat_row_mark_removed(struct lockstat_row *row, u64 id, u64 when);
void lockstat_row_dismiss(struct lockstat_row *row);
const struct lockstat_row *lockstat_row_find(u64 serial);
unsigned int lockstat_rows_staying(void);
void lockstat_rows_retire(void);

/* By serial, without the ghosts. NULL gives an end. These let others run. */
struct lockstat_row *lockstat_row_next(struct lockstat_row *row);
struct lockstat_row *lockstat_row_prev(struct lockstat_row *row);

#define lockstat_for_each_row(row)                                             \
	for (row = lockstat_row_next(NULL); row; row = lockstat_row_next(row))
#define lockstat_for_each_row_reverse(row)                                     \
	for (row = lockstat_row_prev(NULL); row; row = lockstat_row_prev(row))

struct lockstat_cursor *lockstat_cursor_open(void);
void lockstat_cursor_close(struct lockstat_cursor *cursor);
void lockstat_cursor_rewind(struct lockstat_cursor *cursor);
struct lockstat_row *lockstat_cursor_peek(const struct lockstat_cursor *cursor);
void lockstat_cursor_pass(struct lockstat_cursor *cursor,
			  struct lockstat_row *row);

#endif /* _LOCKSTAT_ROWS_H */
