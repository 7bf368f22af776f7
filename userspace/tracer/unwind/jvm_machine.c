// SPDX-License-Identifier: GPL-2.0
/*
 * A method removes its frame, polls for a safepoint, and returns. If the poll
 * fires it goes to a stub at its end, which saves the pc in the thread and jumps.
 */
#include "tracer/unwind/jvm_machine.h"

#include <string.h>

#ifdef __aarch64__

static uint32_t instruction(const struct jvm_window *window, int index)
{
	uint32_t word;

	memcpy(&word, &window->bytes[JVM_CODE_BEFORE + 4 * index],
	       sizeof(word));
	return word;
}

bool jvm_may_be_leaving(const struct jvm_window *window)
{
	/* ldp x29, x30, [sp...], in any addressing mode */
	for (int i = -JVM_CODE_BEFORE / 4; i <= 0; i++)
		if ((instruction(window, i) & 0xfe407fff) == 0xa8407bfd)
			return true;
	/* str x8, [x28, #n]; a far jump after it takes three instructions */
	for (int i = -3; i <= 1; i++)
		if ((instruction(window, i) & 0xffc003ff) == 0xf9000388)
			return true;
	/* add sp, sp, ... */
	return (instruction(window, -1) & 0xff0003ff) == 0x910003ff;
}

uint32_t jvm_bytes_pushed(const struct jvm_window *window)
{
	const uint32_t add_sp_16 = 0x910043ff, pop_x8_x12 = 0xa8c133e8;

	/* A call may be followed by a nop and two moves that hold data. */
	const int next = instruction(window, 0) != 0xd503201f ? 0 :
			 (instruction(window, 1) & 0xff80001f) == 0xf280001f ?
								3 :
								1;

	return instruction(window, next) == add_sp_16 ||
			       instruction(window, next) == pop_x8_x12 ?
		       16 :
		       0;
}

#else

/* The longest poll, and a vzeroupper. */
#define MAX_EPILOGUE_TAIL 20

static bool has_at(const struct jvm_window *window, int offset,
		   const char *code)
{
	return !memcmp(&window->bytes[JVM_CODE_BEFORE + offset], code,
		       strlen(code));
}

bool jvm_may_be_leaving(const struct jvm_window *window)
{
	/* add $n, %rsp; pop %rbp */
	for (int i = -MAX_EPILOGUE_TAIL; i <= 0; i++)
		if (has_at(window, i, "\x5d") &&
		    (has_at(window, i - 4, "\x48\x83\xc4") ||
		     has_at(window, i - 7, "\x48\x81\xc4")))
			return true;
	/* mov %r10, n(%r15); jmp */
	for (int i = -7; i <= 10; i++)
		if ((has_at(window, i, "\x4d\x89\x97") &&
		     has_at(window, i + 7, "\xe9")) ||
		    (has_at(window, i, "\x4d\x89\x57") &&
		     has_at(window, i + 4, "\xe9")))
			return true;
	/* ret; and the pop of a copy from one stack slot to another */
	return has_at(window, 0, "\xc3") || has_at(window, 0, "\x8f");
}

uint32_t jvm_bytes_pushed(const struct jvm_window *window)
{
	/* A call that had to align the stack is followed by add $8, %rsp. */
	return has_at(window, 0, "\x48\x83\xc4\x08") ? 8 : 0;
}

#endif
