// SPDX-License-Identifier: GPL-2.0
#include "common/period.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "common/util.h"

#define DAY 86400
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

/* A time as it was typed. */
struct moment {
	struct tm date, clock;
	enum {
		ANY_DAY,
		TODAY,
		YESTERDAY,
		WEEKDAY,
		DAY_OF_YEAR,
		FULL_DATE
	} day;
	bool has_clock, has_offset;
	long offset;
	/* An abbreviation that came without an offset, or NULL. */
	const char *zone;
	size_t zone_len;
};

static bool scan(const char **text, const char *format, struct tm *tm)
{
	struct tm found = { 0 };
	const char *rest = strptime(*text, format, &found);

	if (!rest)
		return false;
	*tm = found;
	*text = rest + strspn(rest, BLANKS);
	return true;
}

static bool scan_word(const char **text, const char *word)
{
	const size_t len = strlen(word);

	if (strncasecmp(*text, word, len) != 0)
		return false;
	*text += len + strspn(*text + len, BLANKS);
	return true;
}

static void scan_year(const char **text, struct moment *moment)
{
	struct tm tm;

	if (moment->day != DAY_OF_YEAR || strspn(*text, "0123456789") != 4 ||
	    !scan(text, "%Y", &tm))
		return;
	moment->date.tm_year = tm.tm_year;
	moment->day = FULL_DATE;
}

static void scan_date(const char **text, struct moment *moment)
{
	static const char *const dates[] = { "%4Y-%m-%d", "%4Y/%m/%d" };
	struct tm *tm = &moment->date;

	if (scan_word(text, "today"))
		moment->day = TODAY;
	else if (scan_word(text, "yesterday"))
		moment->day = YESTERDAY;
	else if (scan(text, "%a", tm))
		moment->day = WEEKDAY;
	/* date(1) and journalctl put the weekday before a date. */
	if (scan(text, "%b %d", tm) || scan(text, "%d %b", tm)) {
		moment->day = DAY_OF_YEAR;
		scan_year(text, moment);
	}
	if (strspn(*text, "0123456789") == 8 && scan(text, "%4Y%2m%2d", tm))
		moment->day = FULL_DATE;
	for (size_t i = 0; i < ARRAY_SIZE(dates); i++)
		if (strspn(*text, "0123456789") == 4 &&
		    scan(text, dates[i], tm))
			moment->day = FULL_DATE;
}

static void scan_clock(const char **text, struct moment *moment)
{
	static const char *const clocks[] = { "%I:%M:%S %p", "%I:%M %p",
					      "%I %p", "%H:%M:%S", "%H:%M" };
	const bool is_iso = moment->day == FULL_DATE && scan_word(text, "T");
	struct tm *tm = &moment->clock;

	for (size_t i = 0; !moment->has_clock && i < ARRAY_SIZE(clocks); i++)
		moment->has_clock = scan(text, clocks[i], tm);
	if (is_iso && !moment->has_clock)
		moment->has_clock = scan(text, "%2H%2M%2S", tm) ||
				    scan(text, "%2H%2M", tm);
	if (moment->has_clock && **text && strchr(".,", **text) &&
	    isdigit((unsigned char)(*text)[1]))
		*text += 1 + strspn(*text + 1, "0123456789");
	*text += strspn(*text, BLANKS);
}

static void scan_zone(const char **text, struct moment *moment)
{
	const char *rest;
	struct tm tm;

	moment->has_offset = scan_word(text, "UTC") || scan_word(text, "GMT") ||
			     scan_word(text, "Z");
	rest = *text + !!**text;
	if ((**text == '+' || **text == '-') &&
	    (scan(&rest, "%H:%M", &tm) || scan(&rest, "%2H%2M", &tm) ||
	     scan(&rest, "%H", &tm))) {
		moment->has_offset = true;
		moment->offset = (tm.tm_hour * 3600L + tm.tm_min * 60L) *
				 (**text == '-' ? -1 : 1);
		*text = rest + strspn(rest, LETTERS);
	} else if (!moment->has_offset && moment->has_clock) {
		moment->zone_len = strspn(*text, LETTERS);
		moment->zone = moment->zone_len ? *text : NULL;
		*text += moment->zone_len;
	}
	*text += strspn(*text, BLANKS);
}

static bool scan_moment(const char *text, struct moment *moment)
{
	*moment = (struct moment){ 0 };
	scan_date(&text, moment);
	scan_clock(&text, moment);
	if (!moment->day)
		scan_date(&text, moment);
	scan_zone(&text, moment);
	scan_year(&text, moment);
	return !*text && (moment->day || moment->has_clock);
}

/* The day that it is at @time where @moment is, as its midnight in UTC. */
static time_t day_at(const struct moment *moment, time_t time)
{
	struct tm tm;

	localtime_r(&time, &tm);
	time += moment->has_offset ? moment->offset : tm.tm_gmtoff;
	return time - time % DAY;
}

/*
 * Returns -1 if the local clock never read so. Where it did twice, this takes the
 * one that makes the period longer.
 */
static time_t on_day(const struct moment *moment, time_t day, bool is_end)
{
	const struct tm *clock = &moment->clock;
	const time_t reading = day + clock->tm_hour * 3600L +
			       clock->tm_min * 60L + clock->tm_sec;
	time_t found = -1;

	if (moment->has_offset)
		return reading - moment->offset;
	/* The offsets of the days before and after are the only candidates. */
	for (time_t near = reading - DAY; near <= reading + DAY; near += DAY) {
		struct tm tm;
		time_t time;

		localtime_r(&near, &tm);
		time = reading - tm.tm_gmtoff;
		localtime_r(&time, &tm);
		if (time + tm.tm_gmtoff != reading ||
		    (moment->zone && (strlen(tm.tm_zone) != moment->zone_len ||
				      strncasecmp(tm.tm_zone, moment->zone,
						  moment->zone_len) != 0)))
			continue;
		if (found < 0 || is_end)
			found = time;
	}
	return found;
}

