/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_SHARES_H
#define _LOCKSTAT_SHARES_H

#include <linux/types.h>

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

struct lockstat_row;

/* All need lockstat_rows_lock. */
bool lockstat_shares_full(void);
void lockstat_shares_reckon(void);
bool lockstat_shares_admit(const struct lockstat_row *parent,
			   enum lockstat_row_kind kind);

#endif /* _LOCKSTAT_SHARES_H */
