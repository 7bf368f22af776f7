/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_SHARES_H
#define _LOCKSTAT_SHARES_H

#include "rows.h"

/* All need lockstat_rows_lock. */
bool lockstat_shares_full(void);
void lockstat_shares_reckon(void);
bool lockstat_shares_admit(const struct lockstat_row *parent,
			   enum lockstat_row_kind kind);

#endif /* _LOCKSTAT_SHARES_H */
