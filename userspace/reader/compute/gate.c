// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/gate.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/units.h"
#include "common/util.h"

#define DIGITS "0123456789"

static int parse_subject(struct gate *gate, char *text)
{
	const char *metric = strsep(&text, ".");
	int found = find_name(metric_names, LOCKSTAT_NR_METRICS, metric);

#define LISTED(id, name, description) " " #name
	if (found < 0)
		return fail(
			"there is no metric '%s'; choose from" LOCKSTAT_METRICS(
				LISTED),
			metric);
	gate->metric = found;

	/* JSON's keys spell it without the point. */
	found = !text ? -1 :
		streq(text, "p999") ?
			STAT_P999 :
			find_name(statistic_names, NR_STATISTICS, text);
	if (found < 0)
		return fail(
			"the figure is missing or unknown; after '%s.' write rate, total, p50, p99 or p99.9",
			metric);
	gate->statistic = found;
	return 0;
}

/* Unlike strtod(), takes no sign, exponent, hexadecimal or "nan". */
static bool parse_decimal(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end > text && !*end && !text[strspn(text, DIGITS ".")];
}

static bool cut_suffix(char *text, const char *suffix)
{
	if (!has_suffix(text, suffix))
		return false;
	text[strlen(text) - strlen(suffix)] = '\0';
	return true;
}

static int parse_amount(struct gate *gate, char *text, bool per_operation)
{
	uint64_t ns;

	if (gate->statistic < STAT_P50) {
		if (has_suffix(text, per_operation ? "/s" : "/op"))
			return fail(
				"figures are for each %s; write '%s', or %s --ops",
				per_operation ? "operation" : "second",
				per_operation ? "/op" : "/s",
				per_operation ? "leave out" : "give");
		cut_suffix(text, per_operation ? "/op" : "/s");
	}
	if (gate->statistic == STAT_RATE)
		return parse_decimal(text, &gate->limit) ?
			       0 :
			       fail("the limit is no rate; write such as 500, 0.5 or +20%%");
	if (!parse_duration(text, &ns))
		return fail(
			"the limit is no duration; write such as 2ms, +1.5ms or +20%%");
	/* JSON's nanoseconds, taken for seconds, would make a gate that never fails. */
	if (ns && !text[strspn(text, DIGITS ".")])
		return fail("the limit has no unit; write such as %sms or %sns",
			    text, text);
	gate->limit = (double)ns;
	return 0;
}

static int parse_limit(struct gate *gate, char *text, bool per_operation)
{
	const int sign = *text == '+' ? 1 : *text == '-' ? -1 : 0;

	text += !!sign;
	if (cut_suffix(text, "%")) {
		if (!parse_decimal(text, &gate->limit))
			return fail(
				"the limit is no percentage; write such as +20%% or +2.5%%");
		if (!sign && gate->sense < 0)
			return fail(
				"the percentage needs a sign; write -%s%% for a fall",
				text);
		gate->kind = GATE_RELATIVE;
		gate->limit /= 100;
	} else {
		if (parse_amount(gate, text, per_operation))
			return -1;
		gate->kind = sign ? GATE_ABSOLUTE : GATE_LEVEL;
	}
	if (sign < 0)
		gate->limit = -gate->limit;
	return 0;
}

int gate_parse(struct gate *gate, const char *text, bool per_operation)
{
	char words[GATE_MAX_TEXT + 1], *end = words, *sign;

	*gate = (struct gate){ text };
	if (strlen(text) > GATE_MAX_TEXT)
		return fail(
			"it is longer than %d bytes; give one condition to each --fail-if",
			GATE_MAX_TEXT);
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (!isspace(*c))
			*end++ = (char)tolower(*c);
		/* "2 000" must not become one number, nor "1 5ms". */
		else if (end > words && isdigit((unsigned char)end[-1]) &&
			 isdigit(c[1]))
			*end++ = ',';
	}
	*end = '\0';

	sign = strpbrk(words, "<>");
	if (!sign)
		return fail(
			"it has no > or <; write such as 'wakeup.p99 > 2ms', in quotes");
	gate->sense = *sign == '>' ? 1 : -1;
	gate->or_equal = sign[1] == '=';
	*sign = '\0';
	if (parse_subject(gate, words))
		return -1;
	return parse_limit(gate, sign + 1 + gate->or_equal, per_operation);
}

static bool meets(const struct gate *gate, double value)
{
	return (value - gate->limit) * gate->sense > 0 ||
	       (gate->or_equal && value == gate->limit);
}

/* A percentile is somewhere in its bucket; the other figures are exact. */
static enum outcome judge_level(const struct gate *gate,
				const struct pair *pair, double value)
{
	const uint32_t bucket = lockstat_bucket(round_u64(value));
	bool low, high;

	if (gate->statistic < STAT_P50 ||
	    !pair->after.hists[gate->metric].count)
		return meets(gate, value) ? GATE_FAILED : GATE_PASSED;
	low = meets(gate, (double)lockstat_bucket_floor(bucket));
	high = bucket == LOCKSTAT_OVERFLOW_BUCKET ?
		       gate->sense > 0 :
		       meets(gate,
			     (double)(lockstat_bucket_floor(bucket + 1) - 1));
	return low != high ? GATE_UNDECIDED : low ? GATE_FAILED : GATE_PASSED;
}

static bool hides_stuck_wait(const struct gate *gate, const struct pair *pair)
{
	const struct metric_traits *traits = &metric_traits[gate->metric];

	switch (traits->view) {
	case LOCKSTAT_VIEW_RUNNABLE:
		return pair_got_stuck(pair, WAITING_RUNNABLE);
	case LOCKSTAT_VIEW_FUTEX:
		return !traits->idle && pair_got_stuck(pair, WAITING_LOCK);
	default:
		return false;
	}
}

enum outcome gate_judge(const struct gate *gate, const struct pair *pair)
{
	const struct change *change =
		&pair->changes[gate->metric][gate->statistic];

	if (hides_stuck_wait(gate, pair))
		return GATE_STUCK;
	if (gate->kind == GATE_LEVEL)
		return judge_level(gate, pair, change->after);
	if (!meets(gate, gate->kind == GATE_RELATIVE ?
				 relative_change(change) :
				 change->after - change->before))
		return GATE_PASSED;
	/* A gate such as "> -10%" asks for a gain, and no change fails it. */
	return change->direction || meets(gate, 0) ? GATE_FAILED :
						     GATE_UNDECIDED;
}

enum outcome gate_judge_all(const struct gate *gate,
			    const struct comparison *comparison)
{
	enum outcome worst = GATE_PASSED;

	for (size_t i = 0; i < comparison->nr_pairs; i++)
		worst = max_u64(worst, gate_judge(gate, &comparison->pairs[i]));
	return worst;
}
