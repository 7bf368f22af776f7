// SPDX-License-Identifier: GPL-2.0
/* Asking the profile about a time, and any recording about a selection. */
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"
#include "tracer/profile/excerpt.h"
#include "tracer/recording/writer.h"
#include "unit.h"

#define S(seconds) ((uint64_t)(seconds) * NSEC_PER_SEC)

#define ID_A "abc1000000000000000000000000000000000000000000000000000000000000"
#define ID_B "abc2000000000000000000000000000000000000000000000000000000000000"
#define APP "/system.slice/app.service"
#define POD_A "/kubepods/pod11111111-2222-3333-4444-555555555555"
#define POD_B "/kubepods/pod66666666-2222-3333-4444-555555555555"

static const struct boot_id this_boot = { "11111111111111111111111111111111" };
static const struct boot_id last_boot = { "22222222222222222222222222222222" };

/* The host booted 1,000 s before it. */
static uint64_t now_ns;
static char folder[32];

static struct {
	FILE *file;
	struct writer *writer;
	uint64_t number, last_row;
} out;

static void begin_profile(void)
{
	snprintf(folder, sizeof(folder), "/tmp/profile.XXXXXX");
	assert_non_null(mkdtemp(folder));
	setenv("D", folder, 1);
	now_ns = realtime_ns();
	out.number = 0;
}

static void end_profile(void)
{
	expect_output("rm -r $D", "");
}

/* At the uptime @start, the wall clock showed a time that is now @ago. */
static void begin_dated(const struct boot_id *boot, int start, int ago)
{
	const struct recording_head head = {
		"v",
		"h",
		"k",
		RECORDING_STACKS | RECORDING_CHOSEN_ONLY,
		S(start),
		now_ns - S(ago),
		.sample_period = 1,
		.scope = "/",
		.stack_rate = 300,
	};
	char *path = segment_path(folder, ++out.number, boot);

	out.file = fopen(path, "w");
	if (!out.file)
		die("cannot write %s", path);
	out.writer = writer_new(out.file, &head);
	/* No row means the same in two segments. */
	out.last_row = 10 - out.number;
	free(path);
}

static void begin(int start)
{
	begin_dated(&this_boot, start, 1000 - start);
}

static void progress(int time, uint64_t lost)
{
	writer_progress(out.writer,
			&(struct recording_progress){ S(time), lost });
}

static void end_losing(int time, uint64_t lost)
{
	writer_end(out.writer, &(struct recording_progress){ S(time), lost });
	fclose(out.file);
}

static void end(int time)
{
	end_losing(time, 0);
}

/* As serve leaves the newest. */
static void end_unfinished(int time)
{
	FILE *file = out.file;
	off_t size;

	progress(time, 0);
	size = ftello(file);
	writer_end(out.writer, &(struct recording_progress){ 0 });
	fflush(file);
	assert_int_equal(ftruncate(fileno(file), size), 0);
	fclose(file);
}

static uint64_t cgroup(const char *path, const char *pod)
{
	struct recorded_cgroup record = { ++out.last_row, 1, path };

	if (pod)
		memcpy(record.k8s, (const char *[]){ "shop", pod, "server" },
		       sizeof(record.k8s));
	writer_cgroup(out.writer, &record);
	return record.row;
}

static struct wait lock_wait(uint32_t pid, int start, int runnable, int stop)
{
	static const struct symbol place = { SYMBOL_DATA, "big_lock", "/app",
					     8,		  0,	      40 };
	static const struct symbol site = { SYMBOL_CODE, "take", "/app", 99,
					    9 };
	static const struct symbol *frames[] = { &site };
	static const struct stack stack = { CUT_NONE, 1, frames };

	return (struct wait){ LOCKSTAT_EVENT_LOCK,
			      LOCKSTAT_EVENT_HANDOFF,
			      .start_ns = S(start),
			      .runnable_ns = S(runnable),
			      .end_ns = S(stop),
			      .thread = { pid, pid, .process = "app" },
			      .stack = &stack,
			      .place = &place,
			      .chance = LOCKSTAT_CERTAIN };
}

static void add_in(uint64_t row, uint32_t pid, int start, int stop)
{
	struct wait wait = lock_wait(pid, start, stop, stop);

	wait.cgroup_row = row;
	writer_wait(out.writer, &wait);
}

static void add(uint32_t pid, int start, int stop)
{
	add_in(0, pid, start, stop);
}

/* Between two uptimes of this boot, which may be negative. */
static struct recording *excerpt(int from, int to)
{
	const struct profile_range range = { folder,
					     S(1000 - from),
					     S(1000 - to),
					     { this_boot, S(1000), now_ns } };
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
	assert_int_equal(recording->head.realtime_ns, now_ns - S(880));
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
	end_profile();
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
	end_profile();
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
	assert_int_equal(recording->head.realtime_ns, now_ns - S(1300));
	expect_wait(recording, 10000007, 5010, 5020);
	expect_wait(recording, 8, 5030, 5040);
	expect_wait(recording, 7, 5410, 5430);
	expect_no_more(recording, 200);

	recording = excerpt(-1000, 0);
	expect_wait(recording, 7, 5010, 5020);
	expect_wait(recording, 8, 5030, 5040);
	expect_no_more(recording, 100);
	end_profile();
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
	end_profile();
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
	end_profile();
}

