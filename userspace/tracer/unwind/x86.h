/* SPDX-License-Identifier: GPL-2.0 */
/* What an x86-64 instruction does to the flow of control, and to pointers. */
#ifndef LOCKSTAT_TRACER_UNWIND_X86_H
#define LOCKSTAT_TRACER_UNWIND_X86_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define X86_MAX_BYTES 15

/* By their DWARF numbers. */
enum x86_reg {
	X86_AX,
	X86_DX,
	X86_CX,
	X86_BX,
	X86_SI,
	X86_DI,
	X86_BP,
	X86_SP,
	X86_R8,
	X86_R12 = 12,
	X86_NR_REGS = 16,
	X86_IP = X86_NR_REGS,
	X86_NO_REG,
};

/* Those that a function need not preserve. */
#define X86_SCRATCH 0x0f37

struct x86_operand {
	enum {
		/* Also a constant, or a register that holds no pointers. */
		X86_NOTHING,
		X86_REGISTER,
		/* At @reg + @offset, plus a multiple of another if @indexed. */
		X86_MEMORY
	} kind;
	enum x86_reg reg;
	bool indexed;
	int32_t offset;
};

struct x86_instruction {
	enum x86_action {
		/* @to gets a value that is not followed. */
		X86_OTHER,
		/* These work on all 64 bits. */
		X86_MOVE,
		X86_LOAD_ADDRESS,
		X86_ADD_CONSTANT,
		/* Or subtracts one. */
		X86_ADD_VARIABLE,
		X86_PUSH,
		X86_POP,
		X86_LEAVE,
		/* Moves 8 or 16 bits, and fills up with zeroes. */
		X86_WIDEN,
		X86_CALL,
		/* These two go @constant bytes past their own end. */
		X86_JUMP,
		X86_BRANCH,
		/* To the address in @from. */
		X86_JUMP_INDIRECT,
		X86_RETURN,
	} action;
	uint8_t length;
	/* The registers that it may write beside @to, as bits. */
	uint16_t clobbers;
	struct x86_operand to, from;
	int32_t constant;
};

/* False for a trap, for what compilers do not emit, and if @size is too short. */
bool x86_decode(struct x86_instruction *instruction, const uint8_t *bytes,
		size_t size);

#endif
