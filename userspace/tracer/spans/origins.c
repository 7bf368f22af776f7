// SPDX-License-Identifier: GPL-2.0
/*
 * A collector's file has the spans of many hosts, and thread 7 is in every
 * container. What a process says of itself comes first. Where that does not
 * settle it, its times do: whoever read the clock was on a CPU then.
 */
#include "tracer/spans/origins.h"

#include <stdlib.h>
#include <strings.h>

#include "common/snapshot/snapshot.h"
#include "tracer/progress.h"
#include "tracer/spans/clocks.h"

#define MAX_PROBES 100
/* With no thread's id to go by, so many probes may miss. With ids, half may. */
#define MISS_ONE_IN 10
/* Docker names a container's host after so many digits of its id. */
#define SHORT_ID_DIGITS 12

enum claim {
	CLAIM_NONE,
	CLAIM_HERE,
	CLAIM_ELSEWHERE,
};

struct inquiry {
	struct origin *origin;
	/* Spread evenly over its spans that are within the recording. */
	const struct draft *probes[MAX_PROBES];
	size_t nr_probes, nr_spans, nr_seen;
	const struct draft *first;
	enum claim claim;
	bool has_tids;
	/* A process that its spans fit. */
	uint32_t pid;
};

struct locator {
	struct drafts *drafts;
	const struct traced_threads *traced;
	const struct span_choice *choice;
	/* Of struct inquiry, by origin. */
	struct map inquiries;
	/* Some origin names the recorded host or a recorded container. */
	bool names_match;
};

static void gather_probes(struct locator *locator)
{
	const struct drafts *drafts = locator->drafts;

	for (size_t pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < drafts->nr; i++) {
			const struct draft *draft = &drafts->all[i];
			struct inquiry *inquiry =
				map_get(&locator->inquiries, &draft->origin,
					sizeof(void *), sizeof(*inquiry));

			inquiry->origin = draft->origin;
			inquiry->first = inquiry->first ?: draft;
			if (draft->is_stray)
				continue;
			inquiry->has_tids |= draft->tid != 0;
			if (!pass)
				inquiry->nr_spans++;
			else if (inquiry->nr_seen++ * MAX_PROBES >=
				 inquiry->nr_probes * inquiry->nr_spans)
				inquiry->probes[inquiry->nr_probes++] = draft;
		}
	}
}

/* One of the two may have its domain. */
static bool is_host(const struct recording *recording, const char *name)
{
	const char *own = recording->head.host;
	const size_t len = min_u64(strlen(own), strlen(name ?: ""));

	return len && !strncasecmp(own, name, len) && strchr(".", own[len]) &&
	       strchr(".", name[len]);
}

static bool is_container_id(const char *text)
{
	return text && strlen(text) >= SHORT_ID_DIGITS &&
	       !text[strspn(text, HEX_DIGITS)];
}

static bool is_named_by(const struct recorded_cgroup *cgroup,
			const struct identity *identity)
{
	const char *pod = identity->pod ?: identity->host;
	const char *container = identity->container ?: identity->host;

	return cgroup && ((is_container_id(container) &&
			   strstr(cgroup->path, container)) ||
			  (pod && streq(cgroup->k8s[K8S_POD], pod)));
}

static bool has_pod_names(const struct recording *recording)
{
	for (size_t i = 0; i < recording->cgroups.nr; i++) {
		const struct recorded_cgroup *cgroup =
			recording->cgroups.values[i];

		if (*cgroup->k8s[K8S_POD])
			return true;
	}
	return false;
}

static bool is_chosen(const struct span_choice *choice, uint32_t pid)
{
	for (size_t i = 0; i < choice->nr_pids; i++)
		if (choice->pids[i] == pid)
			return true;
	return !choice->nr_pids;
}

static void list_threads(const struct locator *locator, struct origin *origin,
			 bool in_container)
{
	const struct identity *identity = &origin->identity;
	const struct map *all = &locator->traced->threads;

	for (size_t i = 0; i < all->nr; i++) {
		const struct thread_history *thread = all->values[i];

		if (!thread->nr ||
		    !is_chosen(locator->choice, thread->thread.pid) ||
		    (in_container && !is_named_by(thread->cgroup, identity)) ||
		    (identity->pid && identity->pid != thread->thread.pid &&
		     identity->pid != thread->thread.ns_pid))
			continue;
		origin->threads = grow(origin->threads, origin->nr_threads,
				       sizeof(void *));
		origin->threads[origin->nr_threads++] = thread;
	}
}

