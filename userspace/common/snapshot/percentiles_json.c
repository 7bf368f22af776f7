// SPDX-License-Identifier: GPL-2.0
#include "common/snapshot/percentiles_json.h"

void json_percentiles(struct json *json,
		      const struct estimate estimates[NR_PERCENTILES],
		      bool has_samples)
{
	for (size_t i = 0; i < NR_PERCENTILES; i++)
		json_u64_or_null(json, percentiles[i].key, has_samples,
				 estimates[i].ns);
	json_array(json, "few_samples");
	for (size_t i = 0; i < NR_PERCENTILES; i++)
		if (estimates[i].few_samples)
			json_string(json, NULL, percentiles[i].key);
	json_end_array(json);
}
