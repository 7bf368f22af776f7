// SPDX-License-Identifier: GPL-2.0
#include "tracer/model/objective.h"

#include "common/units.h"
#include "tracer/analysis/ranks.h"

static const char *const names[] = {
	[OBJECTIVE_P50] = "p50",	   [OBJECTIVE_P95] = "p95",
	[OBJECTIVE_P99] = "p99",	   [OBJECTIVE_QUEUE_P99] = "queue-p99",
	[OBJECTIVE_RUN_TIME] = "run-time", [OBJECTIVE_RATE] = "rate",
	[OBJECTIVE_RETRIES] = "retries",   [OBJECTIVE_MISS] = "miss",
};

bool objective_parse(struct objective *objective, const char *text)
{
	const char *deadline = skip_prefix(text, "miss:");
	const int kind = find_name(names, OBJECTIVE_MISS, text);

	*objective = (struct objective){ kind < 0 ? OBJECTIVE_MISS : kind };
	/* "miss:50" is more likely meant as milliseconds than as seconds. */
	if (deadline)
		return deadline[strspn(deadline, "0123456789. ")] &&
		       parse_duration(deadline, &objective->deadline_ns) &&
		       objective->deadline_ns;
	return kind >= 0;
}

const char *objective_name(struct objective objective)
{
	return names[objective.kind];
}

double objective_value(struct objective objective, struct latencies *latencies)
{
	static const unsigned int percents[] = {
		[OBJECTIVE_P50] = 50,
		[OBJECTIVE_P95] = 95,
		[OBJECTIVE_P99] = 99,
	};
	const size_t nr = latencies->nr;
	size_t nr_late = 0;

	if (objective.kind == OBJECTIVE_RUN_TIME)
		return latencies->run_ns;
	if (objective.kind == OBJECTIVE_RATE)
		return latencies->rate;
	if (objective.kind == OBJECTIVE_RETRIES)
		return latencies->amplification;
	if (objective.kind == OBJECTIVE_QUEUE_P99)
		return (double)percentile_of(latencies->queue_ns, nr, 99);
	if (objective.kind != OBJECTIVE_MISS)
		return (double)percentile_of(latencies->total_ns, nr,
					     percents[objective.kind]);
	for (size_t i = 0; i < nr; i++)
		nr_late += latencies->total_ns[i] > objective.deadline_ns;
	return ratio(nr_late, nr);
}
