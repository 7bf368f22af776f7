// SPDX-License-Identifier: GPL-2.0
/*
 * The time that a worker takes for an operation, N / throughput, is linear in 1,
 * N - 1 and N (N - 1). So the fit is by linear least squares. Each run is weighted
 * to count by its relative error, as that is what noise in a benchmark is like.
 */
#include "tracer/scaling/law.h"

#include <math.h>

#include "common/util.h"

enum term {
	TERM_SINGLE,
	TERM_CONTENTION,
	TERM_COHERENCE,
	NR_TERMS
};

#define ALL_TERMS ((1U << NR_TERMS) - 1)
#define ROUNDS 8
#define MAX_ERROR 0.1
/* With so many sizes and such an error, a pattern can be told from noise. */
#define PATTERN_SIZES 8
#define PATTERN_ERROR 0.03
/* Durbin and Watson's statistic is about 2 for noise. */
#define PATTERN_STATISTIC 1.0
/* What is this near to a limit is taken for rounding. */
#define SLIGHT 0.005

struct data {
	const struct trial *trials;
	size_t nr;
	/* The fit that gives the weights; NULL for the measurements themselves. */
	const double *weights_from;
};

struct solution {
	double terms[NR_TERMS], inverse[NR_TERMS][NR_TERMS];
	double squares;
};

static double basis(enum term term, double workers)
{
	return term == TERM_SINGLE ?
		       1 :
		       (workers - 1) * (term == TERM_COHERENCE ? workers : 1);
}

static double time_at(const double terms[NR_TERMS], double workers)
{
	double sum = 0;

	for (size_t t = 0; t < NR_TERMS; t++)
		sum += terms[t] * basis(t, workers);
	return sum;
}

static double measured_time(const struct trial *trial)
{
	return trial->workers / trial->throughput;
}

static double weight_of(const struct data *data, const struct trial *trial)
{
	return pow(data->weights_from ?
			   time_at(data->weights_from, trial->workers) :
			   measured_time(trial),
		   -2);
}

/* Gauss and Jordan's, in place. The matrix is positive definite, so needs no pivot. */
static void invert(double matrix[NR_TERMS][NR_TERMS])
{
	for (size_t p = 0; p < NR_TERMS; p++) {
		const double pivot = matrix[p][p];

		matrix[p][p] = 1;
		for (size_t c = 0; c < NR_TERMS; c++)
			matrix[p][c] /= pivot;
		for (size_t r = 0; r < NR_TERMS; r++) {
			const double factor = matrix[r][p];

			if (r == p)
				continue;
			matrix[r][p] = 0;
			for (size_t c = 0; c < NR_TERMS; c++)
				matrix[r][c] -= factor * matrix[p][c];
		}
	}
}

/* The terms that are not in the set @used are zero. */
static struct solution solve(const struct data *data, unsigned int used)
{
	struct solution solution = { 0 };
	double sums[NR_TERMS] = { 0 };

	for (size_t i = 0; i < data->nr; i++) {
		const struct trial *trial = &data->trials[i];

		for (size_t r = 0; r < NR_TERMS; r++) {
			const double row = (used >> r & 1) *
					   weight_of(data, trial) *
					   basis(r, trial->workers);

			sums[r] += row * measured_time(trial);
			for (size_t c = 0; c < NR_TERMS; c++)
				solution.inverse[r][c] +=
					(used >> c & 1) * row *
					basis(c, trial->workers);
		}
	}
	for (size_t t = 0; t < NR_TERMS; t++)
		solution.inverse[t][t] += !(used >> t & 1);
	invert(solution.inverse);
	for (size_t r = 0; r < NR_TERMS; r++)
		for (size_t c = 0; c < NR_TERMS; c++)
			solution.terms[r] += solution.inverse[r][c] * sums[c];
	for (size_t i = 0; i < data->nr; i++) {
		const struct trial *trial = &data->trials[i];

		solution.squares +=
			weight_of(data, trial) *
			pow(measured_time(trial) -
				    time_at(solution.terms, trial->workers),
			    2);
	}
	return solution;
}

/* The best with no term below zero. One with the first term alone always is. */
static struct solution solve_within_limits(const struct data *data)
{
	struct solution best = solve(data, 1U << TERM_SINGLE);

	for (unsigned int used = 3; used <= ALL_TERMS; used += 2) {
		const struct solution next = solve(data, used);

		if (next.terms[TERM_SINGLE] > 0 &&
		    next.terms[TERM_CONTENTION] >= 0 &&
		    next.terms[TERM_COHERENCE] >= 0 &&
		    next.squares < best.squares)
			best = next;
	}
	return best;
}

/* Student's t for a two-sided 95%. Beyond the table, it is within 1% of this. */
static double t_for(size_t freedom)
{
	static const double table[] = { 12.706, 4.303, 3.182, 2.776, 2.571 };

	return freedom <= ARRAY_SIZE(table) ?
		       table[freedom - 1] :
		       1.96 + 2.4 / ((double)freedom - 1);
}

