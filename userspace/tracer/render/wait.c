// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/wait.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/snapshot/names.h"
#include "tracer/analysis/sites.h"
#include "tracer/analysis/sleeps.h"

static const char *path_of(const struct recording *recording, uint64_t row)
{
	const struct recorded_cgroup *cgroup = recording_cgroup(recording, row);

	return cgroup ? cgroup->path : NULL;
}

const char *wait_culprit(const struct recording *recording,
			 const struct wait *wait)
{
	if (wait_is_unfinished(wait))
		return NULL;
	if (wait->flags & LOCKSTAT_EVENT_CULPRIT_IDLE)
		return "idle";
	return path_of(recording, wait->culprit_row);
}

char *cgroup_name(const struct recording *recording, uint64_t row)
{
	const struct recorded_cgroup *cgroup = recording_cgroup(recording, row);

	return cgroup ? short_name(cgroup->path, cgroup->k8s) : NULL;
}

char *frame_text(const struct symbol *frame)
{
	char *label = symbol_exact_label(frame), *text = escape_name(label);

	free(label);
	return text;
}

enum stack_state wait_stack_state(const struct recording *recording,
				  const struct wait *wait)
{
	const struct recording_head *head = &recording->head;

	if (wait->stack)
		return STACK_PRESENT;
	if (!(head->flags & RECORDING_STACKS) ||
	    wait->type == LOCKSTAT_EVENT_KERNEL_SPIN)
		return STACK_NOT_TAKEN;
	if (!wait->chance)
		return STACK_NOT_CHOSEN;
	/* Version 1 took a stack as its wait began, and cannot be told apart. */
	if (!head->stack_rate && !wait_is_unfinished(wait) &&
	    (wait->start_ns <= head->start_ns ||
	     wait->flags & LOCKSTAT_EVENT_NO_START))
		return STACK_NOT_TAKEN;
	return STACK_LOST;
}

static void json_and_free(struct json *json, const char *key, char *text)
{
	json_string(json, key, text);
	free(text);
}

void json_frame(struct json *json, const char *key, const struct symbol *frame)
{
	json_and_free(json, key, frame ? symbol_exact_label(frame) : NULL);
}

static void json_frames(struct json *json, const char *key,
			const struct stack *stack)
{
	if (!stack) {
		json_null(json, key);
		return;
	}
	json_array(json, key);
	for (size_t i = 0; i < stack->nr_frames; i++)
		json_and_free(json, NULL, symbol_label(stack->frames[i]));
	if (stack->cut)
		json_string(json, NULL, "[truncated]");
	json_end_array(json);
}

void json_stack(struct json *json, const char *key, const struct stack *stack)
{
	char *cut_key = xasprintf("%s_cut", key);

	json_frames(json, key, stack);
	json_string(json, cut_key, stack ? stack_cut_name(stack->cut) : NULL);
	free(cut_key);
}

void json_ids(struct json *json, const char *key, const struct map *ids)
{
	json_array(json, key);
	for (size_t i = 0; i < ids->nr; i++)
		json_u64(json, NULL,
			 *(const uint32_t *)map_key(ids->values[i]));
	json_end_array(json);
}

void json_thread(struct json *json, const char *key,
		 const struct thread *thread)
{
	if (!thread->tid) {
		json_null(json, key);
		return;
	}
	json_object(json, key);
	json_string(json, "name", *thread->comm ? thread->comm : NULL);
	json_u64(json, "pid", thread->pid);
	json_u64(json, "tid", thread->tid);
	json_u64_or_null(json, "ns_pid", thread->ns_pid, thread->ns_pid);
	json_u64_or_null(json, "ns_tid", thread->ns_tid, thread->ns_tid);
	json_end_object(json);
}

void json_wait_members(struct json *json, const struct recording *recording,
		       struct map *sites, const struct wait *wait)
{
	static const char *const stack_states[] = {
		[STACK_PRESENT] = "present",
		[STACK_NOT_CHOSEN] = "not_chosen",
		[STACK_LOST] = "lost",
		[STACK_NOT_TAKEN] = "not_taken",
	};
	const bool preempted = wait->type == LOCKSTAT_EVENT_PREEMPT;
	const bool finished = !wait_is_unfinished(wait);
	const bool queued = wait_queued_is_known(wait);
	const bool throttle = finished &&
			      !(recording->head.flags & RECORDING_NO_THROTTLE);

	json_u64_or_null(json, "asleep_ns", !wait_is_kernel_lock(wait),
			 wait_asleep_ns(wait));
	json_u64_or_null(json, "wakeup_ns", queued || preempted,
			 preempted ? 0 : wait_queued_ns(wait));
	json_u64_or_null(json, "preempt_ns", queued || !preempted,
			 preempted ? wait_queued_ns(wait) : 0);
	json_u64_or_null(json, "throttled_ns", throttle, wait->throttled_ns);
	json_u64_or_null(json, "convoy_throttled_ns", throttle,
			 wait->convoy_throttled_ns);
	json_u64_or_null(json, "convoy_preempted_ns", finished,
			 wait->convoy_preempted_ns);
	json_u64(json, "cpu", wait->cpu);
	json_string(json, "cgroup", path_of(recording, wait->cgroup_row));
	json_string(json, "culprit", wait_culprit(recording, wait));
	json_u64_or_null(json, "culprit_ns", finished, wait->culprit_ns);
	json_and_free(json, "lock", place_label(wait->place));
	json_frame(json, "site", wait_site(sites, wait)->frame);
	json_string(json, "sleep_kind", wait_sleep_kind(sites, wait));
	json_string(json, "stack_state",
		    stack_states[wait_stack_state(recording, wait)]);
	json_bool(json, "unfinished", !finished);
}
