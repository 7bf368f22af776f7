/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a single wait, as text and as JSON. */
#ifndef LOCKSTAT_TRACER_RENDER_WAIT_H
#define LOCKSTAT_TRACER_RENDER_WAIT_H

#include "common/json.h"
#include "tracer/recording/reader.h"

/* A path or "idle"; NULL if unknown. */
const char *wait_culprit(const struct recording *recording,
			 const struct wait *wait);
/* Its short name, or NULL if unknown. The caller frees it. */
char *cgroup_name(const struct recording *recording, uint64_t row);
/* Its exact label, escaped. The caller frees it. */
char *frame_text(const struct symbol *frame);

enum stack_state {
	STACK_PRESENT,
	STACK_NOT_CHOSEN,
	/* It was asked for. A kernel thread, which has none, looks the same. */
	STACK_LOST,
	/* The recording takes none for such a wait. */
	STACK_NOT_TAKEN,
};

enum stack_state wait_stack_state(const struct recording *recording,
				  const struct wait *wait);

/* Until a wait ends, its time runnable is not split into throttled and queued. */
static inline bool wait_queued_is_known(const struct wait *wait)
{
	return !wait_is_unfinished(wait) || wait->runnable_ns == wait->end_ns;
}

/* Each of these writes null for none. */
void json_frame(struct json *json, const char *key, const struct symbol *frame);
/* An array of names, innermost first; and KEY_cut, which says why it is cut. */
void json_stack(struct json *json, const char *key, const struct stack *stack);
void json_thread(struct json *json, const char *key,
		 const struct thread *thread);
/* An array of the keys of a set of uint32_t. */
void json_ids(struct json *json, const char *key, const struct map *ids);
/* The members that say where a wait's time went, and to whom. */
void json_wait_members(struct json *json, const struct recording *recording,
		       struct map *sites, const struct wait *wait);

#endif
