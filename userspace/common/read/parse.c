// SPDX-License-Identifier: GPL-2.0
#include "common/read/parse.h"

#include <errno.h>
#include <stdlib.h>

#include "common/read/lines.h"
#include "common/units.h"
#include "common/util.h"

struct parser {
	struct lines lines;
	struct snapshot *snapshot;
	/* The row that "hist" and "blame" lines now belong to. */
	struct samples *row;
	/* The cgroup that "retired" and "cgroupfs" lines now belong to. */
	struct cgroup *cgroup;
	uint64_t nr_rows;
	bool has_metric[NR_MEASURES];
	bool has_time, has_start, has_platform, ended;
	char *scratch;
};

/* Neither of two accounts of one thing can be taken for the true one. */
static int comes_twice(const char *kind, const char *name)
{
	return fail("the %s '%s' comes twice", kind, name);
}

/* Leaves *@value alone if the line lacks @key. */
static int optional_number(const struct parser *p, const char *key,
			   uint64_t *value)
{
	return line_find(&p->lines, key) && line_number(&p->lines, key, value);
}

static int parse_module(struct parser *p)
{
	if (p->snapshot->instance)
		return comes_twice("line", "module");
	return line_text(&p->lines, "version", &p->snapshot->module_version) ||
	       line_text(&p->lines, "instance", &p->snapshot->instance) ||
	       line_number(&p->lines, "retain_seconds",
			   &p->snapshot->retain_seconds);
}

static int parse_host(struct parser *p)
{
	if (p->snapshot->host)
		return comes_twice("line", "host");
	return line_text(&p->lines, "name", &p->snapshot->host) ||
	       line_text(&p->lines, "kernel", &p->snapshot->kernel) ||
	       line_number(&p->lines, "cpus", &p->snapshot->cpus) ||
	       line_number(&p->lines, "boot_time", &p->snapshot->boot_time);
}

static int parse_time(struct parser *p)
{
	if (p->has_time)
		return comes_twice("line", "time");
	p->has_time = true;
	return line_number(&p->lines, "realtime_ns",
			   &p->snapshot->realtime_ns) ||
	       line_number(&p->lines, "monotonic_ns",
			   &p->snapshot->monotonic_ns) ||
	       line_number(&p->lines, "loaded_ns", &p->snapshot->loaded_ns);
}

static int parse_window(struct parser *p)
{
	if (!p->snapshot->is_window)
		return fail("totals cannot have a 'window' line");
	if (p->has_start)
		return comes_twice("line", "window");
	p->has_start = true;
	return line_number(&p->lines, "start_ns", &p->snapshot->start_ns);
}

static int parse_hints(struct parser *p)
{
	if (p->snapshot->hinted_known)
		return comes_twice("line", "hints");
	p->snapshot->hinted_known = true;
	return line_number(&p->lines, "hinted_ns", &p->snapshot->hinted_ns);
}

static int parse_threads(struct parser *p)
{
	struct platform *platform = &p->snapshot->platform;

	if (platform->counts_threads)
		return comes_twice("line", "threads");
	platform->counts_threads = true;
	return line_number(&p->lines, "core_scheduled",
			   &platform->core_scheduled);
}

static int parse_platform(struct parser *p)
{
	struct platform *platform = &p->snapshot->platform;
	const int mounted = find_name(mounted_names, NR_MOUNTED,
				      line_find(&p->lines, "cgroupfs") ?: "");

	if (p->has_platform)
		return comes_twice("line", "platform");
	p->has_platform = true;
	platform->mounted = mounted < 0 ? MOUNTED_UNKNOWN : mounted;
	platform->sched_ext = line_find(&p->lines, "sched_ext");
	platform->cpu_on_v1 = line_find(&p->lines, "cpu_on_v1");
	platform->steal_known = line_find(&p->lines, "steal_ns");
	return optional_number(p, "steal_ns", &platform->steal_ns);
}