/* An origin has its container's threads by now, if it names one. */
static enum claim hear_claim(const struct locator *locator,
			     struct origin *origin)
{
	const struct recording *recording = locator->traced->recording;
	const struct identity *identity = &origin->identity;
	const char *wanted = locator->choice->service;

	if (wanted && !streq(wanted, identity->service ?: ""))
		return CLAIM_ELSEWHERE;
	if (origin->nr_threads)
		return CLAIM_HERE;
	if ((identity->pod && has_pod_names(recording)) ||
	    ((identity->host || identity->container) && locator->names_match &&
	     !is_host(recording, identity->host)))
		return CLAIM_ELSEWHERE;
	list_threads(locator, origin, false);
	if (!origin->nr_threads)
		return CLAIM_ELSEWHERE;
	/* Every container that shares the host's name has a process 1. */
	return identity->pid > 1 && is_host(recording, identity->host) ?
		       CLAIM_HERE :
		       CLAIM_NONE;
}

/* The process @pid, or any, if it could have read the probe's times. Otherwise 0. */
static uint32_t find_reader(const struct origin *origin,
			    const struct draft *probe, uint32_t pid)
{
	for (size_t i = 0; i < origin->nr_threads; i++) {
		const struct thread_history *thread = origin->threads[i];

		if ((pid && pid != thread->thread.pid) ||
		    (probe->tid && probe->tid != thread->thread.tid &&
		     probe->tid != thread->thread.ns_tid))
			continue;
		if (probe->tid ?
			    !was_off_cpu(thread, probe->ns[STAMP_START],
					 origin->slack_ns) :
			    was_seen_running(thread, probe->ns[STAMP_START],
					     origin->slack_ns))
			return thread->thread.pid;
	}
	return 0;
}

/* Returns a process that the probes fit, or 0. */
static uint32_t try_probes(const struct inquiry *inquiry, uint32_t pid)
{
	const size_t allowed =
		inquiry->nr_probes / (inquiry->has_tids ? 2 : MISS_ONE_IN);
	uint32_t found = 0;

	for (size_t i = 0, missed = 0; i < inquiry->nr_probes; i++) {
		const uint32_t reader =
			find_reader(inquiry->origin, inquiry->probes[i], pid);

		if (reader)
			found = reader;
		else if (++missed > allowed)
			return 0;
	}
	return found;
}

static void keep_process(struct origin *origin, uint32_t pid)
{
	size_t nr = 0;

	for (size_t i = 0; i < origin->nr_threads; i++)
		if (origin->threads[i]->thread.pid == pid)
			origin->threads[nr++] = origin->threads[i];
	origin->nr_threads = nr;
}

static bool is_one_cgroup(const struct origin *origin)
{
	for (size_t i = 1; i < origin->nr_threads; i++)
		if (origin->threads[i]->cgroup != origin->threads[0]->cgroup)
			return false;
	return true;
}

/* With no ids, its threads are those of one process, or else of one container. */
static int narrow_down(const struct locator *locator, struct inquiry *inquiry)
{
	struct origin *origin = inquiry->origin;
	struct map tried = { 0 };
	uint32_t fitting = 0;
	size_t nr = 0;

	for (size_t i = 0; i < origin->nr_threads; i++) {
		const uint32_t pid = origin->threads[i]->thread.pid;

		if (MAP_FIND(&tried, pid))
			continue;
		MAP_GET(&tried, pid, char);
		if (try_probes(inquiry, pid)) {
			fitting = pid;
			nr++;
		}
	}
	map_free(&tried, NULL);
	if (nr == 1) {
		inquiry->pid = fitting;
		keep_process(origin, fitting);
	}
	if (nr == 1 || inquiry->claim == CLAIM_HERE ||
	    locator->choice->nr_pids || is_one_cgroup(origin))
		return 0;
	return span_log_fail(
		locator->drafts->log, inquiry->first->place,
		"the spans of %s name no thread, and fit processes in several cgroups; choose with --span-pid, or set the attribute thread.os_id",
		origin_name(origin));
}

static bool rests_on_times(const struct inquiry *inquiry)
{
	return inquiry->claim == CLAIM_NONE && !inquiry->has_tids;
}

