// SPDX-License-Identifier: GPL-2.0
/*
 * Who gives way when there are more cgroups than max_cgroups.
 *
 * Removed rows and unused ones go first, whichever there are more of, and then
 * live ones. The first two kinds each keep a sixteenth of the table, so that a
 * flood of live cgroups does not take the row of a service that is restarting.
 *
 * Within a kind, we go down from the root, always into the branch that has most
 * rows of that kind, and dismiss the row at the end. So the subtree that causes
 * the excess pays for it, at whatever depth it lies. Children that have one row
 * each count as one branch together: else a thousand of them would each look
 * smaller than a sibling that has two.
 *
 * A newcomer that would only be dismissed again is refused from the start.
 */
#include "shares.h"

#define KEPT_OF_EACH_KIND (lockstat_max_cgroups / 16)

/**
 * struct branches - A row's children, by their rows of one kind
 * @largest: Of those that have several
 * @largest_size: How many it has
 * @nr_single: How many have one
 * @single: The newest of those
 * @removed: The child that was removed first, if it would make room
 * @any: The newest child of all
 */
struct branches {
	struct lockstat_row *largest;
	u32 largest_size;
	u32 nr_single;
	struct lockstat_row *single;
	struct lockstat_row *removed;
	struct lockstat_row *any;
};

static enum lockstat_row_kind kind_of(const struct lockstat_row *row)
{
	if (row->removed_at)
		return LOCKSTAT_ROW_REMOVED;
	return row->used ? LOCKSTAT_ROW_LIVE : LOCKSTAT_ROW_UNUSED;
}

static u32 nr_of_kind(enum lockstat_row_kind kind)
{
	return lockstat_row_next(NULL)->share.size[kind];
}

static void count_rows(void)
{
	struct lockstat_row *row;
	unsigned int kind;

	lockstat_for_each_row(row)
		row->share = (struct lockstat_share){};

	lockstat_for_each_row_reverse(row) {
		row->share.size[kind_of(row)] += !row->leaving;
		for (kind = 0; row->parent && kind < LOCKSTAT_NR_ROW_KINDS; kind++)
			row->parent->share.size[kind] += row->share.size[kind];
	}
}

static struct branches survey(const struct lockstat_row *row,
			      enum lockstat_row_kind kind)
{
	struct branches found = {};
	struct lockstat_row *child;

	list_for_each_entry(child, &row->children, link) {
		const u32 size = child->share.size[kind];

		cond_resched();
		if (child->leaving)
			continue;

		found.any = child;
		if (child->removed_at && (size || kind == LOCKSTAT_ROW_LIVE) &&
		    (!found.removed || child->removed_at < found.removed->removed_at))
			found.removed = child;

		if (size == 1) {
			found.single = child;
			found.nr_single++;
		} else if (size > found.largest_size) {
			found.largest = child;
			found.largest_size = size;
		}
	}
	return found;
}

/* Returns a row that has no children left. */
static struct lockstat_row *find_excess(enum lockstat_row_kind kind)
{
	struct lockstat_row *row = lockstat_row_next(NULL);

	for (;;) {
		const struct branches found = survey(row, kind);

		if (!found.any)
			return row;
		if (found.largest_size > found.nr_single)
			row = found.largest;
		else
			row = found.removed ?: found.single ?: found.any;
	}
}

static enum lockstat_row_kind kind_in_excess(void)
{
	const u32 removed = nr_of_kind(LOCKSTAT_ROW_REMOVED);
	const u32 unused = nr_of_kind(LOCKSTAT_ROW_UNUSED);

	if (max(removed, unused) <= KEPT_OF_EACH_KIND)
		return LOCKSTAT_ROW_LIVE;
	return unused > removed ? LOCKSTAT_ROW_UNUSED : LOCKSTAT_ROW_REMOVED;
}

static void dismiss_excess(void)
{
	while (lockstat_rows_staying() > lockstat_max_cgroups) {
		struct lockstat_row *row = find_excess(kind_in_excess());
		const enum lockstat_row_kind kind = kind_of(row);

		lockstat_row_dismiss(row);
		for (; row; row = row->parent)
			row->share.size[kind]--;
		cond_resched();
	}
}

/*
 * A branch may grow only if it would then still be smaller than the largest.
 * Two branches of much the same size would otherwise take rows from each other
 * for ever.
 */
static void judge_children(struct lockstat_row *row, enum lockstat_row_kind kind)
{
	const struct branches found = survey(row, kind);
	const u32 largest = max(found.largest_size, found.nr_single);
	struct lockstat_row *child;

	/* A service that restarts finds its old row among the removed ones. */
	row->share.may_grow[kind] = row->share.modest[kind] ||
				    found.nr_single + 1 < found.largest_size ||
				    (kind == LOCKSTAT_ROW_LIVE && found.removed);

	list_for_each_entry(child, &row->children, link) {
		child->share.modest[kind] = row->share.modest[kind] ||
					    child->share.size[kind] + 1 < largest;
		cond_resched();
	}
}

bool lockstat_shares_full(void)
{
	return lockstat_rows_staying() >= lockstat_max_cgroups;
}

/* Dismisses the rows that are too many, and decides who may have new ones. */
void lockstat_shares_reckon(void)
{
	struct lockstat_row *row;

	lockdep_assert_held(&lockstat_rows_lock);

	count_rows();
	dismiss_excess();
	lockstat_for_each_row(row) {
		judge_children(row, LOCKSTAT_ROW_UNUSED);
		judge_children(row, LOCKSTAT_ROW_LIVE);
	}
}

/* Whether a new child of @parent deserves a row, as of the last reckoning. */
bool lockstat_shares_admit(const struct lockstat_row *parent,
			   enum lockstat_row_kind kind)
{
	if (!lockstat_shares_full())
		return true;
	if (kind == LOCKSTAT_ROW_UNUSED &&
	    nr_of_kind(kind) >= max(nr_of_kind(LOCKSTAT_ROW_REMOVED), KEPT_OF_EACH_KIND))
		return parent->share.may_grow[kind];
	return kind_in_excess() != LOCKSTAT_ROW_LIVE ||
	       parent->share.may_grow[LOCKSTAT_ROW_LIVE];
}
