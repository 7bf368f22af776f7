// SPDX-License-Identifier: GPL-2.0
/* The recording format: what is written is read, however the file ends. */
#include "unit.h"

#include "tracer/recording/reader.h"
#include "tracer/recording/writer.h"

#define SAMPLE "samples/recording-1.rec"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Spelled out from docs/formats.md, with no help from the writer. */
#define HEAD_BYTES                                                             \
	"lockstat-recording 1\n"                                               \
	"\1\21"                                                                \
	"\1v\1h\1k"                                                            \
	"\1\144\0\0\1\4\2\0\1/\1"
#define THREAD_BYTES                                                           \
	"\3\13"                                                                \
	"\1\12\13\1\2\0\4\1t\1p"
#define WAIT_FIELDS(type, thread)                                              \
	type "\1\3\310\1\50\7\5\2\1\10\1\0\0" thread "\0\0\0\0\0"
#define WAIT_BYTES "\6\24" WAIT_FIELDS("\2", "\1")
#define END_BYTES                                                              \
	"\10\5"                                                                \
	"\254\2\3\4\5"

static struct recording *read_bytes(const char *bytes, size_t size)
{
	return recording_read(fmemopen((char *)bytes, size, "r"), "bytes");
}

#define READ(bytes) read_bytes(bytes, sizeof(bytes) - 1)

static void expect_state(struct recording *recording,
			 enum recording_state state, uint64_t nr_waits)
{
	assert_non_null(recording);
	assert_int_equal(recording->state, state);
	assert_int_equal(recording->nr_waits, nr_waits);
	recording_close(recording);
}

TEST(recording_is_as_documented)
{
	struct recording *recording =
		READ(HEAD_BYTES THREAD_BYTES WAIT_BYTES END_BYTES);
	struct wait wait;

	assert_true(recording_next(recording, &wait));
	assert_int_equal(wait.type, LOCKSTAT_EVENT_LOCK);
	assert_int_equal(wait.cpu, 3);
	assert_int_equal(wait.start_ns, 200);
	assert_int_equal(wait.runnable_ns, 240);
	assert_int_equal(wait.end_ns, 252);
	assert_int_equal(wait.throttled_ns, 5);
	assert_int_equal(wait.convoy_throttled_ns, 2);
	assert_int_equal(wait.thread.tid, 11);
	assert_int_equal(wait.thread.ns_tid, 2);
	assert_false(recording_next(recording, &wait));
	assert_int_equal(recording->head.usable_cpus, 2);
	assert_int_equal(recording_ns(recording), 200);
	assert_int_equal(recording->progress.lost_waits, 3);
	expect_state(recording, RECORDING_WHOLE, 1);
}

TEST(recording_skips_what_later_releases_add)
{
	expect_state(READ(HEAD_BYTES THREAD_BYTES
			  "\143\2xy"
			  "\6\25" WAIT_FIELDS("\2", "\1") "\7"
							  "\6\24" WAIT_FIELDS(
								  "\77", "\1")
								  END_BYTES),
		     RECORDING_WHOLE, 1);
}

TEST(recording_opens_up_to_damage)
{
	expect_state(READ(HEAD_BYTES THREAD_BYTES WAIT_BYTES "\0\0\0\0"),
		     RECORDING_CUT, 1);
	expect_state(READ(HEAD_BYTES THREAD_BYTES WAIT_BYTES
			  "\6\24" WAIT_FIELDS("\2", "\2") END_BYTES),
		     RECORDING_DAMAGED, 1);
	expect_state(
		READ(HEAD_BYTES THREAD_BYTES WAIT_BYTES END_BYTES HEAD_BYTES),
		RECORDING_DAMAGED, 1);
}

static FILE *scratch_file(void)
{
	FILE *file = tmpfile();

	if (!file)
		die("tmpfile failed");
	return file;
}

TEST(recording_keeps_limits_and_late_names)
{
	const struct recording_head head = { "v", "h", "k", .sample_period = 1,
					     .scope = "" };
	struct symbol frame = { SYMBOL_JIT, "", "", 0x1000 };
	const struct symbol *frames[] = { &frame };
	const struct stack stack = { CUT_NO_TABLES, 1, frames };
	struct wait wait = { LOCKSTAT_EVENT_PARK, .stack = &stack };
	FILE *file = scratch_file();
	struct writer *writer = writer_new(file, &head);
	struct recording *recording;

	writer_wait(writer, &wait);
	writer_cgroup(writer,
		      &(struct recorded_cgroup){ 7, 1, "/a", 20, 100, 5 });
	frame.name = "late";
	writer_rename(writer, &frame);
	writer_end(writer, &(struct recording_progress){ 0 });
	assert_int_equal(fseek(file, 0, SEEK_SET), 0);

	recording = recording_read(file, "file");
	assert_true(recording_next(recording, &wait));
	assert_string_equal(wait.stack->frames[0]->name, "late");
	assert_int_equal(wait.stack->cut, CUT_NO_TABLES);
	assert_int_equal(recording_cgroup(recording, 7)->quota_ns, 20);
	assert_int_equal(recording_cgroup(recording, 7)->burst_ns, 5);
	expect_state(recording, RECORDING_WHOLE, 1);
}

static size_t load_sample(char *bytes, size_t room)
{
	FILE *file = fopen(SAMPLE, "r");
	size_t size;

	if (!file)
		die("cannot open " SAMPLE);
	size = fread(bytes, 1, room, file);
	fclose(file);
	return size;
}

TEST(recording_opens_up_to_any_cut)
{
	static char bytes[1 << 16];
	const size_t size = load_sample(bytes, sizeof(bytes));
	uint64_t nr_waits = 0;

	for (size_t cut = 200; cut < size; cut += cut < size - 100 ? 61 : 1) {
		struct recording *recording = read_bytes(bytes, cut);

		assert_in_range(recording->nr_waits, nr_waits, nr_waits + 3);
		nr_waits = recording->nr_waits;
		expect_state(recording, RECORDING_CUT, nr_waits);
	}
	assert_int_equal(nr_waits, 351);
}

TEST(recording_survives_changed_bytes)
{
	static char bytes[6000];

	for (int round = 0; round < 300; round++) {
		const size_t size = load_sample(bytes, sizeof(bytes));

		for (int i = 0; i < 3; i++)
			bytes[next_random() % size] = (char)next_random();
		assert_int_equal(LLVMFuzzerTestOneInput((uint8_t *)bytes, size),
				 0);
	}
}
