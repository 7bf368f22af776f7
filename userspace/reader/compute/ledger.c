// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/ledger.h"

#include <stdlib.h>

#include "common/util.h"

static void enter(struct ledger *ledger, const struct samples *samples)
{
	for (size_t i = 0; i < samples->nr_culprits; i++)
		*APPEND(ledger->paths, ledger->nr) = samples->culprits[i].path;
}

static int by_path(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

void ledger_open(struct ledger *ledger, const struct snapshot *snapshot)
{
	*ledger = (struct ledger){ 0 };
	enter(ledger, &snapshot->overflow);
	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		enter(ledger, &snapshot->cgroups[i].own);
		enter(ledger, &snapshot->cgroups[i].retired);
	}
	if (ledger->nr)
		qsort(ledger->paths, ledger->nr, sizeof(char *), by_path);
	ledger->sums = xcalloc(ledger->nr, sizeof(*ledger->sums));
}

void ledger_close(struct ledger *ledger)
{
	free(ledger->paths);
	free(ledger->sums);
}

/* How many paths sort before @path followed by the byte @next. */
static size_t place_of(const struct ledger *ledger, const char *path, int next)
{
	const size_t len = strlen(path);
	size_t low = 0, high = ledger->nr;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const char *other = ledger->paths[middle];
		const int order = strncmp(other, path, len);

		if (order ? order < 0 : (unsigned char)other[len] < next)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void owe(struct account *account, size_t culprit, struct blame blame)
{
	/* account_settle() knows a sum that is in use by its time. */
	if (blame.ns)
		*APPEND(account->debts, account->nr) =
			(struct debt){ culprit, blame };
}

void account_add(struct account *account, struct samples *sum,
		 const struct ledger *ledger, const struct samples *samples)
{
	struct samples rest = *samples;

	for (size_t i = 0; i < samples->nr_culprits; i++)
		owe(account, place_of(ledger, samples->culprits[i].path, 0),
		    samples->culprits[i].blame);
	rest.nr_culprits = 0;
	samples_add(sum, &rest);
}

void account_take(struct account *account, struct account *other)
{
	/* Only the shorter is copied, so a long chain copies nothing twice. */
	const struct account shorter = account->nr < other->nr ? *account :
								 *other;

	if (account->nr < other->nr)
		*account = *other;
	for (size_t i = 0; i < shorter.nr; i++)
		owe(account, shorter.debts[i].culprit, shorter.debts[i].blame);
	free(shorter.debts);
	*other = (struct account){ 0 };
}

void account_settle(struct account *account, struct samples *sum,
		    const struct ledger *ledger, const char *self, bool subtree)
{
	const size_t same = place_of(ledger, self, 0);
	const size_t same_end = place_of(ledger, self, 1);
	const char *stem = streq(self, "/") ? "" : self;
	const size_t below = place_of(ledger, stem, '/');
	const size_t below_end = subtree ? place_of(ledger, stem, '/' + 1) : 0;
	size_t kept = 0;

	for (size_t i = 0; i < account->nr; i++) {
		const struct debt debt = account->debts[i];
		struct blame *total = &ledger->sums[debt.culprit];

		if ((debt.culprit >= same && debt.culprit < same_end) ||
		    (debt.culprit >= below && debt.culprit < below_end))
			total = &sum->unnamed[BLAME_SELF];
		else if (!total->ns)
			account->debts[kept++] = debt;
		blame_add(total, debt.blame);
	}
	account->nr = kept;
	for (struct debt *debt = account->debts; kept--; debt++) {
		debt->blame = ledger->sums[debt->culprit];
		ledger->sums[debt->culprit] = (struct blame){ 0 };
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct debt *a = left, *b = right;

	return a->blame.ns != b->blame.ns ?
		       compare_u64(b->blame.ns, a->blame.ns) :
		       compare_u64(a->culprit, b->culprit);
}

uint64_t account_list(const struct account *account, struct samples *sum,
		      const struct ledger *ledger, size_t limit)
{
	const size_t nr = min_u64(account->nr, limit);
	struct debt *debts = account->debts;
	uint64_t others = 0;

	if (!nr)
		return 0;
	/* Keep the largest in order at the front, and leave the rest unsorted. */
	qsort(debts, nr, sizeof(*debts), largest_first);
	for (size_t i = nr; i < account->nr; i++) {
		const struct debt debt = debts[i];
		size_t place = nr;

		while (place && largest_first(&debt, &debts[place - 1]) < 0)
			place--;
		if (place < nr) {
			debts[i] = debts[nr - 1];
			memmove(&debts[place + 1], &debts[place],
				(nr - 1 - place) * sizeof(*debts));
			debts[place] = debt;
		}
		others = add_saturating(others, debts[i].blame.ns);
	}
	sum->culprits = xcalloc(nr, sizeof(*sum->culprits));
	sum->nr_culprits = nr;
	for (size_t i = 0; i < nr; i++)
		sum->culprits[i] = (struct culprit){
			.path = ledger->paths[debts[i].culprit],
			.blame = debts[i].blame,
		};
	return others;
}
