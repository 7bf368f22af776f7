// SPDX-License-Identifier: GPL-2.0
/*
 * No series steps back or takes in old samples, while cgroups come, retire and
 * compete for the caps. The module is played by a model that knows the truth.
 */
#include "reader/compute/exposition.h"

#include <stdio.h>

#include "unit.h"

#define NR_CELLS 21
#define ROUNDS 400

/* The root, four cgroups under it, and four under each of those. */
static struct cell {
	/* Zero while there is no such cgroup. */
	uint64_t row;
	/* Each wakeup takes 1 ns, and is blamed on a neighbour. */
	uint64_t own, retired, expired;
	/* The parts of @own and @retired whose culprits found no seat. */
	uint64_t others, retired_others;
	uint64_t blamed[NR_CELLS];
} cells[NR_CELLS];

static uint64_t last_row, instance;

static size_t parent_of(size_t i)
{
	return (i - 1) / 4;
}

static void put_path(FILE *out, const char *before, size_t i)
{
	fprintf(out, "%s/", before);
	if (i > 4)
		fprintf(out, "%zu/", parent_of(i));
	if (i)
		fprintf(out, "%zu", i);
}

static void put_samples(FILE *out, uint64_t count, uint64_t expired,
			uint64_t others)
{
	fprintf(out,
		"\nhist metric=wakeup count=%" PRIu64 " sum_ns=%" PRIu64
		" buckets=0:%" PRIu64 "\nblame culprit=expired ns=%" PRIu64
		"\nblame culprit=others ns=%" PRIu64,
		count, count, count, expired, others);
}

static void put_cell(FILE *out, size_t i)
{
	const struct cell *cell = &cells[i];

	put_path(out, "\ncgroup path=", i);
	fprintf(out,
		" row=%" PRIu64 " parent=%" PRIu64
		" id=1 state=live created_ns=0",
		cell->row, i ? cells[parent_of(i)].row : 0);
	put_samples(out, cell->own, cell->expired, cell->others);
	for (size_t c = 0; c < NR_CELLS; c++) {
		if (!cell->blamed[c])
			continue;
		put_path(out, "\nblame culprit=", c);
		fprintf(out, " seat=%" PRIu64 " ns=%" PRIu64, cells[c].row,
			cell->blamed[c]);
	}
	fprintf(out, "\nretired row=%" PRIu64, cell->row);
	put_samples(out, cell->retired, cell->retired - cell->retired_others,
		    cell->retired_others);
}

static void take(struct snapshot *snapshot)
{
	size_t size, nr = 0;
	char *text;
	FILE *out = open_memstream(&text, &size);

	fprintf(out, HEAD("%" PRIu64, 1), instance);
	for (uint64_t row = 1; row <= last_row; row++) {
		for (size_t i = 0; i < NR_CELLS; i++) {
			if (cells[i].row == row) {
				put_cell(out, i);
				nr += 2;
			}
		}
	}
	fprintf(out, "\nend rows=%zu\n", nr);
	fclose(out);
	assert_int_equal(parse_text(snapshot, text), 0);
	free(text);
}

static void load(void)
{
	memset(cells, 0, sizeof(cells));
	cells[0].row = last_row = 1;
	instance++;
}

static void retire_leaf(size_t i)
{
	cells[parent_of(i)].retired += cells[i].own + cells[i].retired;
	cells[parent_of(i)].retired_others +=
		cells[i].others + cells[i].retired_others;
	cells[i] = (struct cell){ 0 };
	for (size_t v = 0; v < NR_CELLS; v++) {
		cells[v].expired += cells[v].blamed[i];
		cells[v].blamed[i] = 0;
	}
}

/* Returns the number of new samples. A path is made again in a later round. */
static uint64_t churn(void)
{
	uint64_t booked = 0;

	for (size_t i = 1; i < NR_CELLS; i++)
		if (!cells[i].row && cells[parent_of(i)].row &&
		    next_random() % 4 == 0)
			cells[i].row = ++last_row;
	for (size_t i = 0; i < NR_CELLS; i++) {
		const size_t culprit = next_random() % NR_CELLS;
		const uint64_t count = next_random() % 100;

		if (!cells[i].row || !cells[culprit].row || culprit == i)
			continue;
		cells[i].own += count;
		cells[i].others += count / 4;
		cells[i].blamed[culprit] += count - count / 4;
		booked += count;
	}
	for (size_t i = 1; i < NR_CELLS; i++) {
		if (next_random() % 16)
			continue;
		for (size_t child = 5; child < NR_CELLS; child++)
			if (parent_of(child) == i)
				retire_leaf(child);
		retire_leaf(i);
	}
	return booked;
}

/* The values of one export, as Prometheus would hold them. */
struct scrape {
	struct sample {
		char name[48];
		uint64_t value;
	} samples[256];
	size_t nr;
};

