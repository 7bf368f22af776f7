// SPDX-License-Identifier: GPL-2.0
/*
 * The loop's frame is full of pointers to bytecode, most of them left by functions
 * that have returned. The live one is whichever the loop will fetch its next
 * opcode through. So follow its machine code from the return address to the next
 * dispatch, and see which register or slot that fetch goes back to.
 */
#include "tracer/unwind/evalloop.h"

#include <gelf.h>

#include "tracer/unwind/paths.h"

#define LOOP_NAME "_PyEval_EvalFrameDefault"
/* An instruction and its caches are shorter. Further off is another object. */
#define MAX_STRIDE 64

/* What a file exports, by its own addresses. All zeroes if it is not CPython. */
struct exports {
	uint64_t version, code_type, string_type, loop, loop_size;
};

struct query {
	uint64_t loop, loop_size;
	struct recipe *pointer;
	bool in_loop;
};

static uint64_t read_constant(Elf *elf, const GElf_Sym *symbol)
{
	Elf_Scn *section = elf_getscn(elf, symbol->st_shndx);
	GElf_Shdr header;
	uint64_t value = 0;
	Elf_Data *data;

	if (!gelf_getshdr(section, &header))
		return 0;
	data = elf_getdata_rawchunk(
		elf,
		(int64_t)(symbol->st_value - header.sh_addr + header.sh_offset),
		sizeof(value), ELF_T_BYTE);
	if (data)
		memcpy(&value, data->d_buf, sizeof(value));
	return value;
}

static void read_exports(struct exports *exports, Elf *elf, Elf_Data *table,
			 size_t names)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
		const char *name = elf_strptr(elf, names, symbol.st_name);

		if (!name || symbol.st_shndx == SHN_UNDEF)
			continue;
		if (streq(name, "Py_Version")) {
			exports->version = read_constant(elf, &symbol);
		} else if (streq(name, "PyCode_Type")) {
			exports->code_type = symbol.st_value;
		} else if (streq(name, "PyUnicode_Type")) {
			exports->string_type = symbol.st_value;
		} else if (streq(name, LOOP_NAME)) {
			exports->loop = symbol.st_value;
			exports->loop_size = symbol.st_size;
		}
	}
}

static void learn_exports(void *fact, struct code_reader *reader,
			  uint64_t address, const void *context)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(reader->fd, ELF_C_READ, NULL);
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) &&
		    header.sh_type == SHT_DYNSYM)
			break;
	if (section)
		read_exports(fact, elf, elf_getdata(section, NULL),
			     header.sh_link);
	elf_end(elf);
}

/*
 * A cold part soon jumps back into the midst of the loop. Most other functions
 * soon return, and it would be slow to follow each of them further.
 */
static enum path_verdict judge_entry(const struct path *path,
				     const struct x86_instruction *next,
				     void *context)
{
	struct query *query = context;

	if (path->address - query->loop < query->loop_size) {
		query->in_loop = path->address != query->loop;
		return PATH_FOUND;
	}
	return next->action == X86_RETURN ? PATH_FOUND : PATH_GO_ON;
}

/* In a register or in a slot. What the heap held at the time is gone. */
static bool is_in_frame(struct recipe value)
{
	if (value.kind != RECIPE_COMPUTED)
		return false;
	if (!value.loads)
		return value.base != X86_SP;
	return value.base == X86_SP ||
	       (value.base == X86_BP && value.offset < 0);
}

static enum path_verdict judge_dispatch(const struct path *path,
					const struct x86_instruction *next,
					void *context)
{
	const struct query *query = context;
	struct recipe pointer = path->widened_from;
	int32_t *stride = pointer.loads ? &pointer.addend : &pointer.offset;

	if (next->action != X86_JUMP_INDIRECT)
		return PATH_GO_ON;
	/* Only the first counts: a later one may follow an error, in another function. */
	if (is_in_frame(pointer) && *stride >= -MAX_STRIDE &&
	    *stride <= MAX_STRIDE)
		*query->pointer = pointer;
	return PATH_FOUND;
}

static void learn_pointer(void *fact, struct code_reader *reader,
			  uint64_t address, const void *context)
{
	const struct exports *exports = context;
	struct query query = { exports->loop + reader->code->bias,
			       exports->loop_size, fact };

	/* The compiler moves rare code out of the function, where it has no name. */
	query.in_loop = address - 1 - query.loop < query.loop_size;
	if (!query.in_loop)
		paths_search(reader, address, judge_entry, &query);
	if (query.in_loop)
		paths_search(reader, address, judge_dispatch, &query);
}

static bool may_be_loop(const struct symbol *frame)
{
	if (*frame->name)
		return skip_prefix(frame->name, LOOP_NAME);
	return strstr(basename(frame->file), "python");
}

uint64_t evalloop_position(const struct cursor *cursor, const struct code *code,
			   const struct symbol *frame,
			   struct interpreter *interpreter)
{
	static struct code_facts files = { sizeof(struct exports),
					   learn_exports };
	static struct code_facts pointers = { sizeof(struct recipe),
					      learn_pointer };
	const struct exports *exports;
	uint64_t position;

	/* In the midst of a dispatch, the fetch is behind us. */
	if (!cursor->abi->is_x86_64 || cursor->interrupted || !code->image ||
	    !may_be_loop(frame))
		return 0;
	exports = code_fact(&files, code, code->bias, NULL);
	if (!pycode_knows(exports->version) ||
	    !cursor_evaluate(cursor,
			     code_fact(&pointers, code,
				       cursor->regs[cursor->abi->pc], exports),
			     &position))
		return 0;
	*interpreter =
		(struct interpreter){ code->origin.pid, exports->version,
				      exports->code_type + code->bias,
				      exports->string_type + code->bias };
	return position;
}
