// SPDX-License-Identifier: GPL-2.0
/* How many series a running export makes. */
#include "common/read/parse.h"
#include "reader/compute/exposition.h"
#include "reader/render/prometheus.h"
#include "unit.h"

/* Of a running export, which has more than a lone one. */
static size_t count_series(const char *command, bool buckets)
{
	struct export_options options = EXPORT_DEFAULTS;
	struct exposition expo = { &options };
	struct snapshot loaded = { .instance = "before a reload" }, totals;
	FILE *in = popen(command, "r"), *out;
	size_t size, nr = 0;
	char *text;

	if (!in)
		die("popen failed");
	memset(options.metrics, true, sizeof(options.metrics));
	options.histograms = buckets ? HISTOGRAMS_USUAL : HISTOGRAMS_NONE;
	assert_int_equal(snapshot_parse(&totals, in, command), 0);
	pclose(in);
	exposition_advance(&expo, &loaded, &totals);
	out = open_memstream(&text, &size);
	prometheus_write(out, &expo);
	fclose(out);
	for (size_t i = 1; i < size; i++)
		nr += text[i - 1] == '\n' && text[i] != '#';
	printf("# %zu series\n", nr);
	free(text);
	exposition_free(&expo);
	snapshot_free(&totals);
	return nr;
}

TEST(export_of_250_busy_containers_is_bounded)
{
#define BUSY "../commands/lib/busy-node -v containers=250"
	assert_in_range(count_series(BUSY, true), 250 * 71, 19999);
	assert_in_range(count_series(BUSY " -v flat=1", true), 250 * 71, 19999);
	assert_in_range(count_series(BUSY, false), 250 * 29, 7499);
}
