// SPDX-License-Identifier: GPL-2.0
/*
 * libdwfl's own unwinder decodes each frame's rules anew at every step, and
 * wants its own copy of each file for each process. A busy lock gives 100,000
 * stacks a second, so the rules are reduced once to recipes.
 */
#include "tracer/unwind/cfi.h"

#include <dwarf.h>
#include <stdlib.h>

#define BASE_CFA NR_REGS
#define BIT(reg) (UINT64_C(1) << (reg))

static bool compile_base(struct recipe *recipe, const Dwarf_Op *op)
{
	uint64_t base;

	if (op->atom == DW_OP_call_frame_cfa) {
		recipe->base = BASE_CFA;
		return true;
	}
	if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx) {
		base = op->number;
		recipe->offset =
			op->atom == DW_OP_bregx ? (int32_t)op->number2 : 0;
	} else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
		base = op->atom - DW_OP_breg0;
		recipe->offset = (int32_t)op->number;
	} else {
		return false;
	}
	recipe->base = base;
	return base < NR_REGS;
}

/* @location: the expression tells where the value is, unless it says otherwise. */
static struct recipe compile(const Dwarf_Op *ops, size_t nr, bool location)
{
	const struct recipe unsupported = { RECIPE_UNSUPPORTED };
	struct recipe recipe = { RECIPE_COMPUTED };

	/* libdw pushes the frame's address first, whether it is used or not. */
	if (nr > 1 && ops[0].atom == DW_OP_call_frame_cfa &&
	    compile_base(&recipe, &ops[1])) {
		ops++;
		nr--;
	}
	if (!nr || !compile_base(&recipe, ops))
		return unsupported;
	location &= ops[0].atom != DW_OP_regx;

	for (size_t i = 1; i < nr; i++) {
		if (ops[i].atom == DW_OP_plus_uconst && i == 1 &&
		    !recipe.offset)
			recipe.offset = (int32_t)ops[i].number;
		else if (ops[i].atom == DW_OP_plus_uconst && !recipe.addend)
			recipe.addend = (int32_t)ops[i].number;
		else if (ops[i].atom == DW_OP_deref && !recipe.addend)
			recipe.loads++;
		else if (ops[i].atom == DW_OP_stack_value)
			location = false;
		else
			return unsupported;
	}
	recipe.loads += location;
	return location && recipe.addend ? unsupported : recipe;
}

static struct recipe register_recipe(Dwarf_Frame *frame, int column)
{
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(frame, column, room, &ops, &nr))
		return (struct recipe){ RECIPE_UNSUPPORTED };
	if (!nr)
		return (struct recipe){ ops ? RECIPE_UNDEFINED : RECIPE_SAME };
	return compile(ops, nr, true);
}

void frame_rules_find(struct frame_rules *rules, Dwarf_CFI *cfi,
		      uint64_t address)
{
	Dwarf_Frame *frame;
	Dwarf_Op *ops;
	int column;
	size_t nr;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return;
	column = dwarf_frame_info(frame, NULL, NULL, &rules->signal_frame);
	if (column >= 0 && column < NR_REGS &&
	    !dwarf_frame_cfa(frame, &ops, &nr)) {
		rules->known = true;
		rules->return_column = column;
		rules->cfa = compile(ops, nr, false);
		for (int i = 0; i < NR_REGS; i++)
			rules->regs[i] = register_recipe(frame, i);
	}
	free(frame);
}

bool cursor_start(struct cursor *cursor, const struct sample *sample)
{
	const struct abi *abi = abi_of(sample->is_64_bit);

	if (!abi || !sample->has_regs)
		return false;
	*cursor = (struct cursor){ abi, sample, .interrupted = true };
	for (size_t i = 0; i < NR_REGS; i++)
		cursor->regs[i] =
			sample->regs[abi->sampled_at ? abi->sampled_at[i] : i];
	cursor->stack_start = cursor->regs[abi->sp];
	return true;
}

