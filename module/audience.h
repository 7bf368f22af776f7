/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_AUDIENCE_H
#define _LOCKSTAT_AUDIENCE_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/jump_label.h>

#include "choice.h"
#include "ring.h"
#include "scope.h"

/**
 * struct lockstat_sampler - One CPU's timer, for a stream with LOCKSTAT_STREAM_CPU
 * @timer: Armed while the CPU is online, unless it is nohz_full
 * @listener: The stream's
 */
struct lockstat_sampler {
	struct hrtimer timer;
	struct lockstat_listener *listener;
};

struct lockstat_listener_cpu {
	struct lockstat_chooser chooser;
	struct lockstat_ring ring;
	struct lockstat_sampler sampler;
};

/**
 * struct lockstat_listener - What the probes see of a stream. Fixed once it joins.
 * @scope: Whose waits it wants
 * @min_ns: As in struct lockstat_stream_open
 * @sample_period: Likewise
 * @stack_rate: Likewise
 * @chosen_only: LOCKSTAT_STREAM_CHOSEN_ONLY
 * @samples_cpu: LOCKSTAT_STREAM_CPU
 * @place: Its number among the listeners
 * @joined_at: Draws from before this were for another in that place
 * @cpus: Each CPU's part
 * @filling: Queued when a ring gets half full
 * @sampling: Belongs to sampler.c
 */
struct lockstat_listener {
	struct lockstat_scope scope;
	u64 min_ns;
	u32 sample_period;
	u32 stack_rate;
	bool chosen_only;
	bool samples_cpu;
	unsigned int place;
	u64 joined_at;
	struct lockstat_listener_cpu __percpu *cpus;
	struct irq_work filling;
	struct hlist_node sampling;
};

/**
 * struct lockstat_draws - What was decided about a sleep as it was woken
 * @results: For each listener, what lockstat_draw() gave, or why there was no draw
 * @site: Its ticket's
 * @cue_ns: How long taking the waker's stack held up the wakeup; set if @won is
 * @sifting: An enum lockstat_sifting. If it was held, only @won is set.
 * @won: A bit for each listener that chose it
 */
struct lockstat_draws {
	u32 results[LOCKSTAT_MAX_STREAMS];
	u32 site;
	u32 cue_ns;
	u8 sifting;
	u8 won;
};

/**
 * struct lockstat_audience - Who is to hear of one wait. Valid while interrupts stay off.
 * @members: A bit for each listener that is
 * @chosen_by: Of those, the ones that want its stack
 * @by_place: Set for the members only
 */
struct lockstat_audience {
	u8 members;
	u8 chosen_by;
	struct lockstat_member {
		struct lockstat_listener *listener;
		u32 chance;
		u32 waker_chance;
	} by_place[LOCKSTAT_MAX_STREAMS];
};

DECLARE_STATIC_KEY_FALSE(lockstat_listening);

/* A stream is open, or a trace event is on. */
static __always_inline bool lockstat_anyone_listens(void)
{
	return static_branch_unlikely(&lockstat_listening);
}

/* These sleep. @to_all is for a listener from which no wait may be sifted. */
void lockstat_listening_begin(bool to_all);
void lockstat_listening_end(bool to_all);

bool lockstat_anyone_listens_to_all(void);
/* A stream is open that reports every wait, and so its culprit. */
bool lockstat_anyone_wants_culprits(void);

/* The caller serialises these three. */
bool lockstat_audience_is_full(void);
void lockstat_audience_join(struct lockstat_listener *listener);
void lockstat_audience_leave(struct lockstat_listener *listener);

/* These need interrupts off. */
void lockstat_audience_draw(struct lockstat_draws *draws, struct task_struct *p,
			    const struct lockstat_ticket *asleep);
bool lockstat_audience_find(struct lockstat_audience *audience, struct task_struct *p,
			    u64 whole_ns, const struct lockstat_ticket *last,
			    const struct lockstat_draws *draws);
void lockstat_audience_tell(const struct lockstat_audience *audience,
			    struct lockstat_event *event);

#endif /* _LOCKSTAT_AUDIENCE_H */