/* A process that is always running fits the times of any service. */
static int settle_rivals(const struct locator *locator, struct inquiry *inquiry)
{
	const struct inquiry *rival = NULL;

	for (size_t i = 0; i < locator->inquiries.nr; i++) {
		const struct inquiry *other = locator->inquiries.values[i];

		if (other == inquiry || !other->origin->is_local ||
		    other->pid != inquiry->pid)
			continue;
		if (!rests_on_times(other)) {
			inquiry->origin->is_local = false;
			return 0;
		}
		rival = other;
	}
	if (!rival)
		return 0;
	return span_log_fail(
		locator->drafts->log, inquiry->first->place,
		"these spans of %s and those of %s, from %s, both fit process %" PRIu32
		"; choose with --service, or set the attribute thread.os_id",
		origin_name(inquiry->origin), origin_name(rival->origin),
		format_place(rival->first->place).text, inquiry->pid);
}

static int explain_none(const struct locator *locator)
{
	const struct drafts *drafts = locator->drafts;
	const struct recording *recording = locator->traced->recording;
	const char *wanted = locator->choice->service;
	const struct inquiry *best = NULL;

	for (size_t i = 0; i < locator->inquiries.nr; i++) {
		const struct inquiry *inquiry = locator->inquiries.values[i];

		if ((!wanted ||
		     streq(wanted, inquiry->origin->identity.service ?: "")) &&
		    (!best || inquiry->nr_spans > best->nr_spans))
			best = inquiry;
	}
	if (!best)
		return fail(
			"%s has no span of the service '%s'; give --service a service.name, such as that of %s",
			drafts->log->name, wanted,
			origin_name(drafts->all->origin));
	if (!best->nr_spans && best->claim != CLAIM_ELSEWHERE)
		return explain_stray(drafts, best->first, recording);
	return span_log_fail(
		drafts->log, best->first->place,
		"no service in this file was recorded: for %s, %s; record its cgroup on its host",
		origin_name(best->origin),
		best->claim == CLAIM_ELSEWHERE ?
			"no recorded process has its host.name, k8s.pod.name and process.pid" :
		best->has_tids ?
			"the threads that its spans name were not on a CPU at their starts, so check that those ids are the kernel's" :
			"no thread was on a CPU at its spans' starts");
}

static int locate_all(struct locator *locator)
{
	const struct map *inquiries = &locator->inquiries;
	bool any = false;

	for (size_t i = 0; i < inquiries->nr; i++) {
		struct origin *origin =
			((struct inquiry *)inquiries->values[i])->origin;

		list_threads(locator, origin, true);
		locator->names_match |= origin->nr_threads ||
					is_host(locator->traced->recording,
						origin->identity.host);
	}
	for (size_t i = 0; i < inquiries->nr; i++) {
		struct inquiry *inquiry = inquiries->values[i];

		progress_show(i, inquiries->nr);
		inquiry->claim = hear_claim(locator, inquiry->origin);
		if (inquiry->claim == CLAIM_ELSEWHERE)
			continue;
		inquiry->pid = try_probes(inquiry, 0);
		inquiry->origin->is_local = inquiry->pid ||
					    inquiry->claim == CLAIM_HERE;
	}
	for (size_t i = 0; i < inquiries->nr; i++) {
		struct inquiry *inquiry = inquiries->values[i];

		if (inquiry->origin->is_local && !inquiry->has_tids &&
		    narrow_down(locator, inquiry))
			return -1;
	}
	for (size_t i = 0; i < inquiries->nr; i++) {
		struct inquiry *inquiry = inquiries->values[i];

		if (inquiry->origin->is_local && rests_on_times(inquiry) &&
		    settle_rivals(locator, inquiry))
			return -1;
		any |= inquiry->origin->is_local;
	}
	return any ? 0 : explain_none(locator);
}

int origins_locate(struct drafts *drafts, const struct traced_threads *traced,
		   const struct span_choice *choice)
{
	struct locator locator = { drafts, traced, choice };
	int err;

	/* Such a file is of one service, which can only be the recorded one. */
	if (!drafts->log->has_trees) {
		if (choice->service)
			return fail("%s names no services; leave out --service",
				    drafts->log->name);
		list_threads(&locator, drafts->all->origin, false);
		drafts->all->origin->is_local = true;
		return 0;
	}
	progress_begin("finding the services");
	gather_probes(&locator);
	err = locate_all(&locator);
	map_free(&locator.inquiries, NULL);
	return err;
}
