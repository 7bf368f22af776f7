// SPDX-License-Identifier: GPL-2.0
/* A --fail-if condition is refused with a remedy, or can be judged. */
#include <math.h>

#include "fuzz.h"
#include "reader/compute/gate.h"

FUZZ_TEXT(text)
{
	static const struct pair no_waits;
	struct gate gate;

	for (int per_operation = 0; per_operation < 2; per_operation++) {
		if (gate_parse(&gate, text, per_operation)) {
			assert(strstr(last_error(), "; "));
			continue;
		}
		assert(gate.metric < LOCKSTAT_NR_METRICS);
		assert(gate.statistic < NR_STATISTICS);
		assert(isfinite(gate.limit));
		if (gate.sense > 0 && gate.limit > 0)
			assert(gate_judge(&gate, &no_waits) == GATE_PASSED);
	}
}