static int parse_history(struct parser *p)
{
	if (p->snapshot->host_lost_ns)
		return comes_twice("line", "history");
	return line_number(&p->lines, "lost_ns", &p->snapshot->host_lost_ns);
}

static int parse_metric(struct parser *p)
{
	uint64_t available;
	int metric;

	if (line_text(&p->lines, "name", &p->scratch))
		return -1;
	metric = find_name(metric_names, NR_MEASURES, p->scratch);
	if (metric < 0)
		return 0;
	if (p->has_metric[metric])
		return comes_twice("metric", p->scratch);
	p->has_metric[metric] = true;
	if (line_number(&p->lines, "available", &available))
		return -1;
	p->snapshot->available[metric] = available;
	if (available || !line_find(&p->lines, "reason"))
		return 0;
	return line_text(&p->lines, "reason",
			 &p->snapshot->unavailable_reason[metric]);
}

static int parse_table(struct parser *p)
{
	struct snapshot *snapshot = p->snapshot;
	struct table_use *table;

	if (snapshot->nr_tables == SNAPSHOT_MAX_NAMES)
		return fail("there are over %d tables", SNAPSHOT_MAX_NAMES);
	table = APPEND(snapshot->tables, snapshot->nr_tables);
	if (line_text(&p->lines, "name", &table->name))
		return -1;
	if (snapshot_find_table(snapshot, table->name) != table)
		return comes_twice("table", table->name);
	for (size_t i = 0; i < NR_FOLDINGS; i++) {
		table->known[i] = line_find(&p->lines, folding_keys[i]);
		if (table->known[i] &&
		    line_number(&p->lines, folding_keys[i], &table->folded[i]))
			return -1;
	}
	return line_number(&p->lines, "used", &table->used) ||
	       line_number(&p->lines, "size", &table->size);
}

static int parse_drop(struct parser *p)
{
	struct snapshot *snapshot = p->snapshot;
	struct drop *drop;

	if (snapshot->nr_drops == SNAPSHOT_MAX_NAMES)
		return fail("there are over %d reasons for drops",
			    SNAPSHOT_MAX_NAMES);
	drop = APPEND(snapshot->drops, snapshot->nr_drops);
	if (line_text(&p->lines, "reason", &drop->reason))
		return -1;
	if (snapshot_find_drop(snapshot, drop->reason) != drop)
		return comes_twice("reason", drop->reason);
	return line_number(&p->lines, "count", &drop->count);
}

static int parse_source(struct parser *p)
{
	struct snapshot *snapshot = p->snapshot;
	struct source *source;

	/* That cgroup would have been read without its span. */
	if (snapshot->nr_cgroups)
		return fail("a 'source' line comes after a cgroup");
	if (snapshot->nr_sources == SNAPSHOT_MAX_SOURCES)
		return fail("there are over %d sources", SNAPSHOT_MAX_SOURCES);
	source = APPEND(snapshot->sources, snapshot->nr_sources);
	return line_number(&p->lines, "load", &source->load) ||
	       line_number(&p->lines, "start_ns", &source->start_ns) ||
	       line_number(&p->lines, "end_ns", &source->end_ns);
}

static void start_row(struct parser *p, struct samples *row)
{
	p->row = row;
	p->nr_rows++;
}

static int parse_overflow(struct parser *p)
{
	start_row(p, &p->snapshot->overflow);
	p->cgroup = NULL;
	return 0;
}

