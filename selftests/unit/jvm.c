// SPDX-License-Identifier: GPL-2.0
/*
 * A JVM's memory that has been reused gives no stale name, and memory that is
 * damaged does no harm. The JVM here is made up; trace_runtimes has a real one.
 */
#include <stdio.h>
#include <unistd.h>

#include "tracer/host_clock.h"
#include "tracer/unwind/jvm_cache.h"
#include "unit.h"

#define SEGMENT_SHIFT 6
#define CALL_OFFSET 40

struct text_symbol {
	uint16_t length;
	char body[62];
};

/* A Method, its ConstMethod, its pool and its class, all in one. */
struct method {
	const struct method *self;
	const struct text_symbol *class_name;
	uint16_t name_index;
	const struct text_symbol *pool[1];
	struct text_symbol texts[2];
};

/* A heap's block with an nmethod, in which one method is inlined in another. */
static struct block {
	uint64_t used;
	struct nmethod {
		const char *name;
		const struct method *method, *metadata[2];
		int32_t size, frame_words, frame_complete, id, zero;
		int32_t code_at, stubs_at, pcs_at, pcs_end_at, scopes_at,
			metadata_at;
		struct pc_desc {
			int32_t offset, scope;
		} pcs[3];
		uint8_t scopes[24], code[128];
	} blob;
} block;

static uint8_t segment_map[(sizeof(block) >> SEGMENT_SHIFT) + 1];
static struct method outer, inner;
static struct jvm_code code;

#define PLACE(type, member)                                                    \
	{ offsetof(struct type, member), sizeof(((struct type *)0)->member),   \
	  true }
/* NOLINTBEGIN(bugprone-sizeof-expression): some of the fields are pointers */
static const struct jvm_layout layout = {
	.fields = {
		[JVM_BLOCK_USED] = PLACE(block, used),
		[JVM_BLOB_NAME] = PLACE(nmethod, name),
		[JVM_BLOB_SIZE] = PLACE(nmethod, size),
		[JVM_BLOB_FRAME_WORDS] = PLACE(nmethod, frame_words),
		[JVM_BLOB_FRAME_COMPLETE] = PLACE(nmethod, frame_complete),
		[JVM_BLOB_CODE_OFFSET] = PLACE(nmethod, code_at),
		[JVM_NMETHOD_METHOD] = PLACE(nmethod, method),
		[JVM_NMETHOD_ID] = PLACE(nmethod, id),
		[JVM_NMETHOD_STUB_OFFSET] = PLACE(nmethod, stubs_at),
		[JVM_NMETHOD_OSR_ENTRY] = PLACE(nmethod, zero),
		[JVM_NMETHOD_SAVED_PC] = PLACE(nmethod, zero),
		[JVM_NMETHOD_PCS_OFFSET] = PLACE(nmethod, pcs_at),
		[JVM_NMETHOD_PCS_END_OFFSET] = PLACE(nmethod, pcs_end_at),
		[JVM_NMETHOD_SCOPES_OFFSET] = PLACE(nmethod, scopes_at),
		[JVM_NMETHOD_METADATA_OFFSET] = PLACE(nmethod, metadata_at),
		[JVM_PC_OFFSET] = PLACE(pc_desc, offset),
		[JVM_PC_SCOPE] = PLACE(pc_desc, scope),
		[JVM_METHOD_CONST] = PLACE(method, self),
		[JVM_CONST_POOL] = PLACE(method, self),
		[JVM_CONST_NAME_INDEX] = PLACE(method, name_index),
		[JVM_POOL_CLASS] = PLACE(method, self),
		[JVM_CLASS_NAME] = PLACE(method, class_name),
		[JVM_SYMBOL_LENGTH] = PLACE(text_symbol, length),
		[JVM_SYMBOL_BODY] = { offsetof(struct text_symbol, body) },
	},
	.sizes = { [JVM_HEAP_BLOCK] = offsetof(struct block, blob),
		   [JVM_PC_DESC] = sizeof(struct pc_desc),
		   [JVM_CONSTANT_POOL] = offsetof(struct method, pool) },
};
/* NOLINTEND(bugprone-sizeof-expression) */

static void define(struct method *method, const char *class, const char *name)
{
	*method = (struct method){
		method, &method->texts[0], 0, { &method->texts[1] }
	};
	for (int i = 0; i < 2; i++)
		method->texts[i].length = snprintf(
			method->texts[i].body, sizeof(method->texts[i].body),
			"%s", i ? name : class);
}

static void compile(int32_t id)
{
	block = (struct block){
		1,
		{
			"nmethod",
			&outer,
			{ &outer, &inner },
			.size = sizeof(block.blob),
			.frame_words = 4,
			.frame_complete = 8,
			.id = id,
			.code_at = offsetof(struct nmethod, code),
			.stubs_at = sizeof(block.blob),
			.pcs_at = offsetof(struct nmethod, pcs),
			.pcs_end_at = offsetof(struct nmethod, scopes),
			.scopes_at = offsetof(struct nmethod, scopes),
			.metadata_at = offsetof(struct nmethod, metadata),
			.pcs = { { 10, 1 }, { CALL_OFFSET, 3 }, { 90, 1 } },
			.scopes = { 0xff, 0, 1, 1, 2 },
		}
	};
	for (size_t i = 0; i < sizeof(segment_map); i++)
		segment_map[i] = i;
	code = (struct jvm_code){ { { (uintptr_t)&block,
				      (uintptr_t)(&block + 1),
				      (uintptr_t)segment_map, SEGMENT_SHIFT } },
				  1 };
}

