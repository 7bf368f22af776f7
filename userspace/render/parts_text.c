// SPDX-License-Identifier: GPL-2.0
/* The text half of parts.h. */
#include <stdlib.h>

#include "common/escape.h"
#include "common/units.h"
#include "compute/folded.h"
#include "compute/names.h"
#include "compute/others.h"
#include "render/parts.h"

const char *const unnamed_words[NR_UNNAMED] = {
	[BLAME_SELF] = "its own threads",
	[BLAME_IDLE] = "an idle CPU waking up",
	[BLAME_UNKNOWN] = "unknown",
	[BLAME_OTHERS] = "other neighbours",
	[BLAME_EXPIRED] = "former neighbours",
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
		format_time(snapshot->realtime_ns).text);

	free(host);
	return text;
}

void print_heading(FILE *out, const struct view *view)
{
	char *text = describe_window(view->snapshot);

	for (size_t i = 0;
	     i < view_nr_roots(view) && view_root(view, i)->parent; i++) {
		char *root =
			path_label(view->snapshot, view_root(view, i)->path);
		char *longer = xasprintf("%s%s%s", text,
					 i ? " and " : ", under ", root);

		free(root);
		free(text);
		text = longer;
	}
	print_wrapped(out, 0, "%s", text);
	putc('\n', out);
	free(text);
}

static const char *drop_description(const char *reason)
{
#define DESCRIBE(id, name, description)                                        \
	if (streq(reason, #name))                                              \
		return description;
	LOCKSTAT_DROPS(DESCRIBE)
	return "A newer reader can say why";
}

static void print_folding(FILE *out, const struct snapshot *snapshot)
{
	const struct table_use *table = cgroup_table(snapshot);
	char *raw = describe_folded(snapshot);

	if (raw) {
		char *text = escape_name(raw);

		print_wrapped(
			out, 0,
			"A folded cgroup counts in its nearest ancestor's row: %s; " FOLDED_REMEDY
			".",
			text);
		free(text);
		free(raw);
	}
	if (table->folded[FOLDED_WAITS])
		print_wrapped(
			out, 0,
			"%s of this host's waits for a CPU count in another row, as their cgroups had none.",
			format_count(table->folded[FOLDED_WAITS]).text);
	/* A module that folds needs that row only when cgroups come in a burst. */
	if (!samples_empty(&snapshot->overflow))
		print_wrapped(
			out, 0, OVERFLOW_NAME " holds the cgroups that %s.",
			table->known[FOLDED_CGROUPS] ?
				"ran before the module could make their rows" :
				"did not fit the module's table; raise max_cgroups");
}

/* The same load books other lock waits with hints than without. */
static void print_hinting(FILE *out, const struct snapshot *snapshot)
{
	const enum hinting hinting = snapshot_hinting(snapshot);

	if (hinting == HINTED_THROUGHOUT)
		print_wrapped(
			out, 0,
			"Hints from 'lockstat-trace serve' told locks from parks.");
	else if (hinting == HINTED_PARTLY)
		print_wrapped(
			out, 0,
			"Hints from 'lockstat-trace serve' told locks from parks for only %s of this time; in the rest, some locks count as parks.",
			format_duration(snapshot->hinted_ns).text);
}

void print_caveats(FILE *out, const struct snapshot *snapshot)
{
	for (size_t i = 0; i < NR_MEASURES; i++) {
		const char *reason = snapshot->unavailable_reason[i];
		char *text;

		if (snapshot->available[i])
			continue;
		text = escape_name(reason ? reason : "not measured");
		print_wrapped(
			out, 0,
			"%s is unavailable (%s): it is unknown, not zero.",
			metric_names[i], text);
		free(text);
	}
	for (size_t i = 0; i < snapshot->nr_drops; i++) {
		const struct drop *drop = &snapshot->drops[i];
		char *text;

		if (!drop->count)
			continue;
		text = escape_name(drop->reason);
		print_wrapped(out, 0, "Dropped %s on this host (%s): %s.",
			      format_count(drop->count).text, text,
			      drop_description(drop->reason));
		free(text);
	}
	print_folding(out, snapshot);
	print_hinting(out, snapshot);
}

void print_left_out(FILE *out, size_t nr, size_t top)
{
	if (nr > top)
		fprintf(out, "%zu more not shown; --top 0 shows all.\n",
			nr - top);
}

/* No path holds "//", so no cgroup can pose as one with a name or a remark. */
static char *label(const char *path, const struct cgroup *cgroup,
		   const char *remark)
{
	char *name = cgroup ? k8s_name(cgroup) : NULL;
	char *raw = xasprintf("%s%s%s%s", path, name ? " // " : "",
			      name ? name : "", remark);
	char *text = escape_name(raw);

	free(name);
	free(raw);
	return text;
}

char *path_label(const struct snapshot *snapshot, const char *path)
{
	return label(path, snapshot_find_path(snapshot, path), "");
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
	const struct waiting *waiting = &samples->waiting[state];

	return xasprintf("%s thread%s waiting for a %s, %sfor %s",
			 format_count(waiting->threads).text,
			 waiting->threads == 1 ? "" : "s",
			 state == WAITING_LOCK ? "lock" : "CPU",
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

void print_marks(FILE *out, const struct marks *marks)
{
	if (marks->few_samples || marks->rough_share)
		fprintf(out,
			"~ marks a %s with too few samples behind it; measure for longer.\n",
			!marks->rough_share ? "percentile" :
			marks->few_samples  ? "percentile or a share" :
					      "share");
	if (marks->overflow)
		fputs("> marks the last bucket, which has no upper end.\n",
		      out);
}
