/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Adding up blame along a tree. Each culprit gets a number once, so that a sum
 * can pass through a thousand ancestors without a path being copied or compared.
 */
#ifndef LOCKSTAT_READER_COMPUTE_LEDGER_H
#define LOCKSTAT_READER_COMPUTE_LEDGER_H

#include "common/snapshot/snapshot.h"

struct ledger {
	/* Of every named culprit, sorted. A path's number is its first place. */
	char **paths;
	size_t nr;
	/* Room to add up one account; all zero between calls. */
	struct blame *sums;
};

/* What one row or subtree has waited for. A culprit may come more than once. */
struct account {
	struct debt {
		size_t culprit;
		struct blame blame;
	} *debts;
	size_t nr;
};

/* It borrows the paths from @snapshot. */
void ledger_open(struct ledger *ledger, const struct snapshot *snapshot);
void ledger_close(struct ledger *ledger);

/* Add the named culprits of @samples to @account, and all else to @sum. */
void account_add(struct account *account, struct samples *sum,
		 const struct ledger *ledger, const struct samples *samples);
/* Leaves @other empty. */
void account_take(struct account *account, struct account *other);
/*
 * Leave one debt for each culprit. @self, and with @subtree its descendants,
 * move to the BLAME_SELF of @sum.
 */
void account_settle(struct account *account, struct samples *sum,
		    const struct ledger *ledger, const char *self,
		    bool subtree);
/*
 * Give @sum the @limit largest culprits of a settled account, largest first,
 * with borrowed paths. Returns the time of the others.
 */
uint64_t account_list(const struct account *account, struct samples *sum,
		      const struct ledger *ledger, size_t limit);

#endif
