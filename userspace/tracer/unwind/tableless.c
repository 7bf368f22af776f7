// SPDX-License-Identifier: GPL-2.0
/*
 * A function has to undo its frame before it returns, so the code from an address
 * to the return says all that the tables would: where the return address is, and
 * where each saved register is. Unlike a scan of the stack, this is not misled
 * by the return addresses that earlier calls have left there.
 *
 * The danger is a call that never returns, since the bytes after it belong to
 * other code. So the frame must have a size that the ABI allows, and the address
 * that it yields must follow a call.
 */
#include "tracer/unwind/tableless.h"

#include "tracer/unwind/paths.h"

#define STACK_ALIGNMENT 16
/* How far back to look for the start of a function. */
#define PROLOGUE_REACH 4096
/* Generated code is read only if it returns at once, as a trampoline does. */
#define TRAMPOLINE_BYTES 16

struct query {
	uint64_t address;
	bool interrupted, generated;
	struct frame_rules *rules;
};

static struct recipe saved_at(enum x86_reg base, int32_t offset)
{
	return (struct recipe){ RECIPE_COMPUTED, base, 1, offset };
}

static bool is_unchanged(struct recipe value, enum x86_reg reg)
{
	return value.kind == RECIPE_COMPUTED && value.base == reg &&
	       !value.loads && !value.offset;
}

/* A tail call, unlike a switch, comes after the frame has been undone. */
static bool leaves_function(const struct path *path,
			    const struct x86_instruction *next)
{
	const struct recipe sp = path->regs[X86_SP];

	if (next->action != X86_JUMP_INDIRECT)
		return next->action == X86_RETURN;
	return next->from.reg == X86_IP ||
	       (!next->from.indexed &&
		(sp.base == X86_BP || (sp.base == X86_SP && sp.offset > 0)));
}

/* A call needs an aligned stack, and leaves it one word off. */
static bool could_call_from(struct recipe call_sp, struct recipe return_sp)
{
	const int64_t size = (int64_t)return_sp.offset - call_sp.offset;

	return call_sp.kind != RECIPE_COMPUTED ||
	       call_sp.base != return_sp.base ||
	       (size > 0 && size % STACK_ALIGNMENT == 8);
}

static enum path_verdict judge_return(const struct path *path,
				      const struct x86_instruction *next,
				      void *context)
{
	const struct recipe start_sp = { RECIPE_COMPUTED, X86_SP };
	const struct recipe sp = path->regs[X86_SP], back = path_top(path);
	const struct query *query = context;
	struct frame_rules *rules = query->rules;

	if (query->generated &&
	    (path->address - query->address >= TRAMPOLINE_BYTES ||
	     (next->action >= X86_CALL && next->action != X86_RETURN)))
		return PATH_ABANDON;
	if (!leaves_function(path, next))
		return PATH_GO_ON;
	if (back.kind != RECIPE_COMPUTED || back.loads != 1 ||
	    back.base != sp.base || back.offset != sp.offset ||
	    sp.offset > INT32_MAX - 8 || !could_call_from(path->call_sp, sp) ||
	    (!query->interrupted && !could_call_from(start_sp, sp)))
		return PATH_ABANDON;

	for (enum x86_reg reg = 0; reg < X86_NR_REGS; reg++) {
		if (is_unchanged(path->regs[reg], reg))
			rules->regs[reg].kind = RECIPE_SAME;
		else if (!((X86_SCRATCH | path->inexact) >> reg & 1))
			rules->regs[reg] = path->regs[reg];
	}
	rules->cfa = sp;
	rules->cfa.offset += 8;
	rules->regs[X86_SP] = rules->cfa;
	rules->regs[rules->return_column] = back;
	return PATH_FOUND;
}

/* The path starts at "push %rbp; mov %rsp, %rbp". */
static enum path_verdict judge_arrival(const struct path *path,
				       const struct x86_instruction *next,
				       void *context)
{
	const struct recipe bp = path->regs[X86_BP];
	const struct query *query = context;

	/* The call that we are in may be the function's last instruction. */
	if (query->interrupted ?
		    path->address != query->address :
		    next->action != X86_CALL ||
			    path->address + next->length != query->address)
		return PATH_GO_ON;
	return bp.kind == RECIPE_COMPUTED && bp.base == X86_SP && !bp.loads &&
			       bp.offset == -8 ?
		       PATH_FOUND :
		       PATH_ABANDON;
}