/* Returns what increase() would make of the series. */
static uint64_t observe(struct scrape *now, const struct scrape *before,
			const char *path, const char *what, uint64_t value)
{
	struct sample *sample = &now->samples[now->nr++];

	snprintf(sample->name, sizeof(sample->name), "%s %s", path, what);
	sample->value = value;
	for (size_t i = 0; i < before->nr; i++) {
		if (streq(before->samples[i].name, sample->name)) {
			assert_true(value >= before->samples[i].value);
			return value - before->samples[i].value;
		}
	}
	return 0;
}

struct growth {
	uint64_t subtrees, cgroups, blame;
};

static struct growth scrape(struct scrape *last, const struct exposition *expo)
{
	struct growth growth = { 0 };
	struct scrape now = { 0 };

	for (size_t i = 0; i < expo->nr_subtrees; i++) {
		const struct series *s = &expo->subtrees[i];

		growth.subtrees +=
			observe(&now, last, s->path, "subtree",
				s->fresh ? 0 : s->tally.hists->count);
	}
	for (size_t i = 0; i < expo->nr_cgroups; i++) {
		const struct series *s = &expo->cgroups[i];
		const struct blame_series *blame = &s->blame;
		const bool other = blame->has_other ||
				   blame->unnamed_ns[BLAME_OTHERS];

		growth.cgroups += observe(&now, last, s->path, "own",
					  s->tally.hists->count);
		for (size_t u = 0; u <= BLAME_UNKNOWN + (size_t)other; u++)
			growth.blame += observe(&now, last, s->path,
						unnamed_names[u],
						blame->unnamed_ns[u]);
		for (size_t c = 0; c < blame->nr_named; c++)
			growth.blame += observe(&now, last, s->path,
						blame->named[c].path,
						blame->named[c].ns);
	}
	*last = now;
	return growth;
}

static struct export_options shape(uint64_t variant)
{
	struct export_options options = EXPORT_DEFAULTS;

	options.metrics[METRIC_BLAME] = true;
	options.subtree_depth = variant % 3;
	options.depth = variant / 3 % 3;
	if (variant >= 9) {
		options.max_subtrees = 3;
		options.max_cgroups = 4;
	}
	return options;
}

static void run_lone_exports(const struct export_options *options)
{
	struct scrape last = { 0 };

	load();
	for (int round = 0; round < ROUNDS; round++) {
		struct exposition expo = { options };
		const uint64_t booked = churn();
		struct snapshot totals;
		struct growth growth;

		take(&totals);
		exposition_once(&expo, &totals);
		growth = scrape(&last, &expo);
		assert_true(growth.subtrees <= booked);
		assert_true(growth.cgroups <= booked);
		assert_true(growth.blame <= booked);
		exposition_free(&expo);
		snapshot_free(&totals);
	}
}

TEST(series_of_lone_exports_never_step_back_or_jump)
{
	for (uint64_t variant = 0; variant < 18; variant++) {
		const struct export_options options = shape(variant);

		run_lone_exports(&options);
	}
}

static void run_loop(const struct export_options *options)
{
	struct exposition expo = { options };
	struct snapshot earlier = { 0 }, totals;
	uint64_t truth = 0, seen = 0;
	struct scrape last = { 0 };

	load();
	/* Samples from before the start must never show as growth. */
	for (int round = 0; round < 10; round++)
		churn();
	for (int round = 0; round <= ROUNDS; round++) {
		const uint64_t booked = round && round < ROUNDS ? churn() : 0;
		struct growth growth;

		take(&totals);
		exposition_advance(&expo, round ? &earlier : NULL, &totals);
		growth = scrape(&last, &expo);
		truth += booked;
		seen += growth.subtrees;
		assert_true(seen <= truth);
		assert_int_equal(growth.blame, growth.cgroups);
		assert_true(growth.cgroups <= booked);
		snapshot_free(&earlier);
		earlier = totals;
	}
	assert_int_equal(seen, truth);
	exposition_free(&expo);
	snapshot_free(&earlier);
}

TEST(series_of_a_running_export_count_every_sample_once)
{
	for (uint64_t variant = 0; variant < 18; variant++) {
		const struct export_options options = shape(variant);

		run_loop(&options);
	}
}

TEST(series_name_the_culprit_of_the_moment_and_survive_a_reload)
{
	struct export_options options = shape(7);
	struct exposition expo = { &options };
	struct snapshot earlier = { 0 }, totals;
	const struct series *root;

	options.max_culprits = 1;
	for (int round = 0; round < 24; round++) {
		const size_t culprit = round < 12 ? 1 : 2;
		const uint64_t count = round < 12 ? 1000 : 400;

		if (round % 20 == 0) {
			load();
			cells[1].row = ++last_row;
			cells[2].row = ++last_row;
		}
		cells[0].own += count;
		cells[0].blamed[culprit] += count;
		take(&totals);
		exposition_advance(&expo, round ? &earlier : NULL, &totals);
		snapshot_free(&earlier);
		earlier = totals;
	}
	root = series_find(expo.cgroups, expo.nr_cgroups, "/");
	assert_string_equal(root->blame.named->path, "/2");
	assert_int_equal(expo.subtrees->tally.hists->count,
			 11 * 1000 + 12 * 400);
	exposition_free(&expo);
	snapshot_free(&earlier);
}