static int parse_cgroup(struct parser *p)
{
	struct snapshot *snapshot = p->snapshot;
	const struct lines *line = &p->lines;
	struct cgroup *cgroup;

	if (snapshot->nr_cgroups == SNAPSHOT_MAX_CGROUPS)
		return fail("there are over %d cgroups", SNAPSHOT_MAX_CGROUPS);
	cgroup = p->cgroup = APPEND(snapshot->cgroups, snapshot->nr_cgroups);
	start_row(p, &cgroup->own);
	if (line_text(line, "path", &cgroup->path) ||
	    line_number(line, "row", &cgroup->row) ||
	    line_number(line, "parent", &cgroup->parent_row) ||
	    line_number(line, "id", &cgroup->id) ||
	    line_number(line, "created_ns", &cgroup->created_ns) ||
	    line_text(line, "state", &p->scratch))
		return -1;
	if (snapshot->nr_sources &&
	    line_number(line, "span_ns", &cgroup->span_ns))
		return -1;
	if (optional_number(p, "folded", &cgroup->folded) ||
	    optional_number(p, "threads", &cgroup->threads) ||
	    optional_number(p, "reader_ns", &cgroup->reader_ns))
		return -1;
	cgroup->pool = pool_setting_find(line_find(line, "pool") ?: "");
	if (cgroup->path[0] != '/')
		return fail("the path does not start with '/'");
	if (cgroup->row <= (cgroup == snapshot->cgroups ? 0 : cgroup[-1].row))
		return fail("the rows are not in rising order");
	cgroup->removed = streq(p->scratch, "removed");
	if (cgroup->removed)
		return line_number(line, "removed_ns", &cgroup->removed_ns);
	cgroup->lost_row = line_find(line, "lost_row_ns");
	return cgroup->lost_row &&
	       line_number(line, "lost_row_ns", &cgroup->removed_ns);
}

static int parse_retired(struct parser *p)
{
	uint64_t row;

	if (line_number(&p->lines, "row", &row))
		return -1;
	if (!p->cgroup || p->cgroup->row != row)
		return fail("the retired row does not follow its cgroup");
	start_row(p, &p->cgroup->retired);
	return 0;
}

static int parse_cgroupfs(struct parser *p)
{
	for (size_t i = 0; i < NR_VALUES; i++) {
		const char *key = value_sources[i].key;

		if (!line_find(&p->lines, key))
			continue;
		if (p->cgroup->known[i])
			return comes_twice("key", key);
		if (line_number(&p->lines, key, &p->cgroup->values[i]))
			return -1;
		p->cgroup->known[i] = true;
	}
	p->cgroup->limit_changed |= !!line_find(&p->lines, "limit_changed");
	return 0;
}

static int parse_k8s(struct parser *p)
{
	if (p->cgroup->k8s[K8S_POD])
		return comes_twice("line", "k8s");
	for (size_t i = 0; i < NR_K8S_NAMES; i++)
		if ((i != K8S_CONTAINER || line_find(&p->lines, k8s_keys[i])) &&
		    line_text(&p->lines, k8s_keys[i], &p->cgroup->k8s[i]))
			return -1;
	return 0;
}

static bool skip_char(const char **text, char expected)
{
	if (**text != expected)
		return false;
	++*text;
	return true;
}

/* @hist->counts has room for every bucket. */
static int parse_buckets(struct hist *hist, const char *text)
{
	uint64_t total = 0;

	while (text && *text) {
		uint64_t bucket, count;

		if ((hist->end && !skip_char(&text, ',')) ||
		    !scan_u64(&text, &bucket) || !skip_char(&text, ':') ||
		    !scan_u64(&text, &count))
			return fail("'buckets' is not a list of index:count");
		if (bucket >= LOCKSTAT_NR_BUCKETS || bucket < hist->end)
			return fail("bucket %" PRIu64
				    " is out of range or out of order",
				    bucket);
		if (!hist->end)
			hist->first = bucket;
		hist->end = bucket + 1;
		hist->counts[bucket - hist->first] = count;
		if (__builtin_add_overflow(total, count, &total))
			return fail("the buckets add up to over 64 bits");
	}
	return total == hist->count ?
		       0 :
		       fail("the buckets do not add up to 'count'");
}

