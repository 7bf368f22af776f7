/* SPDX-License-Identifier: GPL-2.0 */
/* The facts about this host that the doctor judges. */
#ifndef LOCKSTAT_READER_READ_HOST_H
#define LOCKSTAT_READER_READ_HOST_H

#include "reader/compute/doctor.h"

/* Fills the zeroed @snapshot if it can. The caller frees it after @host's use. */
void host_read(struct host *host, struct snapshot *snapshot);

#endif
