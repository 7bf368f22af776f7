// SPDX-License-Identifier: GPL-2.0
/* No report presents a few lucky samples of blame as a fact. */
#include "windows.h"

#define SAMPLE " --input samples/v1-sampled.txt --cgroup /app "
/* /app waits for 10 s. A million squares are an error of 33 ms. */
#define SCENE                                                                  \
	ROW("/a", 2, 1)                                                        \
	ROW("/b", 3, 1) ROW("/app", 4, 1) WAITS_1MS(preempt, 10000)
#define QUEUED(blame) SAVE("w", SCENE blame)
#define NOTE "lockstat --input w | grep -o 'blame: .*'"
#define ADVICE "lockstat blame --input w | sed -n '/^For/p; /^  Too/p'"
#define WORST "lockstat diagnose --input w | grep -o '/.* ran during [^ ]*'"
#define FOOTNOTE " with too few samples behind it; measure for longer."

TEST(rough_means_an_error_of_over_a_tenth)
{
	assert_false(blame_is_rough((struct blame){ 327680, 1 }));
	assert_true(blame_is_rough((struct blame){ 327679, 1 }));
}

TEST(rough_shares_are_marked_in_the_blame_table)
{
	expect_output("lockstat blame" SAMPLE "| sed -n '5,/^$/p' | tr -s ' '",
		      " /lucky 2.20s ~22.0% 100 : 100\n"
		      " /hog 2.00s 20.0% 100 : 100\n"
		      " other neighbours 5.00s 50.0%\n"
		      " its own threads 500ms 5.0%\n"
		      " an idle CPU waking up 10.0ms ~0.1%\n"
		      " unknown 90.0ms 0.9%\n"
		      " former neighbours 200ms 2.0%\n"
		      "~ marks a share" FOOTNOTE "\n");
}

TEST(rough_neighbours_beyond_the_table_join_the_others)
{
	expect_output(
		QUEUED(BLAME("others", 100) SAMPLED(
			"/small", 100,
			1000000)) "for i in {1..8}; do sed -i \"\\$i blame culprit=/$i seat=$i ns=1225000000\" w; done;"
				  "lockstat blame --input w | grep other | tr -s ' '",
		" other neighbours 200ms ~2.0%");
}

TEST(rough_shares_have_one_footnote_in_report_and_diagnose)
{
#define ROUGH QUEUED(SAMPLED("/a", 9000, 1000000000) BLAME("self", 1000))
#define MARKS " --input w | grep -o '~[0-9.]*%\\|^~.*'"
	expect_output(ROUGH "lockstat" MARKS,
		      "~90.0%\n~ marks a share" FOOTNOTE);
	expect_output(
		ROUGH
		"sed -i '/^hist/s/10000\\b/10/g' w; lockstat diagnose" MARKS,
		"~90.0%\n~ marks a percentile or a share" FOOTNOTE);
}

TEST(rough_neighbour_does_not_displace_a_certain_one)
{
#define RIVALS(squares) QUEUED(BLAME("/a", 4500) SAMPLED("/b", 5500, squares))
	expect_output(
		RIVALS(1000000000) WORST ";" ADVICE ";" NOTE,
		"/a ran during 45.0%\nFor /app to wait less for /a:\nblame: 45.0% /a");
	expect_output(RIVALS(800000000) WORST ";" ADVICE,
		      "/b ran during ~55.0%\nFor /app to wait less for /b:");
}

TEST(rough_neighbour_of_one_sample_is_not_displaced_by_a_speck)
{
	expect_output(QUEUED(BLAME("/a", 10) SAMPLED("/b", 9990, 92946000000))
			      WORST,
		      "/b ran during ~99.9%");
}

TEST(rough_neighbour_near_the_threshold_gets_no_advice)
{
	expect_output(
		QUEUED(SAMPLED("/a", 1500, 100000000) BLAME("self", 8500))
			ADVICE,
		"For /app to wait less for /a:\n  Too few samples to tell whether a change is worth it; measure for longer.");
	expect_output(QUEUED(SAMPLED("/a", 1500, 50000000) BLAME("self", 8500))
			      ADVICE,
		      "For /app to wait less for /a:");
	expect_output(QUEUED(SAMPLED("/a", 900, 100000000) BLAME("self", 9100))
			      ADVICE,
		      "");
	/* Nor does it stand in the way of advice that is sure. */
	expect_output(QUEUED(SAMPLED("/a", 3000, 1000000000) BLAME("/b", 1000)
				     BLAME("self", 6000)) ADVICE,
		      "For /app to wait less for /b:");
}

TEST(rough_crowd_does_not_hide_the_main_culprit)
{
	expect_output(QUEUED(BLAME("/a", 1000) BLAME("unknown", 2000)
				     BLAME("others", 7000)) NOTE,
		      "blame: 10.0% /a, and 70.0% other neighbours");
	expect_output(QUEUED(BLAME("/a", 6000) BLAME("others", 4000)) NOTE,
		      "blame: 60.0% /a");
	expect_output(QUEUED(BLAME("idle", 10) BLAME("others", 9990)) NOTE,
		      "blame: 99.9% other neighbours");
}
