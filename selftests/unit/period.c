// SPDX-License-Identifier: GPL-2.0
/* --since and --until take times as people type them. */
#include "common/period.h"

#include <time.h>

#include "unit.h"

/* Wednesday 2026-12-30, 09:15:20 in Berlin. */
#define NOW 1798618520
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"

static int parse(struct period *period, const char *since, const char *until)
{
	int err;

	setenv("TZ", BERLIN, 1);
	err = period_parse(period, since, until, NOW * NSEC_PER_SEC);
	setenv("TZ", "UTC", 1);
	tzset();
	return err;
}

static void expect_period(const char *since, const char *until,
			  const char *from, const char *to)
{
	struct period period;

	if (parse(&period, since, until))
		assert_string_equal(last_error(), since);
	assert_string_equal(format_time(period.from_ns).text, from);
	assert_string_equal(format_time(period.to_ns).text,
			    to ?: "2026-12-30T08:15:20Z");
}

TEST(period_starts_in_any_usual_form)
{
	static const char *const forms[][12] = {
		{ "2026-12-30T07:55:20Z", "20m", "1200", "20 min ago", "-20m",
		  " 20m\r" },
		{ "2026-12-30T02:00:00Z", "03:00", "3:00", "03:00:00", "3am",
		  "3:00 AM", "today 03:00", "03:00 CET", "02:00 UTC", "02:00z",
		  "Wed 03:00", "03:00\r" },
		{ "2026-12-29T22:30:00Z", "yesterday 23:30", "23:30", "11:30pm",
		  "Yesterday  23:30", "23:30 yesterday", "tuesday 23:30",
		  "Dec 29 23:30:00", "17:30 -05:00", "@1798583400",
		  "@1798583400.25" },
		{ "2026-12-29T22:30:00Z", "2026-12-29T23:30",
		  "2026-12-29 23:30:00", "2026-12-29T22:30:00Z",
		  "2026-12-29T23:30:00.123456+01:00",
		  "2026-12-30T04:00:00+0530", "2026-12-29T23:30+01",
		  "20261229T223000Z", "2026/12/29 23:30",
		  "2026-12-29 23:30:00 +0100 CET",
		  "Tue 2026-12-29 23:30:00 CET", "2026-12-29t22:30:00z" },
		{ "2026-12-28T23:00:00Z", "yesterday", "2026-12-29", "Tue",
		  "dec 29" },
		{ "2026-12-29T22:30:00Z", "Tue Dec 29 23:30:00 CET 2026",
		  "29 Dec 23:30", "29 Dec 2026 23:30" },
		/* Not yet today, and not yet this year. */
		{ "2026-12-23T09:00:00Z", "Wed 10:00" },
		{ "2025-12-30T23:00:00Z", "Dec 31" },
		{ "2026-07-01T01:00:00Z", "2026-07-01 03:00",
		  "Jul 1 03:00 CEST" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		for (size_t j = 1; j < ARRAY_SIZE(forms[i]) && forms[i][j]; j++)
			expect_period(forms[i][j], NULL, forms[i][0], NULL);
}

TEST(period_ends_at_the_first_such_time_after_its_start)
{
	expect_period("23:30", "00:30", "2026-12-29T22:30:00Z",
		      "2026-12-29T23:30:00Z");
	expect_period("yesterday 03:00", "04:00", "2026-12-29T02:00:00Z",
		      "2026-12-29T03:00:00Z");
	expect_period("09:00", "10:00", "2026-12-30T08:00:00Z", NULL);
	expect_period("03:00", "now", "2026-12-30T02:00:00Z", NULL);
	expect_period("03:00", "1h", "2026-12-30T02:00:00Z",
		      "2026-12-30T07:15:20Z");
}

TEST(period_takes_in_all_of_an_hour_that_came_twice)
{
	expect_period("2026-10-25 02:10", "02:20", "2026-10-25T00:10:00Z",
		      "2026-10-25T01:20:00Z");
	expect_period("2026-10-25 02:10 CET", NULL, "2026-10-25T01:10:00Z",
		      NULL);
}

TEST(period_errors_name_their_cause)
{
	static const char *const cases[][3] = {
		{ "last night", NULL, "give a time such as" },
		{ "25:00", NULL, "give a time such as" },
		{ "13pm", NULL, "give a time such as" },
		{ "12/29/2026", NULL, "give a time such as" },
		{ "03:00", "@1h", "--until cannot be '@1h'" },
		{ "2026-02-30", NULL, "no such day" },
		{ "1969-12-01", NULL, "no such day" },
		{ "2026-03-29 02:30", NULL, "did not show that time" },
		{ "03:00 PST", NULL, "add an offset" },
		{ "today 10:00", NULL, "give an earlier time" },
		{ "9999-01-01", NULL, "give an earlier time" },
		{ "0", NULL, "give an earlier time" },
		{ "03:00", "yesterday", "longer ago" },
	};
	struct period period;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(parse(&period, cases[i][0], cases[i][1]), -1);
		if (!strstr(last_error(), cases[i][2]))
			assert_string_equal(last_error(), cases[i][2]);
	}
}