/* How far a term's ratio to the first may be off, by the delta method. */
static double ratio_margin(const struct solution *free_fit,
			   const double terms[NR_TERMS], enum term term,
			   double scale)
{
	const double value = terms[term] / terms[TERM_SINGLE];
	const double variance =
		free_fit->inverse[term][term] -
		2 * value * free_fit->inverse[term][TERM_SINGLE] +
		value * value * free_fit->inverse[TERM_SINGLE][TERM_SINGLE];

	return scale * sqrt(fmax(variance, 0)) / terms[TERM_SINGLE];
}

static struct bounded around(double value, double margin)
{
	return (struct bounded){ value, fmax(value - margin, 0),
				 value + margin };
}

static struct bounded reciprocal(struct bounded of)
{
	return (struct bounded){ 1 / of.value, 1 / of.high, 1 / of.low };
}

static double peak(double contention, double coherence)
{
	return contention >= 1 ? 1 :
				 fmax(sqrt((1 - contention) / coherence), 1);
}

double law_throughput(const struct law *law, double workers)
{
	const double terms[NR_TERMS] = { 1, law->contention.value,
					 law->coherence.value };

	return law->single.value * workers / time_at(terms, workers);
}

static size_t count_sizes(const struct trial *trials, size_t nr)
{
	size_t sizes = 0;

	for (size_t i = 0; i < nr; i++)
		sizes += !i || trials[i].workers != trials[i - 1].workers;
	return sizes;
}

/* Repeats of one size count as their mean, so that noise is not taken for a misfit. */
static enum law_verdict judge_misses(struct law *law, const struct data *data)
{
	const size_t sizes = count_sizes(data->trials, data->nr);
	double squares = 0, steps = 0, last = 0;

	for (size_t first = 0, next = 0; first < data->nr; first = next) {
		const double workers = data->trials[first].workers;
		double miss = 0;

		for (; next < data->nr && data->trials[next].workers == workers;
		     next++)
			miss += log(data->trials[next].throughput /
				    law_throughput(law, workers));
		miss /= (double)(next - first);
		squares += miss * miss;
		steps += first ? pow(miss - last, 2) : 0;
		last = miss;
	}
	law->error = sqrt(squares / (double)(sizes - NR_TERMS));
	if (!(law->error <= MAX_ERROR))
		return LAW_TOO_FAR;
	return sizes >= PATTERN_SIZES && law->error > PATTERN_ERROR &&
			       steps < PATTERN_STATISTIC * squares ?
		       LAW_OTHER_SHAPE :
		       LAW_FITS;
}

/* Some size does more for each worker than the smallest, beyond any noise. */
static bool is_superlinear(const struct data *data)
{
	for (size_t i = 1; i < data->nr; i++)
		if (data->trials[i].workers > data->trials->workers &&
		    measured_time(&data->trials[i]) <
			    (1 - 2 * MAX_ERROR) * measured_time(data->trials))
			return true;
	return false;
}

int law_fit(struct law *law, const struct trial *trials, size_t nr)
{
	const size_t sizes = count_sizes(trials, nr);
	struct data data = { trials, nr };
	struct solution fit, free_fit;
	const double *terms = fit.terms;
	double scale;

	if (sizes < MIN_SIZES)
		return fail(
			"there are runs at %zu number%s of workers, and the law needs %d to tell its own error; add more, such as 1, 2, 4, 8 and 16",
			sizes, sizes == 1 ? "" : "s", MIN_SIZES);
	/* Weights from the measurements would favour the runs that were lucky. */
	for (size_t round = 0; round < ROUNDS; round++) {
		const struct solution next = solve_within_limits(&data);

		fit = next;
		data.weights_from = terms;
	}
	free_fit = solve(&data, ALL_TERMS);
	scale = t_for(nr - NR_TERMS) *
		sqrt(fit.squares / (double)(nr - NR_TERMS));

	law->single = reciprocal(around(
		terms[TERM_SINGLE],
		scale * sqrt(free_fit.inverse[TERM_SINGLE][TERM_SINGLE])));
	law->contention =
		around(terms[TERM_CONTENTION] / terms[TERM_SINGLE],
		       ratio_margin(&free_fit, terms, TERM_CONTENTION, scale));
	law->coherence =
		around(terms[TERM_COHERENCE] / terms[TERM_SINGLE],
		       ratio_margin(&free_fit, terms, TERM_COHERENCE, scale));
	law->bound = reciprocal(law->contention);
	law->best = (struct bounded){
		peak(law->contention.value, law->coherence.value),
		peak(law->contention.high, law->coherence.high),
		peak(law->contention.low, law->coherence.low),
	};

	law->verdict = judge_misses(law, &data);
	if (law->verdict != LAW_FITS && is_superlinear(&data))
		law->verdict = LAW_SUPERLINEAR;
	else if (law->contention.low > 1 + SLIGHT)
		law->verdict = LAW_COLLAPSES;
	return 0;
}
