/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_CGROUPS_H
#define _LOCKSTAT_CGROUPS_H

#include "slots.h"

int lockstat_cgroups_init(void);
void lockstat_cgroups_exit(void);
int lockstat_cgroups_settle(void);

/* These need lockstat_rows_lock. */
struct lockstat_slot *lockstat_cgroup_admit(struct cgroup *cgrp,
					    const struct lockstat_slot *parent,
					    bool used);
void lockstat_cgroups_make_room(void);
void lockstat_cgroups_review(void);

#endif /* _LOCKSTAT_CGROUPS_H */