static int parse_hist(struct parser *p)
{
	uint64_t counts[LOCKSTAT_NR_BUCKETS] = { 0 };
	struct hist hist = { .counts = counts };
	int metric;

	if (line_text(&p->lines, "metric", &p->scratch))
		return -1;
	metric = find_name(metric_names, LOCKSTAT_NR_METRICS, p->scratch);
	if (metric < 0)
		return 0;
	if (p->row->hists[metric].count || p->row->hists[metric].sum_ns)
		return fail("the row has two histograms of %s", p->scratch);
	if (line_number(&p->lines, "count", &hist.count) ||
	    line_number(&p->lines, "sum_ns", &hist.sum_ns) ||
	    parse_buckets(&hist, line_find(&p->lines, "buckets")))
		return -1;
	hist_add(&p->row->hists[metric], &hist);
	return 0;
}

static int parse_blame(struct parser *p)
{
	struct blame blame = { 0 };
	uint64_t seat;
	int who;

	if (line_text(&p->lines, "culprit", &p->scratch) ||
	    line_number(&p->lines, "ns", &blame.ns))
		return -1;
	if (optional_number(p, "squares", &blame.squares))
		return -1;
	if (p->scratch[0] == '/') {
		if (line_number(&p->lines, "seat", &seat))
			return -1;
		samples_blame(p->row, p->scratch, seat, blame);
		return 0;
	}
	/* A later release's word still counts towards the whole. */
	who = find_name(unnamed_names, NR_UNNAMED, p->scratch);
	if (who < 0)
		who = BLAME_UNKNOWN;
	blame_add(&p->row->unnamed[who], blame);
	return 0;
}

static int parse_convoy(struct parser *p)
{
	int cause;

	if (line_text(&p->lines, "cause", &p->scratch))
		return -1;
	cause = find_name(convoy_names, NR_CONVOY_CAUSES, p->scratch);
	if (cause < 0)
		return 0;
	if (p->row->convoy_ns[cause])
		return fail("the row has two convoys of %s", p->scratch);
	return line_number(&p->lines, "ns", &p->row->convoy_ns[cause]);
}

static int parse_realtime(struct parser *p)
{
	if (p->row->realtime_ns)
		return comes_twice("line", "realtime");
	return line_number(&p->lines, "ns", &p->row->realtime_ns);
}

static int parse_waiting(struct parser *p)
{
	int state;

	if (line_text(&p->lines, "state", &p->scratch))
		return -1;
	state = find_name(waiting_names, NR_WAITING, p->scratch);
	if (state < 0)
		return 0;
	if (p->row->waiting[state].threads)
		return comes_twice("state", p->scratch);
	return line_number(&p->lines, "threads",
			   &p->row->waiting[state].threads) ||
	       line_number(&p->lines, "oldest_ns",
			   &p->row->waiting[state].oldest_ns);
}

static int parse_end(struct parser *p)
{
	struct snapshot *snapshot = p->snapshot;
	uint64_t nr_rows;

	if (line_number(&p->lines, "rows", &nr_rows))
		return -1;
	if (nr_rows != p->nr_rows)
		return fail("it should have %" PRIu64 " rows, but has %" PRIu64,
			    nr_rows, p->nr_rows);
	p->ended = true;
	if (!snapshot->instance || !snapshot->host || !p->has_time)
		return fail("the 'module', 'host' or 'time' line is missing");
	if (!snapshot->is_window)
		snapshot->start_ns = snapshot->loaded_ns;
	else if (!p->has_start)
		return fail("the 'window' line is missing");
	return snapshot_link(snapshot);
}

