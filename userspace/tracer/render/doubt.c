// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/doubt.h"

#include "common/table.h"
#include "common/units.h"
#include "tracer/spans/critical.h"

#define DOUBT                                                                  \
	"%s of what counts as other sleep may be waits for locks, since those sleeps have no stack and others in the program were for locks; record with --all-stacks"

static void add_piece(const struct piece *piece, void *context)
{
	uint64_t *ns = context;

	if (piece->part == PART_SLEEP && piece->absence &&
	    piece->absence->may_be_lock)
		*ns = add_saturating(*ns, piece_ns(piece));
}

static bool any_worker_in_doubt(const struct span_log *log)
{
	for (size_t i = 0; i < log->workers.nr; i++) {
		const struct worker *worker = log->workers.values[i];

		if (worker->history->may_hide_locks)
			return true;
	}
	return false;
}

static uint64_t doubtful_ns(const struct span_log *log,
			    const struct request *request)
{
	uint64_t ns = 0;

	if (request)
		walk_request(request, add_piece, &ns);
	else if (any_worker_in_doubt(log))
		for (size_t i = 0; i < log->requests.nr; i++)
			walk_request(log->requests.values[i], add_piece, &ns);
	return ns;
}

void print_lock_doubt(FILE *out, const struct span_log *log,
		      const struct request *request)
{
	const uint64_t ns = doubtful_ns(log, request);

	if (ns)
		print_wrapped(out, 0, "Warning: " DOUBT ".",
			      format_duration(ns).text);
}

void json_lock_doubt(struct json *json, const struct span_log *log,
		     const struct request *request)
{
	const uint64_t ns = doubtful_ns(log, request);

	json_u64(json, "doubtful_sleep_ns", ns);
	if (ns)
		warning(DOUBT, format_duration(ns).text);
}
