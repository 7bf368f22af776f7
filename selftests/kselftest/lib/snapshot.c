// SPDX-License-Identifier: GPL-2.0
#include "snapshot.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cgroup.h"
#include "util.h"

static const char *const metric_names[] = {
#define METRIC_NAME(id, name, description) #name,
	LOCKSTAT_METRICS(METRIC_NAME)
#undef METRIC_NAME
};

/* Lines are parsed in place, so each ends with a newline and not a NUL. */
static int line_length(const char *line)
{
	return (int)(strchrnul(line, '\n') - line);
}

static void require(bool condition, const char *problem, const char *line)
{
	if (!condition)
		die("bad snapshot: %s: %.*s", problem, line_length(line), line);
}

static bool starts_with(const char *text, const char *words)
{
	const size_t length = strlen(words);

	return !strncmp(text, words, length) &&
	       (text[length] == ' ' || text[length] == '\n');
}

static const char *find_value(const char *line, const char *key)
{
	const size_t length = strlen(key);

	for (const char *at = line; *at && *at != '\n'; at++) {
		if (*at == ' ' && !strncmp(at + 1, key, length) &&
		    at[length + 1] == '=')
			return at + length + 2;
	}
	return NULL;
}

static const char *value_of(const char *line, const char *key)
{
	const char *value = find_value(line, key);

	if (!value)
		die("bad snapshot: no %s in: %.*s", key, line_length(line),
		    line);
	return value;
}

static uint64_t number_of(const char *line, const char *key)
{
	const char *value = value_of(line, key);
	char *end;
	const uint64_t number = strtoull(value, &end, 10);

	require(isdigit(*value) && isspace(*end), "not a number", line);
	return number;
}

static uint64_t number_or_zero(const char *line, const char *key)
{
	return find_value(line, key) ? number_of(line, key) : 0;
}

static char *text_of(const char *line, const char *key)
{
	const char *in = value_of(line, key);
	char *text = calloc(strcspn(in, " \n") + 1, 1);

	MUST(text);
	for (char *out = text; *in != ' ' && *in != '\n'; in++, out++) {
		*out = *in;
		if (*in != '%')
			continue;
		require(isxdigit(in[1]) && isxdigit(in[2]), "bad escape", line);
		*out = (char)strtoul((char[]){ in[1], in[2], 0 }, NULL, 16);
		in += 2;
	}
	return text;
}

static struct hist *parse_hist(const char *line)
{
	const char *at = value_of(line, "buckets");
	struct hist *hist = calloc(1, sizeof(*hist));
	uint64_t total = 0, lowest = 0;
	char *end;

	MUST(hist);
	hist->count = number_of(line, "count");
	hist->sum_ns = number_of(line, "sum_ns");
	do {
		const uint64_t bucket = strtoull(at, &end, 10);

		require(*end == ':' && bucket >= lowest &&
				bucket < LOCKSTAT_NR_BUCKETS,
			"bad bucket", line);
		hist->buckets[bucket] = strtoull(end + 1, &end, 10);
		total += hist->buckets[bucket];
		lowest = bucket + 1;
		at = end + 1;
	} while (*end == ',');
	require(total == hist->count, "buckets do not add up", line);
	return hist;
}

static void add_hist(struct row *row, const char *line)
{
	for (int metric = 0; metric < LOCKSTAT_NR_METRICS; metric++) {
		if (!starts_with(value_of(line, "metric"),
				 metric_names[metric]))
			continue;
		require(!row->hists[metric], "repeated metric", line);
		row->hists[metric] = parse_hist(line);
	}
}

static void add_blame(struct row *row, const char *line)
{
	struct blame *blame = malloc(sizeof(*blame));

	MUST(blame);
	blame->culprit = text_of(line, "culprit");
	blame->ns = number_of(line, "ns");
	blame->squares = number_or_zero(line, "squares");
	blame->next = row->blame;
	row->blame = blame;
}

static struct row *parse_row(const char *line, const struct row *previous)
{
	struct row *row = calloc(1, sizeof(*row));

	MUST(row);
	row->text = line;
	if (starts_with(line, "overflow")) {
		row->type = ROW_OVERFLOW;
		row->path = strdup("/");
		return row;
	}
	row->path = text_of(line, "path");
	row->number = number_of(line, "row");
	require(strlen(row->path) < LOCKSTAT_PATH_MAX, "path too long", line);
	if (starts_with(line, "retired")) {
		row->type = ROW_RETIRED;
		require(previous && previous->number == row->number,
			"not after its cgroup", line);
		return row;
	}
	row->parent = number_of(line, "parent");
	row->id = number_of(line, "id");
	row->removed = starts_with(value_of(line, "state"), "removed");
	require(!previous || previous->number < row->number, "out of order",
		line);
	require(row->parent < row->number, "before its parent", line);
	return row;
}