/* Each wait is twice as long as the last, so a sum tells which are in it. */
static void write_tenants(void)
{
	begin_profile();
	begin(100);
	add_in(cgroup(APP, NULL), 1, 100, 101);
	add_in(cgroup(POD_A "/" ID_A, "web-0"), 2, 100, 102);
	add_in(cgroup(APP "/worker", NULL), 3, 100, 104);
	end(200);
	begin(200);
	add_in(cgroup(POD_B "/" ID_B, "web-0"), 4, 200, 208);
	add_in(cgroup(APP, NULL), 1, 200, 216);
	add(5, 200, 232);
	end(300);
	begin(300);
	end_unfinished(400);
}

#define ASK(command) "lockstat-trace " command " --dir $D --since 1h "
#define SECONDS " --json 2>/dev/null | jq '[.waits[].total_ns] | add / 1e9'"
#define SCOPE                                                                  \
	" --json 2>/dev/null | jq -r '.recording | \"\\(.scope_kind) \\(.scope): \\(.waits)\"'"
#define FIRST "lockstat-trace slowest -i $D/segment-00000001-* "

TEST(profile_selects_what_has_gone)
{
	write_tenants();
	expect_output(ASK("slowest") SECONDS, "63");
	expect_output(ASK("slowest") "--cgroup /" SECONDS, "63");
	expect_output(ASK("slowest") "--unit app" SECONDS, "21");
	expect_output(
		ASK("slowest") "--cgroup /sys/fs/cgroup/kubepods/" SECONDS,
		"10");
	expect_output(ASK("slowest") "--pod shop/web-0" SECONDS, "10");
	expect_output(ASK("slowest") "--container containerd://ABC2" SECONDS,
		      "8");
	expect_output(ASK("slowest") "--pid 1" SECONDS, "17");
	expect_output(ASK("slowest") "--pid 5 --pid 1 --unit app" SECONDS,
		      "53");
	expect_output(ASK("slowest") "--pid 5 --unit app" SCOPE,
		      "cgroup " APP ", process 5: 4");
	expect_output(
		ASK("locks") "--pid 1 --json 2>/dev/null |"
			     " jq -c '[.locks[] | .name, .wait.count, (.waiting_sites | length)]'",
		"[\"big_lock\",2,1]");
	expect_error(ASK("locks") "--container abc", "give more of it");
	expect_error(ASK("locks") "--container web", "--container cannot be");
	expect_error(ASK("locks") "--container abd", "the container 'abd'");
	expect_error(ASK("locks") "--unit db", "the unit 'db'");
	expect_error(ASK("locks") "--pid 6", "no process 6");
	expect_error(ASK("locks") "--pid x", "--pid cannot be");
	end_profile();
}

TEST(profile_selections_work_on_one_recording)
{
	write_tenants();
	expect_output(FIRST "--unit app" SECONDS, "5");
	expect_output(FIRST "--pod shop/web-0/server" SECONDS, "2");
	expect_output(FIRST "--pid 3" SCOPE, "process 3: 1");
	expect_output(
		"lockstat-trace slowest -i samples/recording-1.rec --pid 246" SCOPE,
		"command ./contend, only process 246: 351");
	expect_error(FIRST "--container abc2", "the container 'abc2'");
	end_profile();
}

#define UNDATED " 2>&1 >/dev/null | sed -E \"s/20[-0-9: ]+ UTC/T/g; s|$D|D|\""

TEST(profile_says_what_it_lacks)
{
	write_tenants();
	expect_output(
		ASK("locks") UNDATED,
		"lockstat-trace: the profile has nothing for the 45.0min from T to T; the report leaves that time out\n"
		"lockstat-trace: the profile has nothing for the 600s from T to T; the report leaves that time out");
	expect_error(ASK("locks") "--until 30m", "which is 900s to 600s ago");

	/* The first record after the head gets a length that no record has. */
	expect_output(
		"f=$(echo $D/segment-00000002-*); at=$((21 + 2 + $(od -An -tu1 -j22 -N1 $f)));"
		"printf '\\6\\377\\377\\177' | dd of=$f bs=1 seek=$at conv=notrunc status=none;" ASK(
			"slowest") "--json 2>$T/err | jq -c '.recording | [.waits, .duration_ns / 1e9]';"
				   "grep -c 'is damaged at byte' $T/err",
		"[3,200]\n1");
	expect_output("rm $D/segment-00000002-*", "");
	expect_error("lockstat-trace locks --dir $D --since 780s --until 740s",
		     "has a gap from");
	expect_error("rm $D/*;" ASK("locks"), "holds no profile yet");
	end_profile();
}

TEST(profile_options_that_contradict)
{
	expect_error("lockstat-trace locks --since 1h --dir $T/none",
		     "start lockstat-trace.service");
	expect_error("lockstat-trace locks --since 1h -i a.rec",
		     "give only one");
	expect_error("lockstat-trace locks --since 1h --diff a b",
		     "leave out --since");
	expect_error("lockstat-trace slowest --until 1h", "add --since");
	expect_error("lockstat-trace slowest --dir $T", "add --since");
	expect_error("lockstat-trace slowest --since 1m --until 1m",
		     "longer ago");
}
