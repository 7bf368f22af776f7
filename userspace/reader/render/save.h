/* SPDX-License-Identifier: GPL-2.0 */
/* Writing the snapshot format. */
#ifndef LOCKSTAT_READER_RENDER_SAVE_H
#define LOCKSTAT_READER_RENDER_SAVE_H

#include <stdio.h>

#include "common/snapshot/snapshot.h"

void snapshot_save(FILE *out, const struct snapshot *snapshot);

#endif