static bool falls_on(const struct moment *moment, time_t day)
{
	const struct tm *date = &moment->date;
	struct tm tm;

	gmtime_r(&day, &tm);
	if (moment->day == WEEKDAY)
		return tm.tm_wday == date->tm_wday;
	return moment->day == ANY_DAY ||
	       (tm.tm_mon == date->tm_mon && tm.tm_mday == date->tm_mday);
}

/*
 * What lacks a date is the last such time before @now, or for an end the first
 * after @start. Returns -1 if there is no such day.
 */
static time_t find_day(const struct moment *moment, time_t now, time_t start)
{
	const bool is_end = start >= 0;
	struct tm date = moment->date;
	time_t day = day_at(moment, now);

	if (moment->day == TODAY || moment->day == YESTERDAY)
		return moment->day == TODAY ? day : day - DAY;
	if (moment->day == FULL_DATE) {
		day = timegm(&date);
		return falls_on(moment, day) ? day : -1;
	}
	day = day_at(moment, is_end ? start : now);
	for (int i = 0; i <= 366; i++, day += is_end ? DAY : -DAY) {
		const time_t time = on_day(moment, day, is_end);

		if (falls_on(moment, day) &&
		    (time < 0 || (is_end ? time > start : time <= now)))
			return day;
	}
	return -1;
}

/* "20m", "-20m" or "20m ago" */
static bool parse_ago(const char *text, uint64_t *ns)
{
	char *copy = xstrdup(text + (*text == '-'));
	char *ago = strcasestr(copy, "ago");
	bool parsed;

	if (ago && !ago[3 + strspn(ago + 3, BLANKS)])
		*ago = '\0';
	parsed = parse_duration(copy, ns);
	free(copy);
	return parsed;
}

/* @start_ns is the period's start if this is its end, and else NULL. */
static int parse_time(uint64_t *time_ns, const char *typed, uint64_t now_ns,
		      const uint64_t *start_ns)
{
	const char *option = start_ns ? "--until" : "--since";
	const char *text = typed + strspn(typed, BLANKS), *rest = text;
	struct moment moment;
	time_t time;
	uint64_t ago = 0;

	if ((scan_word(&rest, "now") && !*rest) || parse_ago(text, &ago)) {
		*time_ns = sub_saturating(now_ns, ago);
		return 0;
	}
	if (*text == '@' && !text[1 + strspn(text + 1, "0123456789." BLANKS)] &&
	    parse_duration(text + 1, time_ns))
		return 0;
	if (!scan_moment(text, &moment))
		return fail(
			"%s cannot be '%s'; give a time such as 20m, 03:00, 'yesterday 23:30', 2026-01-31T03:00Z or @SECONDS",
			option, typed);
	time = find_day(&moment, (time_t)(now_ns / NSEC_PER_SEC),
			start_ns ? (time_t)(*start_ns / NSEC_PER_SEC) : -1);
	if (time < 0)
		return fail(
			"%s cannot be '%s': there has been no such day since 1970; check the date",
			option, typed);
	time = on_day(&moment, time, start_ns);
	if (time < 0)
		return fail(
			"%s cannot be '%s': this host's clock did not show that time%s; add an offset, such as +01:00 or UTC",
			option, typed, moment.zone ? " and zone" : " that day");
	*time_ns = min_u64(time, UINT64_MAX / NSEC_PER_SEC) * NSEC_PER_SEC;
	return 0;
}

int period_parse(struct period *period, const char *since, const char *until,
		 uint64_t now_ns)
{
	tzset();
	period->to_ns = now_ns;
	if (parse_time(&period->from_ns, since, now_ns, NULL) ||
	    (until &&
	     parse_time(&period->to_ns, until, now_ns, &period->from_ns)))
		return -1;
	if (period->from_ns >= now_ns)
		return fail(
			"--since is %s, and it is now %s; give an earlier time",
			format_moment(period->from_ns).text,
			format_moment(now_ns).text);
	if (period->from_ns >= period->to_ns)
		return fail(
			"--since must be longer ago than --until, but they are %s and %s; write, say, --since 20m --until 10m",
			format_moment(period->from_ns).text,
			format_moment(period->to_ns).text);
	period->to_ns = min_u64(period->to_ns, now_ns);
	return 0;
}

struct figure format_local(uint64_t since_1970_ns, const char *format)
{
	const time_t seconds = (time_t)(since_1970_ns / NSEC_PER_SEC);
	struct figure figure;
	struct tm tm;

	if (!localtime_r(&seconds, &tm) ||
	    !strftime(figure.text, sizeof(figure.text), format, &tm))
		return (struct figure){ "?" };
	return figure;
}

struct figure format_moment(uint64_t since_1970_ns)
{
	const struct figure zone = format_local(since_1970_ns, "%Z");

	if (streq(format_local(since_1970_ns, "%z").text, "+0000"))
		return format_local(since_1970_ns, "%F %T UTC");
	/* Some zones have only a number for a name. */
	return format_local(since_1970_ns, isalpha((unsigned char)*zone.text) ?
						   "%F %T %z %Z" :
						   "%F %T %z");
}

static struct figure format_iso(uint64_t since_1970_ns)
{
	const struct figure local = format_local(since_1970_ns, "%FT%T%z");

	return has_suffix(local.text, "+0000") ? format_time(since_1970_ns) :
						 local;
}

char *period_options(struct period period)
{
	return xasprintf("--since %s --until %s",
			 format_iso(period.from_ns).text,
			 format_iso(period.to_ns).text);
}
