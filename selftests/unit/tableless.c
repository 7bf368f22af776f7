// SPDX-License-Identifier: GPL-2.0
/* Code that has no unwind tables gives its true caller, or none. */
#include "tracer/unwind/tableless.h"

#include <unistd.h>

#include "tracer/unwind/x86.h"
#include "unit.h"

#ifdef __x86_64__

#define STACK 0x70000000
#define NR_WORDS 16
/* What the stack holds in its word @i, and a register at the start. */
#define WORD(i) (0x1000 + (i))
#define FIRST(reg) (0x2000 + (reg))
/* The frame pointer starts at this word. */
#define FP_WORD 10

/* @before and @after are the assembly on either side of the address @name. */
#define CODE(name, before, after)                                              \
	extern const char(name)[];                                             \
	__asm__(".pushsection .rodata; .fill 32, 1, 0xcc;" before ";" #name    \
		":;" after "; .fill 32, 1, 0xcc; .popsection")

enum place {
	AFTER_CALL,
	INTERRUPTED,
	GENERATED
};

/* No such file can be opened, so it is read from our memory. */
static struct code code_around(const void *address, enum place place)
{
	static struct region region = { .path = "/nonexistent" };

	region.start = (uintptr_t)address - 64;
	region.end = (uintptr_t)address + 256;
	return (struct code){ { &region, getpid() },
			      place == GENERATED ? NULL : (void *)&region };
}

/* The cursor after one step, or all zeroes if that fails. */
static struct cursor step_from(const void *address, enum place place)
{
	static uint64_t words[NR_WORDS];
	static const struct sample sample = { true, true,
					      .stack_size = sizeof(words),
					      .stack = (uint8_t *)words };
	const struct code code = code_around(address, place);
	struct cursor cursor = { abi_of(true), &sample, STACK,
				 .interrupted = place == INTERRUPTED };

	for (size_t i = 0; i < NR_WORDS; i++)
		words[i] = WORD(i);
	for (size_t i = 0; i < NR_REGS; i++)
		cursor.regs[i] = FIRST(i);
	cursor.regs[X86_SP] = STACK;
	cursor.regs[X86_BP] = STACK + 8 * FP_WORD;
	cursor.regs[X86_IP] = (uintptr_t)address;
	if (cursor_step(&cursor, tableless_rules(&cursor, &code)) != STEP_TAKEN)
		return (struct cursor){ 0 };
	return cursor;
}

static uint64_t caller_of(const void *address, enum place place)
{
	return step_from(address, place).regs[X86_IP];
}

CODE(saves, "call *%rax",
     "1: test %eax, %eax; js 2f; push %rbx; push $1; call *%rdx; pop %rcx; pop %rdx; jmp 1b;"
     "2: mov %al, %ah; vmovdqa %ymm4, %ymm5; add $24, %rsp; pop %rbx; pop %rbp; ret");

TEST(tableless_code_gives_its_caller_and_saved_registers)
{
	const struct cursor cursor = step_from(saves, AFTER_CALL);

	assert_int_equal(cursor.regs[X86_IP], WORD(5));
	assert_int_equal(cursor.regs[X86_SP], STACK + 8 * 6);
	assert_int_equal(cursor.regs[X86_BX], WORD(3));
	assert_int_equal(cursor.regs[X86_BP], WORD(4));
	assert_int_equal(cursor.regs[X86_R12], FIRST(X86_R12));
	assert_int_equal(cursor.lost, X86_SCRATCH);
}

CODE(leaf, "syscall", "ret");
CODE(prologue, "push %rbx",
     "push %r12; sub $8, %rsp; call *%rax; pop %rax; pop %r12; pop %rbx; ret");
CODE(with_alloca, "call *%rax",
     "sub %rax, %rsp; lea -8(%rbp), %rsp; pop %rbx; pop %rbp; ret");
CODE(tail_call, "call *%rax", "pop %rbx; jmp *%rax");
CODE(in_switch, "syscall", "ja 1f; jmp *%rax; 1: add $24, %rsp; ret");

TEST(tableless_frames_of_each_shape)
{
	assert_int_equal(caller_of(leaf, INTERRUPTED), WORD(0));
	assert_int_equal(caller_of(prologue, INTERRUPTED), WORD(1));
	assert_int_equal(step_from(prologue, INTERRUPTED).regs[X86_R12],
			 FIRST(X86_R12));
	assert_int_equal(caller_of(with_alloca, AFTER_CALL), WORD(FP_WORD + 1));
	assert_int_equal(caller_of(tail_call, AFTER_CALL), WORD(1));
	assert_int_equal(caller_of(in_switch, INTERRUPTED), WORD(3));
}

CODE(before_function, "call *%rax", "push %rbx; call *%rax; pop %rbx; ret");
CODE(before_abort, "syscall",
     "jz 1f; call *%rax; pop %rax; ret; 1: add $24, %rsp; ret");
CODE(endless, "1: call *%rax", "jmp 1b");
CODE(endless_with_fp, "push %rbp; mov %rsp, %rbp; 1: call *%rax", "jmp 1b");
CODE(after_fp_function,
     "push %rbp; mov %rsp, %rbp; pop %rbp; ret; 1: call *%rax", "jmp 1b");

TEST(tableless_code_that_never_returns_misleads_nobody)
{
	assert_int_equal(caller_of(before_function, AFTER_CALL), 0);
	assert_int_equal(caller_of(before_abort, INTERRUPTED), WORD(3));
	assert_int_equal(caller_of(endless, AFTER_CALL), 0);
	assert_int_equal(caller_of(after_fp_function, AFTER_CALL), 0);
	assert_int_equal(caller_of(endless_with_fp, AFTER_CALL),
			 WORD(FP_WORD + 1));
	assert_true(step_from(endless_with_fp, AFTER_CALL).lost >> X86_BX & 1);
}

CODE(trampoline, "sub $8, %rsp; call *%rcx", "add $8, %rsp; ret");
CODE(compiled, "call *%rcx", "jz 1f; 1: add $8, %rsp; ret");

TEST(tableless_generated_code_keeps_frame_pointers_but_for_trampolines)
{
	assert_int_equal(caller_of(trampoline, GENERATED), WORD(1));
	assert_int_equal(caller_of(compiled, GENERATED), WORD(FP_WORD + 1));
	assert_true(step_from(compiled, GENERATED).lost >> X86_BX & 1);
}

CODE(restorer, "nop", "mov $15, %rax; syscall");
CODE(after_far_call, "call *0x100(%r12)", "nop");

static bool is_confirmed(const void *address)
{
	struct cursor cursor = step_from(leaf, INTERRUPTED);
	const struct code code = code_around(address, AFTER_CALL);

	cursor.regs[X86_IP] = (uintptr_t)address;
	return tableless_confirm(&cursor, &code);
}

TEST(tableless_callers_must_have_made_a_call)
{
	assert_true(is_confirmed(saves));
	assert_true(is_confirmed(after_far_call));
	assert_true(is_confirmed(restorer));
	assert_false(is_confirmed(leaf));
}

TEST(tableless_survives_any_bytes)
{
	static uint8_t bytes[1 << 13];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = next_random();
	for (size_t i = 64; i < sizeof(bytes) - 256; i += 3) {
		const struct cursor cursor = step_from(bytes + i, i / 3 % 3);

		assert_true(!cursor.abi || cursor.regs[X86_SP] >= STACK);
	}
}

#endif