static void parse(struct snapshot *snapshot)
{
	struct row **tail = &snapshot->rows, *row = NULL;
	const char *line = snapshot->text;
	uint64_t nr_rows = 0;

	for (const char *at = line; *at; at++)
		require(*at == '\n' || (*at >= ' ' && *at <= '~'), "not ASCII",
			at);
	require(starts_with(line, LOCKSTAT_SNAPSHOT_MAGIC " 1"), "no magic",
		line);
	for (; !starts_with(line, "end"); line += line_length(line) + 1) {
		require(line[line_length(line)], "cut short", line);
		if (starts_with(line, "cgroup") ||
		    starts_with(line, "retired") ||
		    starts_with(line, "overflow")) {
			row = parse_row(line, row);
			*tail = row;
			tail = &row->next;
			nr_rows++;
		} else if (row && starts_with(line, "hist")) {
			add_hist(row, line);
		} else if (row && starts_with(line, "blame")) {
			add_blame(row, line);
		}
	}
	require(number_of(line, "rows") == nr_rows, "wrong row count", line);
	require(!line[line_length(line) + 1], "text after the end", line);
}

struct snapshot *snapshot_finish(int fd, const char *start)
{
	struct snapshot *snapshot = calloc(1, sizeof(*snapshot));
	char chunk[16384];
	ssize_t length;
	size_t size;
	FILE *text;

	MUST(snapshot);
	text = open_memstream(&snapshot->text, &size);
	MUST(text);
	fputs(start, text);
	while ((length = read(fd, chunk, sizeof(chunk))) > 0)
		fwrite(chunk, 1, (size_t)length, text);
	MUST(!fclose(text));
	if (length < 0) {
		snapshot_free(snapshot);
		return NULL;
	}
	parse(snapshot);
	return snapshot;
}

struct snapshot *snapshot_take(void)
{
	const int fd = open(LOCKSTAT_DEVICE, O_RDONLY);
	struct snapshot *snapshot = fd < 0 ? NULL : snapshot_finish(fd, "");

	if (!snapshot)
		die("cannot read " LOCKSTAT_DEVICE ": %m");
	close(fd);
	return snapshot;
}

static void row_free(struct row *row)
{
	for (struct blame *blame = row->blame, *next; blame; blame = next) {
		next = blame->next;
		free(blame->culprit);
		free(blame);
	}
	for (int metric = 0; metric < LOCKSTAT_NR_METRICS; metric++)
		free(row->hists[metric]);
	free(row->path);
	free(row);
}

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	for (struct row *row = snapshot->rows, *next; row; row = next) {
		next = row->next;
		row_free(row);
	}
	free(snapshot->text);
	free(snapshot);
}

static const char *find_line(const struct snapshot *snapshot, const char *words)
{
	const char *line = strstr(snapshot->text, format("\n%s ", words));

	if (!line)
		die("bad snapshot: no line '%s'", words);
	return line + 1;
}

const char *snapshot_text(const struct snapshot *snapshot, const char *line,
			  const char *key)
{
	char *text = text_of(find_line(snapshot, line), key);
	const char *copy = format("%s", text);

	free(text);
	return copy;
}

uint64_t snapshot_number(const struct snapshot *snapshot, const char *line,
			 const char *key)
{
	return number_of(find_line(snapshot, line), key);
}

uint64_t snapshot_drops(const struct snapshot *snapshot, const char *reason)
{
	return snapshot_number(snapshot, format("drop reason=%s", reason),
			       "count");
}

uint64_t module_bytes(const char *name)
{
	const char *key = format("memory name=%s bytes=", name);
	const char *line = strstr(file_read(HEALTH), key);

	MUST(line);
	return strtoull(line + strlen(key), NULL, 10);
}

const char *metric_unavailable(const char *metric)
{
	struct snapshot *snapshot = snapshot_take();
	const char *line = format("metric name=%s", metric);
	const char *reason = NULL;

	if (!snapshot_number(snapshot, line, "available"))
		reason = snapshot_text(snapshot, line, "reason");
	snapshot_free(snapshot);
	return reason;
}

const struct row *snapshot_row(const struct snapshot *snapshot,
			       enum row_type type, const char *cgroup)
{
	const char *path = cgroup_path(cgroup);
	const struct row *found = NULL;

	for (const struct row *row = snapshot->rows; row; row = row->next) {
		if (row->type != type || strcmp(row->path, path) != 0)
			continue;
		require(!found, "two rows have one path", path);
		found = row;
	}
	return found;
}

uint64_t row_number(const struct row *row, const char *line, const char *key)
{
	const char *at = row ? strstr(row->text, format("\n%s ", line)) : NULL;

	if (!at || (row->next && at > row->next->text))
		return 0;
	return number_of(at + 1, key);
}

uint64_t row_folded(const struct row *row)
{
	return number_or_zero(row->text, "folded");
}

uint64_t row_count(const struct row *row, enum lockstat_metric metric)
{
	return row && row->hists[metric] ? row->hists[metric]->count : 0;
}

uint64_t subtree_count(const struct snapshot *snapshot, const char *cgroup,
		       enum lockstat_metric metric)
{
	const char *path = cgroup_path(cgroup);
	const size_t length = strcmp(path, "/") != 0 ? strlen(path) : 0;
	uint64_t count = 0;

	for (const struct row *row = snapshot->rows; row; row = row->next) {
		if (!strncmp(row->path, path, length) &&
		    (!row->path[length] || row->path[length] == '/'))
			count += row_count(row, metric);
	}
	return count;
}

uint64_t threads_on_locks(const char *cgroup)
{
	struct snapshot *snapshot = snapshot_take();
	const uint64_t nr =
		row_number(snapshot_row(snapshot, ROW_CGROUP, cgroup),
			   "waiting state=lock", "threads");

	snapshot_free(snapshot);
	return nr;
}
