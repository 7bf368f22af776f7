// SPDX-License-Identifier: GPL-2.0
#include "reader/render/common_text.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/snapshot/names.h"
#include "common/units.h"
#include "reader/compute/caveats.h"
#include "reader/compute/others.h"

const char *const unnamed_words[NR_UNNAMED] = {
	[BLAME_SELF] = "its own threads",
	[BLAME_IDLE] = "an idle CPU waking up",
	[BLAME_UNKNOWN] = "unknown",
	[BLAME_OTHERS] = "other neighbours",
	[BLAME_EXPIRED] = "former neighbours",
	[BLAME_BUDGET] = "its own real-time or deadline budget",
	[BLAME_READER] = "lockstat itself",
};

const char *others_words(const struct entry *entry)
{
	if (entry->kind == ENTRY_SUBTREE && !entry->cgroup->parent)
		return "unnamed cgroups";
	return entry->members < SEVERAL ? unnamed_words[BLAME_OTHERS] :
					  "unnamed cgroups, inside or outside";
}

char *describe_window(const struct snapshot *snapshot)
{
	const uint64_t cpus = snapshot->cpus;
	char *host = snapshot->nr_sources ?
			     xasprintf("%zu snapshot%s merged; on average",
				       snapshot->nr_sources,
				       snapshot->nr_sources == 1 ? "" : "s") :
			     escape_name(snapshot->host);
	char *text = xasprintf(
		"%s%s %" PRIu64 " CPU%s: %s%s %s %s", host,
		snapshot->nr_sources ? "" : ",", cpus, cpus == 1 ? "" : "s",
		snapshot->is_window ? "" : "totals of ",
		format_duration(snapshot_duration_ns(snapshot)).text,
		snapshot->is_window ? "window ending" : "since load, at",
		format_moment(snapshot->realtime_ns).text);

	free(host);
	return text;
}

void print_heading(FILE *out, const struct view *view)
{
	struct texts peak = { 0 };
	char *text = describe_window(view->snapshot);

	for (size_t i = 0;
	     i < view_nr_roots(view) && view_root(view, i)->parent; i++) {
		const char *root =
			shown_at(view->snapshot, view_root(view, i)->path);
		char *longer = xasprintf("%s%s%s", text,
					 i ? " and " : ", under ", root);

		free(text);
		text = longer;
	}
	print_wrapped(out, 0, "%s", text);
	describe_peak(&peak, view->snapshot, view->root, view->peak);
	print_texts(out, 0, &peak);
	putc('\n', out);
	texts_free(&peak);
	free(text);
}

void print_remedies(FILE *out, const struct remedies *remedies)
{
	for (size_t i = 0; i < remedies->nr; i++) {
		print_wrapped(out, 2, "%s: %s", i ? "Or" : "Change",
			      remedies->list[i].text.list->words);
		print_texts(out, 4, &remedies->list[i].commands);
	}
}

void print_caveats(FILE *out, const struct snapshot *snapshot)
{
	struct texts caveats = { 0 };

	list_caveats(&caveats, snapshot);
	print_texts(out, 0, &caveats);
	texts_free(&caveats);
}

/* No path holds "//", so no cgroup can pose as one with a name or a remark. */
static char *label(const char *path, const struct cgroup *cgroup,
		   const char *remark)
{
	char *name = name_at(path, cgroup);
	const bool is_path = streq(name, path) || is_catch_all(path);
	char *raw = xasprintf("%s%s%s%s", name, is_path ? "" : " // ",
			      is_path ? "" : path, remark);
	char *text = escape_name(raw);

	free(name);
	free(raw);
	return text;
}

char *entry_label(const struct entry *entry)
{
	const struct cgroup *cgroup = entry->cgroup;
	char remark[64] = "";

	if (entry->kind == ENTRY_RETIRED)
		return label(entry->path, cgroup, " // former children");
	if (cgroup && (cgroup->removed || cgroup->lost_row))
		return label(entry->path, cgroup,
			     cgroup->removed ? " // removed" :
					       " // lost its row");
	if (entry->folded)
		snprintf(remark, sizeof(remark), " // with %" PRIu64 " folded",
			 entry->folded);
	return label(entry->path, cgroup, remark);
}

char *describe_waiting(const struct samples *samples, enum waiting_state state)
{
	static const char *const words[NR_WAITING] = {
		[WAITING_RUNNABLE] = "waiting for a CPU",
		[WAITING_LOCK] = "waiting for a lock",
		[WAITING_STOPPED] = "stopped",
		[WAITING_FROZEN] = "frozen",
		[WAITING_BLOCKED] = "in an uninterruptible sleep",
	};
	const struct waiting *waiting = &samples->waiting[state];

	return xasprintf("%s thread%s %s, %sfor %s",
			 format_count(waiting->threads).text,
			 waiting->threads == 1 ? "" : "s", words[state],
			 waiting->threads == 1 ? "" : "the oldest ",
			 format_duration(waiting->oldest_ns).text);
}

void table_percentile(struct table *table, const struct hist *hist,
		      unsigned int permille, struct marks *marks)
{
	const struct estimate estimate = hist_percentile(hist, permille);

	table_cell(table, "%s%s%s", estimate.few_samples ? "~" : "",
		   estimate.overflow ? ">" : "",
		   hist->count ? format_duration(estimate.ns).text : "-");
	marks->few_samples |= estimate.few_samples;
	marks->overflow |= estimate.overflow;
}

struct figure format_blame_share(struct blame blame, uint64_t whole_ns,
				 struct marks *marks)
{
	const bool rough = blame_is_rough(blame);
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%s%.8s", rough ? "~" : "",
		 format_percent(ratio(blame.ns, whole_ns)).text);
	marks->rough_share |= rough;
	return figure;
}

struct figure format_octave(uint32_t octave)
{
	const uint32_t bucket = octave * LOCKSTAT_OCTAVE_BUCKETS;
	const uint64_t end =
		lockstat_bucket_floor(bucket + LOCKSTAT_OCTAVE_BUCKETS);
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%6.8s - %-6.8s",
		 format_duration(lockstat_bucket_floor(bucket)).text,
		 bucket == LOCKSTAT_OVERFLOW_BUCKET ?
			 "" :
			 format_duration(end).text);
	return figure;
}
