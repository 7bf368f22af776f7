// SPDX-License-Identifier: GPL-2.0
#include "tracer/unwind/paths.h"

#include <stdlib.h>

#define MAX_INSTRUCTIONS 4096
#define MAX_WAITING 128
/* Slots that only a push may take: without those, a path cannot go on. */
#define PUSH_SLOTS 8

struct search {
	struct code_reader *reader;
	path_judge *judge;
	void *context;
	struct map seen;
	struct path *waiting[MAX_WAITING];
	size_t nr_waiting;
};

static const struct recipe unknown = { RECIPE_UNSUPPORTED };

static struct recipe plus(struct recipe value, int32_t constant)
{
	int32_t *sum = value.loads ? &value.addend : &value.offset;

	if (value.kind != RECIPE_COMPUTED ||
	    __builtin_add_overflow(*sum, constant, sum))
		return unknown;
	return value;
}

/* Only memory at a fixed distance from a register of the start is followed. */
static bool is_place(struct recipe place)
{
	return place.kind == RECIPE_COMPUTED && !place.loads;
}

/* @path->nr_slots if there is none. */
static size_t slot_at(const struct path *path, struct recipe place)
{
	size_t i = 0;

	while (i < path->nr_slots &&
	       (path->slots[i].place.base != place.base ||
		path->slots[i].place.offset != place.offset))
		i++;
	return i;
}

static struct recipe load(const struct path *path, struct recipe place)
{
	const size_t i = slot_at(path, place);

	if (!is_place(place))
		return unknown;
	place.loads = 1;
	return i < path->nr_slots ? path->slots[i].value : place;
}

static bool store(struct path *path, struct recipe place, struct recipe value,
		  size_t max_slots)
{
	const size_t i = slot_at(path, place);

	if (!is_place(place))
		return true;
	if (i == path->nr_slots && i >= max_slots)
		return false;
	path->nr_slots += i == path->nr_slots;
	path->slots[i] = (struct slot){ place, value };
	return true;
}

struct recipe path_top(const struct path *path)
{
	return load(path, path->regs[X86_SP]);
}

static struct recipe rough_place_of(const struct path *path,
				    const struct x86_operand *operand)
{
	if (operand->kind != X86_MEMORY || operand->reg >= X86_NR_REGS)
		return unknown;
	return plus(path->regs[operand->reg], operand->offset);
}

static bool is_inexact(const struct path *path,
		       const struct x86_operand *operand)
{
	return operand->indexed || path->inexact >> operand->reg & 1;
}

static struct recipe place_of(const struct path *path,
			      const struct x86_operand *operand)
{
	return is_inexact(path, operand) ? unknown :
					   rough_place_of(path, operand);
}

static struct recipe get(const struct path *path,
			 const struct x86_operand *from)
{
	const struct recipe place = place_of(path, from);

	if (from->kind == X86_REGISTER)
		return path->regs[from->reg];
	if (path->overflowed && slot_at(path, place) == path->nr_slots)
		return unknown;
	return load(path, place);
}

static void set_register(struct path *path, enum x86_reg reg,
			 struct recipe value, bool inexact)
{
	path->regs[reg] = inexact && reg == X86_SP ? unknown : value;
	path->inexact = (path->inexact & ~(1U << reg)) | inexact << reg;
}

static void set(struct path *path, const struct x86_operand *to,
		struct recipe value, bool inexact)
{
	if (to->kind == X86_REGISTER)
		set_register(path, to->reg, value, inexact);
	else if (!store(path, place_of(path, to), inexact ? unknown : value,
			PATH_NR_SLOTS - PUSH_SLOTS))
		path->overflowed = true;
}

static bool holds_inexact(const struct path *path,
			  const struct x86_operand *operand)
{
	return operand->kind == X86_REGISTER && is_inexact(path, operand);
}

static bool push(struct path *path, const struct x86_operand *from)
{
	const struct recipe value = holds_inexact(path, from) ? unknown :
								get(path, from);

	path->regs[X86_SP] = plus(path->regs[X86_SP], -8);
	return store(path, path->regs[X86_SP], value, PATH_NR_SLOTS);
}

/* What is popped was pushed, so no store that was left out can have changed it. */
static void pop(struct path *path, const struct x86_operand *to)
{
	const struct recipe value = path_top(path);

	path->regs[X86_SP] = plus(path->regs[X86_SP], 8);
	set(path, to, value, false);
}

