/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fitting Gunther's Universal Scalability Law to runs with N workers:
 *
 *   throughput = single * N / (1 + contention * (N - 1) + coherence * N * (N - 1))
 */
#ifndef LOCKSTAT_TRACER_SCALING_LAW_H
#define LOCKSTAT_TRACER_SCALING_LAW_H

#include <stddef.h>

/* Three coefficients, and two more to tell their error by. */
#define MIN_SIZES 5

struct trial {
	double workers, throughput;
};

/* An estimate, and its 95% confidence interval. Any of them may be infinite. */
struct bounded {
	double value, low, high;
};

enum law_verdict {
	LAW_FITS,
	LAW_SUPERLINEAR,
	/* The second worker costs more than running everything in turn would. */
	LAW_COLLAPSES,
	LAW_TOO_FAR,
	/* The misses are small, but follow a pattern. */
	LAW_OTHER_SHAPE,
};

struct law {
	struct bounded single, contention, coherence;
	/* Amdahl's bound on the speedup, and the workers that do most. */
	struct bounded bound, best;
	/* The standard error of the mean throughput at one size, as a share. */
	double error;
	enum law_verdict verdict;
};

/* @trials are in order of workers. Fails if they have too few sizes. */
int law_fit(struct law *law, const struct trial *trials, size_t nr);
double law_throughput(const struct law *law, double workers);

#endif
