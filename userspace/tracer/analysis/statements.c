// SPDX-License-Identifier: GPL-2.0
#include "tracer/analysis/statements.h"

#include "tracer/analysis/finder.h"
#include "tracer/analysis/weights.h"

/* More lost stacks than one in this many can shift a figure. */
#define TOLERABLE_LOSS 20

struct statement_key {
	uint64_t row, cause;
	/* Each of these may be NULL. */
	const char *name;
	const struct symbol *site;
	char process[COMM_SIZE];
};

struct builder {
	struct testimony *testimony;
	struct lock_finder *finder;
	/* Of indexes among the statements, by key; and a set of rows. */
	struct map indexes, go_rows;
};

/* Returns false for a wait that is no sleep, or an idle thread's. */
static bool describe(struct lock_finder *finder, const struct wait *wait,
		     const struct lock *lock, struct statement_key *key)
{
	const struct reading *site = words_wait_site(&finder->words, wait);

	*key = (struct statement_key){
		.row = wait->cgroup_row,
		.cause = SLEEP_OTHER,
		.name = lock ? lock->name : site->name,
		.site = lock_finder_unify(finder, site->frame),
	};
	memcpy(key->process, wait->thread.process, COMM_SIZE);
	if (lock)
		key->cause = lock->kind == LOCK_KERNEL ? SLEEP_KERNEL_LOCK :
							 SLEEP_LOCK;
	else if (site->meaning == MEANING_RESOURCE)
		key->cause = SLEEP_RESOURCE;
	else if (site->meaning == MEANING_PAUSE)
		key->cause = SLEEP_PAUSE;
	return lock || (wait->stack && wait_may_have_meaning(wait) &&
			site->meaning != MEANING_IDLE);
}

static struct statement *statement_of(struct builder *builder,
				      const struct statement_key *key)
{
	struct testimony *testimony = builder->testimony;
	size_t *index = MAP_GET(&builder->indexes, *key, size_t);
	char *site;

	if (builder->indexes.nr == testimony->nr)
		return &testimony->statements[*index];
	*index = testimony->nr;
	site = key->site ? symbol_exact_label(key->site) : xstrdup("");
	*APPEND(testimony->statements, testimony->nr) = (struct statement){
		.row = key->row,
		.cause = key->cause,
		.name = xstrdup(key->name	  ?:
					key->site ? site :
						    "[no call site]"),
		.site = site,
		.process = xstrdup(key->process),
	};
	return &testimony->statements[*index];
}

static void add_wait(struct builder *builder, const struct recording *recording,
		     const struct wait *whole)
{
	struct testimony *testimony = builder->testimony;
	const struct lock *lock = lock_finder_find(builder->finder, whole);
	const struct waiter *waiter;
	struct statement *statement;
	struct statement_key key;
	struct wait wait = *whole;

	if (wait.thread.flags & THREAD_GO &&
	    !MAP_FIND(&builder->go_rows, wait.cgroup_row)) {
		MAP_GET(&builder->go_rows, wait.cgroup_row, char);
		*APPEND(testimony->go_rows, testimony->nr_go_rows) =
			wait.cgroup_row;
	}
	if (!describe(builder->finder, whole, lock, &key))
		return;

	recording_clip(recording, &wait);
	statement = statement_of(builder, &key);
	statement->ns =
		add_saturating(statement->ns, weigh_ns(wait_asleep_ns(&wait),
						       stack_weight(&wait)));
	if (!lock) {
		statement->ended += !wait_is_unfinished(whole) &&
				    !wait_timed_out(whole);
		return;
	}
	waiter = waiters_add(&builder->finder->report->waiters, whole, lock,
			     recording->head.start_ns);
	if (waiter && waiter_is_asleep(waiter))
		statement->oldest_ns =
			max_u64(statement->oldest_ns, wait_ns(&waiter->wait));
	else if (!wait_timed_out(whole))
		statement->ended++;
}

void testimony_build(struct testimony *testimony, struct recording *recording)
{
	const struct recording_progress *progress = &recording->progress;
	struct lock_report report;
	struct builder builder = { testimony,
				   lock_finder_new(&report, recording) };
	struct wait wait;

	*testimony = (struct testimony){
		.duration_ns = recording_ns(recording),
		.has_gaps = progress->lost_waits + progress->lost_stacks >
			    recording->nr_waits / TOLERABLE_LOSS,
	};
	recording_rewind(recording);
	while (recording_next(recording, &wait))
		add_wait(&builder, recording, &wait);
	/* A semaphore that nobody releases is as likely a wait for work. */
	for (size_t i = 0; i < testimony->nr; i++)
		if (testimony->statements[i].cause == SLEEP_RESOURCE &&
		    !testimony->statements[i].ended)
			testimony->statements[i].cause = SLEEP_OTHER;
	map_free(&builder.indexes, NULL);
	map_free(&builder.go_rows, NULL);
	lock_finder_free(builder.finder);
	lock_report_free(&report);
}
