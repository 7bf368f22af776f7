/* SPDX-License-Identifier: GPL-2.0 */
/* What a snapshot's figures leave out, or mean on this host. Each adds sentences. */
#ifndef LOCKSTAT_READER_COMPUTE_CAVEATS_H
#define LOCKSTAT_READER_COMPUTE_CAVEATS_H

#include "common/snapshot/snapshot.h"
#include "common/texts.h"

/* Drops, rows, hints, and metrics that were not measured. */
void list_caveats(struct texts *texts, const struct snapshot *snapshot);
/* The reader lacked the host's cgroupfs. */
void remark_on_mount(struct texts *texts, const struct snapshot *snapshot);
/* sched_ext, core scheduling and steal time. */
void remark_on_platform(struct texts *texts, const struct snapshot *snapshot);
/* Throttling that is booked as queueing. */
void remark_on_quotas(struct texts *texts, const struct snapshot *snapshot);

#endif