static void clobber(struct path *path, unsigned int regs)
{
	for (enum x86_reg reg = 0; reg < X86_NR_REGS; reg++)
		if (regs >> reg & 1)
			set_register(path, reg, unknown, false);
}

/* False if the path ends here. */
static bool execute(struct path *path, const struct x86_instruction *next)
{
	static const struct x86_operand bp = { X86_REGISTER, X86_BP };
	const struct x86_operand *to = &next->to, *from = &next->from;

	path->address += next->length;
	switch (next->action) {
	case X86_MOVE:
		set(path, to, get(path, from), holds_inexact(path, from));
		break;
	case X86_LOAD_ADDRESS:
		set(path, to, rough_place_of(path, from),
		    is_inexact(path, from));
		break;
	case X86_ADD_CONSTANT:
		set(path, to, plus(get(path, to), next->constant),
		    holds_inexact(path, to));
		break;
	case X86_ADD_VARIABLE:
		set(path, to, get(path, to), true);
		break;
	case X86_PUSH:
		return push(path, from);
	case X86_LEAVE:
		set_register(path, X86_SP, path->regs[X86_BP],
			     is_inexact(path, &bp));
		pop(path, &bp);
		break;
	case X86_POP:
		pop(path, to);
		break;
	case X86_WIDEN:
		if (from->kind == X86_MEMORY && from->reg != X86_SP &&
		    from->reg < X86_NR_REGS)
			path->widened_from = rough_place_of(path, from);
		set(path, to, unknown, false);
		break;
	case X86_CALL:
		path->nr_calls++;
		path->call_sp = path->regs[X86_SP];
		clobber(path, X86_SCRATCH);
		break;
	case X86_JUMP:
		path->address += (int64_t)next->constant;
		break;
	case X86_BRANCH:
		break;
	case X86_JUMP_INDIRECT:
	case X86_RETURN:
		return false;
	case X86_OTHER:
		set(path, to, unknown, false);
		clobber(path, next->clobbers);
		break;
	}
	return true;
}

static void put_off(struct search *search, const struct path *path,
		    uint64_t address)
{
	struct path *copy;

	if (search->nr_waiting == MAX_WAITING ||
	    MAP_FIND(&search->seen, address))
		return;
	copy = xcalloc(1, sizeof(*copy));
	*copy = *path;
	copy->address = address;
	search->waiting[search->nr_waiting++] = copy;
}

/* Of those with the fewest calls, the one that has waited longest. */
static struct path *take_next(struct search *search)
{
	struct path **best = search->waiting, *path;
	struct path **const end = search->waiting + search->nr_waiting--;

	for (struct path **other = best; other < end; other++)
		if ((*other)->nr_calls < (*best)->nr_calls)
			best = other;
	path = *best;
	memmove(best, best + 1, (end - best - 1) * sizeof(void *));
	return path;
}

/* Up to the path's end or its next call. Returns whether it was the one. */
static bool follow(struct search *search, struct path *path)
{
	while (search->seen.nr < MAX_INSTRUCTIONS &&
	       !MAP_FIND(&search->seen, path->address)) {
		uint8_t bytes[X86_MAX_BYTES];
		const size_t size = code_read(search->reader, path->address,
					      bytes, sizeof(bytes));
		struct x86_instruction next;
		enum path_verdict verdict;

		map_add(&search->seen, &path->address, sizeof(path->address),
			0);
		if (!x86_decode(&next, bytes, size))
			break;
		verdict = search->judge(path, &next, search->context);
		if (verdict != PATH_GO_ON || !execute(path, &next))
			return verdict == PATH_FOUND;
		if (next.action == X86_BRANCH)
			put_off(search, path,
				path->address + (int64_t)next.constant);
		if (next.action == X86_CALL) {
			put_off(search, path, path->address);
			break;
		}
	}
	return false;
}

bool paths_search(struct code_reader *reader, uint64_t start, path_judge *judge,
		  void *context)
{
	struct search search = { reader, judge, context };
	struct path first = { .call_sp = unknown, .widened_from = unknown };
	bool found = false;

	for (enum x86_reg reg = 0; reg < X86_NR_REGS; reg++)
		first.regs[reg] = (struct recipe){ RECIPE_COMPUTED, reg };
	clobber(&first, X86_SCRATCH);
	put_off(&search, &first, start);
	while (search.nr_waiting) {
		struct path *path = take_next(&search);

		found = found || follow(&search, path);
		free(path);
	}
	map_free(&search.seen, NULL);
	return found;
}
