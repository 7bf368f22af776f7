// SPDX-License-Identifier: GPL-2.0
/* Asking the profile about a time. */
#include "../scenes/profile.h"

#include "folder.h"
#include "tracer/profile/excerpt.h"
#include "unit.h"

static const struct boot_id last_boot = { "22222222222222222222222222222222" };

static char folder[32];

static void begin_profile(void)
{
	snprintf(folder, sizeof(folder), "/tmp/profile.XXXXXX");
	assert_non_null(mkdtemp(folder));
	write_profile_to(folder);
}

/* Between two uptimes of this boot, which may be negative. */
static struct recording *excerpt(int from, int to)
{
	const struct profile_range range = { folder,
					     S(1000 - from),
					     S(1000 - to),
					     { this_boot, S(1000),
					       out.now_ns } };
	struct recording *recording =
		excerpt_open(&range, &(struct selection){ 0 });

	if (!recording)
		die("%s", last_error());
	return recording;
}

static struct wait expect_wait(struct recording *recording, uint32_t pid,
			       int start, int stop)
{
	struct wait wait;

	assert_true(recording_next(recording, &wait));
	assert_int_equal(wait.thread.pid, pid);
	assert_int_equal(wait.start_ns, S(start));
	assert_int_equal(wait.end_ns, S(stop));
	return wait;
}

static void expect_no_more(struct recording *recording, int seconds)
{
	struct wait wait;

	assert_false(recording_next(recording, &wait));
	assert_int_equal(recording_ns(recording), S(seconds));
	recording_close(recording);
}

TEST(profile_clips_waits_to_the_range)
{
	struct wait wait = lock_wait(3, 140, 180, 190), first;
	struct recording *recording;

	begin_profile();
	begin(100);
	add(1, 101, 120);
	add(2, 110, 130);
	wait.convoy_throttled_ns = S(20);
	wait.throttled_ns = S(5);
	wait.chance = 1000;
	wait.waker_chance = 500;
	writer_wait(out.writer, &wait);
	add(4, 150, 160);
	end(200);
	begin(200);
	add(5, 201, 202);
	end(300);
	begin(300);
	add(6, 7, 390);
	end_unfinished(400);

	recording = excerpt(120, 150);
	assert_int_equal(recording->head.realtime_ns, out.now_ns - S(880));
	assert_int_equal(recording->head.stack_rate, 300);
	assert_int_equal(recording->head.flags,
			 RECORDING_STACKS | RECORDING_CHOSEN_ONLY);
	assert_int_equal(recording->state, RECORDING_WHOLE);
	first = expect_wait(recording, 2, 120, 130);
	assert_int_equal(first.flags, LOCKSTAT_EVENT_HANDOFF);
	wait = expect_wait(recording, 3, 140, 150);
	assert_int_equal(wait.convoy_throttled_ns, S(5));
	assert_int_equal(wait.throttled_ns, 0);
	assert_int_equal(wait.flags, 0);
	assert_int_equal(wait.chance, 1000);
	assert_int_equal(wait.waker_chance, 500);
	wait = expect_wait(recording, 6, 120, 150);
	assert_ptr_equal(wait.stack, first.stack);
	assert_ptr_equal(wait.place, first.place);
	expect_no_more(recording, 30);
	remove_tree(folder);
}

TEST(profile_counts_only_the_time_that_was_recorded)
{
	struct recording *recording;

	begin_profile();
	begin(100);
	progress(110, 1);
	progress(130, 3);
	end_losing(200, 7);
	begin(500);
	add(1, 190, 520);
	add(2, 300, 530);
	progress(560, 10);
	end_losing(600, 99);

	recording = excerpt(120, 550);
	assert_int_equal(recording->progress.lost_waits, 6 + 10);
	assert_int_equal(recording->state, RECORDING_CUT);
	expect_wait(recording, 1, 190, 220);
	expect_wait(recording, 2, 500, 530);
	expect_no_more(recording, 80 + 50);

	recording = excerpt(0, 400);
	assert_int_equal(recording->head.start_ns, S(100));
	expect_wait(recording, 1, 190, 200);
	expect_no_more(recording, 100);
	remove_tree(folder);
}

TEST(profile_outlasts_reboots_and_a_stepped_clock)
{
	struct recording *recording;

	begin_profile();
	begin_dated(&last_boot, 5000, 1300);
	add(7, 5010, 5020);
	add(8, 5030, 5040);
	end(5100);
	/* The wall clock was a day slow. */
	begin_dated(&this_boot, 100, 86400);
	add(7, 110, 130);
	end(200);

	recording = excerpt(-1000, 1000);
	assert_int_equal(recording->head.realtime_ns, out.now_ns - S(1300));
	expect_wait(recording, 10000007, 5010, 5020);
	expect_wait(recording, 8, 5030, 5040);
	expect_wait(recording, 7, 5410, 5430);
	expect_no_more(recording, 200);

	recording = excerpt(-1000, 0);
	expect_wait(recording, 7, 5010, 5020);
	expect_wait(recording, 8, 5030, 5040);
	expect_no_more(recording, 100);
	remove_tree(folder);
}

TEST(profile_ends_a_boot_before_the_next)
{
	struct recording *recording;

	begin_profile();
	/* The wall clock was fast: this would lie in the next boot. */
	begin_dated(&last_boot, 5000, 900);
	add(7, 5010, 5020);
	end(5100);
	begin(100);
	end(200);

	expect_no_more(excerpt(100, 200), 100);
	recording = excerpt(-100, 0);
	expect_wait(recording, 7, 5010, 5020);
	expect_no_more(recording, 100);
	remove_tree(folder);
}

TEST(profile_keeps_shared_locks_of_one_name_apart)
{
	struct symbol places[] = {
		{ SYMBOL_SHARED, "", "/dev/zero", .device = 1, .inode = 5 },
		{ SYMBOL_SHARED, "", "/dev/zero", .device = 1, .inode = 6 },
	};
	struct recording *recording;

	begin_profile();
	for (int start = 100; start < 300; start += 100) {
		struct wait wait = lock_wait(1, start, start + 1, start + 1);

		begin(start);
		for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
			wait.place = &places[i];
			writer_wait(out.writer, &wait);
		}
		end(start + 100);
	}
	recording = excerpt(100, 300);
	/* And the call site. */
	assert_int_equal(recording->symbols.nr, 2 + 1);
	recording_close(recording);
	remove_tree(folder);
}