uint64_t cursor_address(const struct cursor *cursor)
{
	return cursor->regs[cursor->abi->pc] - !cursor->interrupted;
}

static bool load(const struct cursor *cursor, uint64_t address, uint64_t *value)
{
	const size_t bytes = cursor->abi->word_bytes;
	const uint64_t at = address - cursor->stack_start;

	if (at > cursor->sample->stack_size ||
	    cursor->sample->stack_size - at < bytes)
		return false;
	*value = 0;
	memcpy(value, cursor->sample->stack + at, bytes);
	return true;
}

static bool follow(const struct cursor *cursor, const struct recipe *recipe,
		   uint64_t cfa, uint64_t *result)
{
	uint64_t value;

	if (recipe->kind != RECIPE_COMPUTED || cursor->lost & BIT(recipe->base))
		return false;
	value = recipe->base == BASE_CFA ? cfa : cursor->regs[recipe->base];
	value += (int64_t)recipe->offset;
	for (unsigned int i = 0; i < recipe->loads; i++)
		if (!load(cursor, value, &value))
			return false;
	*result = value + (int64_t)recipe->addend;
	return true;
}

bool cursor_evaluate(const struct cursor *cursor, const struct recipe *recipe,
		     uint64_t *value)
{
	return recipe->base != BASE_CFA && follow(cursor, recipe, 0, value);
}

static enum step step_by_rules(const struct cursor *cursor,
			       const struct frame_rules *rules,
			       struct cursor *next)
{
	uint64_t *regs = next->regs;
	const struct recipe *back = &rules->regs[rules->return_column];
	uint64_t cfa, pc = regs[rules->return_column];

	if (back->kind == RECIPE_UNDEFINED)
		return STEP_OUTERMOST;
	if (!follow(cursor, &rules->cfa, 0, &cfa) ||
	    (back->kind != RECIPE_SAME && !follow(cursor, back, cfa, &pc)))
		return STEP_FAILED;

	/*
	 * A register keeps its value if its slot is not in the copied stack: an
	 * epilogue has popped it already.
	 */
	regs[cursor->abi->sp] = cfa;
	for (size_t i = 0; i < NR_REGS; i++) {
		if (follow(cursor, &rules->regs[i], cfa, &regs[i]))
			next->lost &= ~BIT(i);
		else if (rules->regs[i].kind == RECIPE_UNSUPPORTED)
			next->lost |= BIT(i);
	}
	regs[cursor->abi->pc] = pc;
	return STEP_TAKEN;
}

static enum step step_by_frame_pointer(const struct cursor *cursor,
				       struct cursor *next)
{
	const struct abi *abi = cursor->abi;
	const uint64_t fp = cursor->regs[abi->fp];
	uint64_t *regs = next->regs;

	if (cursor->lost & BIT(abi->fp) || !load(cursor, fp, &regs[abi->fp]) ||
	    !load(cursor, fp + abi->word_bytes, &regs[abi->pc]))
		return STEP_FAILED;
	regs[abi->sp] = fp + 2 * abi->word_bytes;
	next->lost = (BIT(NR_REGS) - 1) & ~BIT(abi->fp);
	return STEP_TAKEN;
}

enum step cursor_step(struct cursor *cursor, const struct frame_rules *rules)
{
	const bool known = rules && rules->known;
	const struct abi *abi = cursor->abi;
	struct cursor next = *cursor;
	const enum step step = known ? step_by_rules(cursor, rules, &next) :
				       step_by_frame_pointer(cursor, &next);

	if (step != STEP_TAKEN)
		return step;

	/* Only a leaf that keeps its return address in a register uses no stack. */
	if (next.regs[abi->sp] < cursor->regs[abi->sp] + !cursor->interrupted)
		return STEP_FAILED;
	next.regs[abi->pc] &= abi->address_mask;
	next.lost &= ~(BIT(abi->sp) | BIT(abi->pc));
	next.inferred = known && rules->inferred;
	next.interrupted = known && rules->signal_frame;
	*cursor = next;
	return STEP_TAKEN;
}