/* For a function that loops for ever, or whose way out is through a switch. */
static bool keeps_frame_pointer(struct code_reader *reader, struct query *query)
{
	static const uint8_t prologue[] = { 0x55, 0x48, 0x89, 0xe5 };
	uint8_t bytes[sizeof(prologue)];

	for (size_t back = sizeof(bytes); back < PROLOGUE_REACH; back++) {
		const uint64_t start = query->address - back;

		if (code_read(reader, start, bytes, sizeof(bytes)) <
		    sizeof(bytes))
			break;
		if (!memcmp(bytes, prologue, sizeof(bytes)))
			return paths_search(reader, start, judge_arrival,
					    query);
	}
	return false;
}

/* Moves the number of rt_sigreturn into rax or eax, and makes the call. */
static bool returns_from_signal(struct code_reader *reader, uint64_t address)
{
	uint8_t bytes[9] = { 0 };

	code_read(reader, address, bytes, sizeof(bytes));
	return !memcmp(bytes, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9) ||
	       !memcmp(bytes, "\xb8\x0f\0\0\0\x0f\x05", 7);
}

/* The stack pointer is at the kernel's struct ucontext. */
static void set_signal_rules(struct frame_rules *rules)
{
	static const uint8_t word_of[] = { 18, 17, 19, 16, 14, 13, 15, 20, 5,
					   6,  7,  8,  9,  10, 11, 12, 21 };

	for (size_t i = 0; i < min_u64(ARRAY_SIZE(word_of), NR_REGS); i++)
		rules->regs[i] = saved_at(X86_SP, 8 * word_of[i]);
	rules->cfa = rules->regs[X86_SP];
	rules->signal_frame = true;
	/* The thread may have been anywhere, not only after a call. */
	rules->inferred = false;
}

/* @address is the cursor's. */
static void learn_rules(void *fact, struct code_reader *reader,
			uint64_t address, const void *context)
{
	const struct cursor *cursor = context;
	struct frame_rules *rules = fact;
	struct query query = { address + !cursor->interrupted,
			       cursor->interrupted, !reader->code->image,
			       rules };

	*rules = (struct frame_rules){ .known = true,
				       .inferred = true,
				       .return_column = cursor->abi->pc,
				       .cfa.kind = RECIPE_UNSUPPORTED };
	for (size_t i = 0; i < NR_REGS; i++)
		rules->regs[i].kind = RECIPE_UNSUPPORTED;

	if (returns_from_signal(reader, query.address)) {
		set_signal_rules(rules);
	} else if (paths_search(reader, query.address, judge_return, &query)) {
		/* A compiler's frames may have what only its runtime can undo. */
		rules->known = !query.generated || rules->cfa.base == X86_SP;
	} else if (query.generated) {
		rules->known = false;
	} else if (keeps_frame_pointer(reader, &query)) {
		rules->cfa = (struct recipe){ RECIPE_COMPUTED, X86_BP, 0, 16 };
		rules->regs[X86_BP] = saved_at(X86_BP, 0);
		rules->regs[rules->return_column] = saved_at(X86_BP, 8);
	}
}

const struct frame_rules *tableless_rules(const struct cursor *cursor,
					  const struct code *code)
{
	static const struct frame_rules unread = {
		.known = true, .cfa.kind = RECIPE_UNSUPPORTED
	};
	static struct code_facts facts[] = {
		{ sizeof(struct frame_rules), learn_rules },
		{ sizeof(struct frame_rules), learn_rules },
	};
	const struct frame_rules *rules;

	if (!cursor->abi->is_x86_64)
		return NULL;
	rules = code_fact(&facts[cursor->interrupted], code,
			  cursor_address(cursor), cursor);
	if (rules->known)
		return rules;
	return code->image ? &unread : NULL;
}

static void learn_return(void *fact, struct code_reader *reader,
			 uint64_t address, const void *context)
{
	bool *is_returned_to = fact;

	*is_returned_to = returns_from_signal(reader, address);
	for (size_t size = 2; !*is_returned_to && size <= 8; size++) {
		struct x86_instruction call;
		uint8_t bytes[8];

		*is_returned_to = x86_decode(&call, bytes,
					     code_read(reader, address - size,
						       bytes, size)) &&
				  call.action == X86_CALL &&
				  call.length == size;
	}
}

bool tableless_confirm(const struct cursor *cursor, const struct code *code)
{
	static struct code_facts facts = { sizeof(bool), learn_return };

	return !cursor->inferred ||
	       *(const bool *)code_fact(&facts, code,
					cursor->regs[cursor->abi->pc], NULL);
}
