// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/heading.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/period.h"
#include "common/snapshot/names.h"
#include "common/table.h"
#include "common/texts.h"
#include "common/units.h"
#include "tracer/analysis/weights.h"

#define SERVE_FELL_BEHIND                                                      \
	"serve fell behind, so give it more CPU or a lower --stack-rate"

static const char *const scope_names[NR_SCOPE_KINDS] = {
	[SCOPE_CGROUP] = "cgroup",
	[SCOPE_PROCESS] = "process",
	[SCOPE_COMMAND] = "command",
};

void print_recording(FILE *out, const struct recording *recording)
{
	const struct recording_head *head = &recording->head;
	const struct recorded_cgroup *top =
		recording_cgroup(recording, head->scope_row);
	const bool is_top = head->scope_kind == SCOPE_CGROUP && top &&
			    streq(top->path, head->scope);

	print_wrapped(out, 0, "%s, %s %s: %s wait%s in %s from %s",
		      shown(head->host), scope_names[head->scope_kind],
		      is_top ? shown_new(short_name(top->path, top->k8s)) :
			       shown(head->scope),
		      format_count(recording->nr_waits).text,
		      recording->nr_waits == 1 ? "" : "s",
		      format_duration(recording_ns(recording)).text,
		      format_moment(head->realtime_ns).text);
}

void print_gaps(FILE *out, const struct recording *recording)
{
	const struct recording_progress *progress = &recording->progress;
	const struct recording_head *head = &recording->head;

	if (is_chosen_only(recording))
		print_wrapped(
			out, 0,
			"Only the waits chosen for a stack were kept, up to about %s a second for each CPU, so totals are estimates; raise --stack-rate for closer ones, or use 'record' for every wait.",
			format_count(head->stack_rate).text);
	if (head->sample_period > 1)
		print_wrapped(
			out, 0,
			"One wait in %" PRIu64
			" was recorded; counts and totals are of that sample.",
			head->sample_period);
	if (head->min_ns)
		print_wrapped(out, 0, "Waits under %s were not recorded.",
			      format_duration(head->min_ns).text);
	if (progress->lost_waits)
		print_wrapped(
			out, 0, "Lost waits: %s, so totals are too low; %s.",
			format_count(progress->lost_waits).text,
			head->flags & RECORDING_CHOSEN_ONLY ?
				SERVE_FELL_BEHIND :
				"record with a larger --buffer or with --sample");
	if (progress->dropped_waits)
		print_wrapped(
			out, 0,
			"Waits that the module dropped on this host meanwhile: %s; 'lockstat --since-load' says why.",
			format_count(progress->dropped_waits).text);
	if (head->flags & RECORDING_NO_THROTTLE)
		print_wrapped(
			out, 0,
			"Throttling was not measured; it counts as waiting for a CPU.");
	if (head->flags & RECORDING_NO_KERNEL_LOCKS)
		print_wrapped(out, 0, "Kernel locks were not measured.");
}

static bool has_nameless_jit(const struct recording *recording)
{
	bool nameless = false;

	/* A map that was found may still miss code that has been discarded. */
	for (size_t i = 0; i < recording->symbols.nr; i++) {
		const struct symbol *symbol = recording->symbols.values[i];

		if (symbol->kind == SYMBOL_JIT && *symbol->name)
			return false;
		nameless |= symbol->kind == SYMBOL_JIT;
	}
	return nameless;
}

void print_stack_gaps(FILE *out, const struct recording *recording)
{
	if (!(recording->head.flags & RECORDING_STACKS))
		print_wrapped(
			out, 0,
			"Recorded with --no-stacks: there are no call sites, and a runtime's locks look like idle threads.");
	else if (!is_chosen_only(recording) && stacks_are_sampled(recording))
		print_wrapped(
			out, 0,
			"Stacks were sampled, up to about %s a second for each CPU, so figures that depend on them are estimates; record with a higher --stack-rate, or with --all-stacks.",
			format_count(recording->head.stack_rate).text);
	if (recording->progress.lost_stacks)
		print_wrapped(
			out, 0,
			"Lost stacks: %s, so some waits have no call site; %s.",
			format_count(recording->progress.lost_stacks).text,
			is_chosen_only(recording) ?
				SERVE_FELL_BEHIND :
				"record with a larger --buffer");
	if (has_nameless_jit(recording))
		print_wrapped(
			out, 0,
			"[jit] frames need /tmp/perf-PID.map before the recording ends. Node.js: --perf-basic-prof. .NET: DOTNET_PerfMapEnabled=1. Python: -X perf. Java needs none, unless this JVM's memory could not be read or understood: then run it with -XX:+PreserveFramePointer, and use 'jcmd PID Compiler.perfmap'.");
}

void json_recording(struct json *json, const char *key,
		    const struct recording *recording)
{
	const struct recording_head *head = &recording->head;

	json_object(json, key);
	json_string(json, "host", head->host);
	json_string(json, "kernel", head->kernel);
	json_string(json, "scope_kind", scope_names[head->scope_kind]);
	json_string(json, "scope", head->scope);
	json_string(json, "start", format_time(head->realtime_ns).text);
	json_u64(json, "start_ns", head->start_ns);
	json_u64(json, "duration_ns", recording_ns(recording));
	json_u64(json, "usable_cpus", head->usable_cpus);
	json_bool(json, "complete", recording->state == RECORDING_WHOLE);
	json_bool(json, "flight", head->flags & RECORDING_FLIGHT);
	json_bool(json, "stacks", head->flags & RECORDING_STACKS);
	json_bool(json, "cpu_samples", head->flags & RECORDING_CPU);
	json_bool(json, "throttle", !(head->flags & RECORDING_NO_THROTTLE));
	json_bool(json, "kernel_locks",
		  !(head->flags & RECORDING_NO_KERNEL_LOCKS));
	json_u64(json, "min_ns", head->min_ns);
	json_u64(json, "sample_period", head->sample_period);
	json_u64_or_null(json, "stack_rate", head->stack_rate,
			 head->stack_rate);
	json_bool(json, "stacks_sampled", stacks_are_sampled(recording));
	json_bool(json, "chosen_only", is_chosen_only(recording));
	json_u64(json, "waits", recording->nr_waits);
	json_u64(json, "lost_waits", recording->progress.lost_waits);
	json_u64(json, "lost_stacks", recording->progress.lost_stacks);
	json_u64(json, "dropped_waits", recording->progress.dropped_waits);
	json_end_object(json);
}
