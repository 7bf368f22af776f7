/* SPDX-License-Identifier: GPL-2.0 */
/* What an export holds. reader/compute/exposition.h makes it. */
#ifndef LOCKSTAT_READER_COMPUTE_SERIES_H
#define LOCKSTAT_READER_COMPUTE_SERIES_H

#include "common/snapshot/snapshot.h"

/* Each "le" is a power of two in nanoseconds, from 4.096 us to 2.15 s. */
#define FIRST_EDGE 12
#define NR_EDGES 20

/* No path holds "//", and a query for culprits that are paths finds this. */
#define OTHER_CULPRITS "//other"

struct patterns {
	const char **globs;
	size_t nr;
};

struct export_options {
	uint64_t depth, subtree_depth, min_age_ns;
	uint64_t max_cgroups, max_culprits, max_subtrees;
	struct patterns include, exclude, detailed;
	enum {
		HISTOGRAMS_USUAL,
		HISTOGRAMS_ALL,
		HISTOGRAMS_NONE,
		/* For the cgroups that match @detailed. */
		HISTOGRAMS_MATCHING,
	} histograms;
	bool metrics[NR_MEASURES];
};

#define DEFAULT_MAX_CGROUPS 1024

/* With these, 250 containers make under 20,000 series; 7,500 with no buckets. */
#define EXPORT_DEFAULTS                                                        \
	{ .depth = UINT64_MAX,                                                 \
	  .subtree_depth = 1,                                                  \
	  .max_cgroups = DEFAULT_MAX_CGROUPS,                                  \
	  .max_culprits = 2,                                                   \
	  .max_subtrees = 8 }

/*
 * The labels of all cgroups may take this many bytes for each of --max-cgroups,
 * or of its default if that is more. docs/prometheus.md gives the size that results.
 */
#define MEAN_LABEL_MAX 384

#define MAX_FOLDED_ROWS 32

/* Samples at Prometheus's resolution. */
struct tally {
	struct coarse_hist {
		uint64_t count, sum_ns;
		/* The samples below each edge. */
		uint64_t below[NR_EDGES];
	} hists[LOCKSTAT_NR_METRICS];
	uint64_t convoy_ns[NR_CONVOY_CAUSES];
};

struct named_culprit {
	char *path;
	uint64_t ns;
	/* Its blame of the last few windows, which a rival has to beat in one. */
	uint64_t recent_ns;
	/* The part of @ns that no export has shown yet. */
	uint64_t unshown_ns;
};

struct blame_series {
	/*
	 * BLAME_OTHERS's place holds OTHER_CULPRITS. BLAME_EXPIRED's gathers the
	 * seats that have no series, on their way there.
	 */
	uint64_t unnamed_ns[NR_UNNAMED];
	/* OTHER_CULPRITS takes those seats in, and is shown even at zero. */
	bool has_other;
	struct named_culprit *named;
	size_t nr_named;
};

/* All the series of one cgroup, or of one subtree. */
struct series {
	char *path;
	/* The row that has the path; 0 for the overflow row. */
	uint64_t row;
	struct tally tally;
	/* A subtree's first export reads zero, so that rate() misses nothing. */
	bool fresh;
	/* The rest is for cgroups. The overflow row has no @cgroup. */
	const struct cgroup *cgroup;
	struct blame_series blame;
	/* It holds no threads, but has a quota for its children. */
	bool limit_only;
	bool detailed;
	/* Of a past: when its row was found missing, on CLOCK_MONOTONIC. */
	uint64_t ended_ns;
};

enum omission {
	OMITTED_EXCLUDED,
	OMITTED_YOUNG,
	OMITTED_SANDBOX,
	OMITTED_CAP,
	OMITTED_SIZE,
	NR_OMISSIONS
};

extern const char *const omission_names[NR_OMISSIONS];

/* Start with { .options = options }. The series are in order of path. */
struct exposition {
	const struct export_options *options;
	const struct snapshot *snapshot;
	struct series *cgroups, *subtrees;
	size_t nr_cgroups, nr_subtrees;
	/* What the series of cgroups showed before they lost their rows. */
	struct series *pasts;
	size_t nr_pasts;
	/* The rows whose folded cgroups are shown, and how many the others have. */
	const struct cgroup *folded[MAX_FOLDED_ROWS];
	size_t nr_folded;
	uint64_t omitted_folded;
	uint64_t omitted_cgroups[NR_OMISSIONS];
	uint64_t omitted_culprits, omitted_subtrees, shortened_paths;
};

void tally_add(struct tally *tally, const struct samples *samples);
void series_sort(struct series *series, size_t nr);
struct series *series_find(struct series *series, size_t nr, const char *path);

#endif
