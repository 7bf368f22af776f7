/* SPDX-License-Identifier: GPL-2.0 */
/* A histogram's percentiles in JSON, as both programs write them. */
#ifndef LOCKSTAT_COMMON_SNAPSHOT_PERCENTILES_JSON_H
#define LOCKSTAT_COMMON_SNAPSHOT_PERCENTILES_JSON_H

#include "common/json.h"
#include "common/snapshot/hist.h"

/* A member for each, in the order of percentiles[], and "few_samples". */
void json_percentiles(struct json *json,
		      const struct estimate estimates[NR_PERCENTILES],
		      bool has_samples);

#endif
