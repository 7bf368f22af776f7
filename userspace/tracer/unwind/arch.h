/* SPDX-License-Identifier: GPL-2.0 */
/* All that unwinding knows about the machine. */
#ifndef LOCKSTAT_TRACER_UNWIND_ARCH_H
#define LOCKSTAT_TRACER_UNWIND_ARCH_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
/* ax to ip, and r8 to r15 */
#define SAMPLED_REGS_MASK UINT64_C(0xff01ff)
#define NR_REGS 17
#elif defined(__aarch64__)
/* x0 to x30, sp and pc */
#define SAMPLED_REGS_MASK UINT64_C(0x1ffffffff)
#define NR_REGS 33
#else
#define SAMPLED_REGS_MASK 0
#define NR_REGS 1
#endif

/* Registers go by their DWARF numbers. */
struct abi {
	unsigned int word_bytes, sp, fp, pc;
	/* Clears what pointer authentication adds to a return address. */
	uint64_t address_mask;
	/* Where each register is in a sample; NULL if in the same place. */
	const uint8_t *sampled_at;
	/* The only machine code that can be read in place of its tables. */
	bool is_x86_64;
};

/* NULL if such a program's stacks cannot be unwound. */
static inline const struct abi *abi_of(bool is_64_bit)
{
#if defined(__x86_64__)
	static const uint8_t order64[NR_REGS] = { 0,  3,  2,  1,  4,  5,
						  6,  7,  9,  10, 11, 12,
						  13, 14, 15, 16, 8 };
	static const uint8_t order32[NR_REGS] = { 0, 2, 3, 1, 7, 6, 4, 5, 8 };
	static const struct abi abi64 = {
		8, 7, 6, 16, UINT64_MAX, order64, true
	};
	static const struct abi abi32 = { 4, 4, 5, 8, UINT32_MAX, order32 };

	return is_64_bit ? &abi64 : &abi32;
#elif defined(__aarch64__)
	static const struct abi abi64 = { 8, 31, 29, 32, UINT64_MAX >> 16 };

	return is_64_bit ? &abi64 : NULL;
#else
	return NULL;
#endif
}

/* Puts registers from ptrace's order into a sample's. Returns the stack pointer. */
static inline uint64_t regs_from_ptrace(uint64_t regs[NR_REGS], bool *is_64_bit,
					const __u64 *saved)
{
#if defined(__x86_64__)
	static const uint8_t saved_at[NR_REGS] = { 10, 5,  11, 12, 13, 14,
						   4,  19, 16, 9,  8,  7,
						   6,  3,  2,  1,  0 };
	const unsigned int cs = 17, cs_32_bit = 0x23, sp = 19;

	for (size_t i = 0; i < NR_REGS; i++)
		regs[i] = saved[saved_at[i]];
	*is_64_bit = (uint16_t)saved[cs] != cs_32_bit;
	return saved[sp];
#elif defined(__aarch64__)
	const unsigned int pstate = 33, mode_32_bit = 0x10, sp = 31;

	for (size_t i = 0; i < NR_REGS; i++)
		regs[i] = saved[i];
	*is_64_bit = !(saved[pstate] & mode_32_bit);
	return saved[sp];
#else
	return 0;
#endif
}

#endif