static int parse_line(struct parser *p)
{
	static const struct line_type {
		const char *name;
		int (*parse)(struct parser *p);
		enum {
			ANYWHERE,
			IN_ROW,
			IN_CGROUP
		} place;
	} types[] = {
		{ "hist", parse_hist, IN_ROW },
		{ "blame", parse_blame, IN_ROW },
		{ "convoy", parse_convoy, IN_ROW },
		{ "realtime", parse_realtime, IN_ROW },
		{ "waiting", parse_waiting, IN_ROW },
		{ "cgroupfs", parse_cgroupfs, IN_CGROUP },
		{ "k8s", parse_k8s, IN_CGROUP },
		{ "cgroup", parse_cgroup },
		{ "retired", parse_retired },
		{ "overflow", parse_overflow },
		{ "source", parse_source },
		{ "module", parse_module },
		{ "host", parse_host },
		{ "time", parse_time },
		{ "window", parse_window },
		{ "hints", parse_hints },
		{ "threads", parse_threads },
		{ "platform", parse_platform },
		{ "history", parse_history },
		{ "metric", parse_metric },
		{ "table", parse_table },
		{ "drop", parse_drop },
		{ "end", parse_end },
	};

	if (p->ended)
		return fail("there is text after the 'end' line");
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		const struct line_type *type = &types[i];

		if (!streq(p->lines.words[0], type->name))
			continue;
		if (type->place == IN_ROW && !p->row)
			return fail("the line belongs to no row");
		if (type->place == IN_CGROUP && !p->cgroup)
			return fail("the line belongs to no cgroup");
		return type->parse(p);
	}
	return 0;
}

static int cut_short(const char *name)
{
	return fail(
		"%s is cut short: its 'end' line is missing or incomplete; save or copy it again",
		name);
}

static int parse_magic(struct parser *p, const char *name)
{
	char *const *words = p->lines.words;
	uint64_t version;

	p->snapshot->is_window = streq(words[0], WINDOW_MAGIC);
	if (p->lines.unterminated &&
	    (skip_prefix(LOCKSTAT_SNAPSHOT_MAGIC, words[0]) ||
	     skip_prefix(WINDOW_MAGIC, words[0])))
		return cut_short(name);
	if ((!p->snapshot->is_window &&
	     !streq(words[0], LOCKSTAT_SNAPSHOT_MAGIC)) ||
	    p->lines.nr_words < 2 || !parse_u64(words[1], &version) || !version)
		return fail(
			"%s is not a lockstat snapshot; save one with 'lockstat snapshot > FILE'",
			name);
	if (version > LOCKSTAT_SNAPSHOT_VERSION)
		return fail("%s has format version %" PRIu64
			    ", newer than this reader's %d; upgrade lockstat",
			    name, version, LOCKSTAT_SNAPSHOT_VERSION);
	return 0;
}

static int parse(struct parser *p, const char *name)
{
	int more = lines_next(&p->lines);

	if (!more)
		return fail(
			"%s is empty; save a snapshot with 'lockstat snapshot > FILE'",
			name);
	if (more > 0 && parse_magic(p, name))
		return -1;
	while (more > 0 && (more = lines_next(&p->lines)) > 0)
		if (parse_line(p))
			more = -1;

	if (p->lines.error)
		return fail(
			"cannot read %s: %s; check that it is a readable file",
			name, last_error());
	if (!p->ended && (!more || p->lines.unterminated))
		return cut_short(name);
	if (more)
		return fail(
			"%s, line %zu: %s; use a snapshot as 'lockstat snapshot' saved it",
			name, p->lines.number, last_error());
	return 0;
}

int snapshot_parse(struct snapshot *snapshot, FILE *file, const char *name)
{
	struct parser parser = { .lines.file = file, .snapshot = snapshot };
	int err;

	*snapshot = (struct snapshot){ 0 };
	err = parse(&parser, name);
	if (err)
		snapshot_free(snapshot);
	free(parser.lines.buffer);
	free(parser.scratch);
	errno = parser.lines.error;
	return err;
}

int snapshot_load(struct snapshot *snapshot, const char *path)
{
	FILE *file;
	int err;

	if (streq(path, "-"))
		return snapshot_parse(snapshot, stdin, "standard input");
	file = fopen(path, "re");
	if (!file)
		return fail(
			"cannot open %s: %s; check its name and permissions",
			path, strerror(errno));
	err = snapshot_parse(snapshot, file, path);
	fclose(file);
	return err;
}

int totals_load(struct snapshot *totals, const char *path)
{
	if (snapshot_load(totals, path))
		return -1;
	if (!totals->is_window)
		return 0;
	snapshot_free(totals);
	return fail(
		"%s holds a window, not totals since load; use a file from 'lockstat snapshot' without --interval",
		path);
}