static const struct jvm_answer *ask(enum jvm_question question,
				    const void *address, uint64_t time_ns)
{
	struct jvm_reader reader = { &layout, getpid(), 1000 };

	return jvm_ask(&code, &reader, question, (uintptr_t)address, time_ns);
}

static const char *innermost(enum jvm_question question, const void *address)
{
	const struct jvm_answer *answer =
		ask(question, address, host_monotonic_ns());

	return answer ? answer->frames[0]->name : "unknown";
}

TEST(jvm_names_are_the_same_in_every_run)
{
	static const char *const cases[][2] = {
		{ "a/b/Outer$Inner", "a.b.Outer$Inner.run" },
		{ "App$1", "App$1.run" },
		{ "App$$Lambda$14", "App$$Lambda.run" },
		{ "App$$Lambda$14+0x0000000800c01234", "App$$Lambda.run" },
		{ "App$$Lambda+0x00007f0c5c001234", "App$$Lambda.run" },
		{ "no\nname", "unknown" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		define(&outer, cases[i][0], "run");
		assert_string_equal(innermost(ASK_METHOD, &outer), cases[i][1]);
		jvm_forget(&code);
	}
}

TEST(jvm_reused_memory_gives_no_stale_name)
{
	const uint8_t *call = &block.blob.code[CALL_OFFSET];

	define(&outer, "App", "work");
	define(&inner, "Old", "lock");
	compile(1);
	assert_string_equal(innermost(ASK_RETURN_ADDRESS, call), "Old.lock");
	assert_string_equal(innermost(ASK_METHOD, &inner), "Old.lock");

	/* A stack from before we saw the change could be from either side of it. */
	define(&inner, "New", "lock");
	compile(2);
	assert_string_equal(innermost(ASK_RETURN_ADDRESS, call), "unknown");
	assert_string_equal(innermost(ASK_RETURN_ADDRESS, call), "New.lock");
	assert_string_equal(innermost(ASK_METHOD, &inner), "unknown");
	assert_string_equal(innermost(ASK_METHOD, &inner), "New.lock");

	block.used = 0;
	assert_string_equal(innermost(ASK_RETURN_ADDRESS, call), "unknown");
	jvm_forget(&code);
}

TEST(jvm_class_that_may_be_newer_than_the_stack_is_not_named)
{
	static uint64_t unloaded;
	const uint64_t taken_ns = host_monotonic_ns();

	compile(1);
	code.unloads.address = (uintptr_t)&unloaded;
	define(&outer, "App", "work");
	assert_non_null(ask(ASK_METHOD, &outer, taken_ns));
	unloaded++;
	define(&inner, "New", "lock");
	assert_null(ask(ASK_METHOD, &inner, taken_ns));
	assert_string_equal(innermost(ASK_METHOD, &inner), "New.lock");
	jvm_forget(&code);
}

TEST(jvm_frame_has_a_size_only_while_it_is_whole)
{
#ifdef __aarch64__
	static const uint8_t epilogue[] = { 0xfd, 0x7b, 0x41, 0xa9 };
#else
	static const uint8_t epilogue[] = { 0x48, 0x83, 0xc4, 0x10, 0x5d };
#endif
	static const uint32_t cases[][2] = {
		{ 4, 0 }, { CALL_OFFSET, 32 }, { 84, 0 }, { 88, 0 }
	};

	define(&outer, "App", "work");
	compile(1);
	memcpy(&block.blob.code[80], epilogue, sizeof(epilogue));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct jvm_answer *answer = ask(
			ASK_INTERRUPTED_PC, &block.blob.code[cases[i][0]], 0);

		assert_non_null(answer);
		assert_int_equal(answer->site.nr_frames, 1);
		assert_string_equal(answer->frames[0]->name, "App.work");
		assert_int_equal(answer->site.frame_bytes, cases[i][1]);
	}
	jvm_forget(&code);
}

TEST(jvm_damage_does_no_harm)
{
	const struct {
		void *start;
		size_t size;
	} parts[] = { { &block, offsetof(struct block, blob.code) },
		      { block.blob.scopes, 5 },
		      { segment_map, sizeof(segment_map) },
		      { &inner, sizeof(inner) } };

	for (int round = 0; round < 2000; round++) {
		const size_t part = round % ARRAY_SIZE(parts);
		const struct jvm_answer *answer;

		define(&outer, "App", "work");
		define(&inner, "Lock", "lock");
		compile(1);
		((uint8_t *)parts[part].start)[next_random() % parts[part].size] =
			next_random() % (round & 4 ? 256 : 4);
		answer = ask(ASK_RETURN_ADDRESS, &block.blob.code[CALL_OFFSET],
			     0);
		if (answer && answer->site.kind == SITE_SAFEPOINT)
			assert_string_equal(
				answer->frames[answer->site.nr_frames - 1]->name,
				"App.work");
		jvm_forget(&code);
	}
}
