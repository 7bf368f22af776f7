// SPDX-License-Identifier: GPL-2.0
/* The process runs on meanwhile, so any field may be torn, or be something else. */
#include "tracer/unwind/pycode.h"

#include <stdio.h>

#include "tracer/map.h"
#include "tracer/unwind/peek.h"

#define PAGE_BYTES 4096
#define MAX_BYTECODE_BYTES (128 << 10)
#define MAX_CHARACTERS 512
#define MAX_TEXT_BYTES (4 * MAX_CHARACTERS + 1)
/* A program can make up names without end. */
#define MAX_NAME_BYTES (16 << 20)

/* The start of a PyCodeObject, which is the same in all the versions below. */
struct code_head {
	uint64_t references, type, nr_units, others[11];
	uint64_t filename, name, qualname;
};

/* The start of a PyASCIIObject. */
struct string_head {
	uint64_t references, type, length, hash;
	uint32_t interned : 2, width : 3, compact : 1, ascii : 1;
};

/* Where the bytecode starts, and the characters of each kind of string. */
static const struct layout {
	uint16_t version, bytecode, ascii, unicode;
} layouts[] = {
	{ 0x30b, 184, 48, 72 },
	{ 0x30c, 192, 40, 56 },
	{ 0x30d, 200, 40, 56 },
	{ 0x30e, 208, 40, 56 },
};

static const struct layout *layout_of(uint64_t version)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].version == version >> 16)
			return &layouts[i];
	return NULL;
}

bool pycode_knows(uint64_t version)
{
	return layout_of(version);
}

/*
 * A freed object keeps its type, but its count is zero or gives way to a pointer
 * of the allocator's. From 3.14 on there are flags in the top 16 bits.
 */
static bool is_alive(uint64_t references)
{
	return (uint32_t)references && !(uint16_t)(references >> 32);
}

static bool read_all(const struct interpreter *interpreter, uint64_t address,
		     void *buffer, size_t size)
{
	return peek(interpreter->pid, address, buffer, size) == size;
}

static char *put_utf8(char *text, uint32_t character)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned int more = (character >= 0x80) + (character >= 0x800) +
			    (character >= 0x10000);

	*text++ = (char)(leads[more] | character >> 6 * more);
	while (more--)
		*text++ = (char)(0x80 | (character >> 6 * more & 0x3f));
	return text;
}

static bool read_string(const struct interpreter *interpreter, uint64_t address,
			char text[MAX_TEXT_BYTES])
{
	const struct layout *layout = layout_of(interpreter->version);
	uint8_t raw[4 * MAX_CHARACTERS];
	struct string_head head;

	if (!read_all(interpreter, address, &head, sizeof(head)) ||
	    head.type != interpreter->string_type ||
	    !is_alive(head.references) || !head.compact ||
	    head.length > MAX_CHARACTERS ||
	    (head.width != 1 && head.width != 2 && head.width != 4) ||
	    !read_all(interpreter,
		      address + (head.ascii ? layout->ascii : layout->unicode),
		      raw, head.length * head.width))
		return false;
	for (size_t i = 0; i < head.length; i++) {
		uint32_t character = 0;

		memcpy(&character, raw + i * head.width, head.width);
		if (character < ' ' || character > 0x10ffff)
			return false;
		/* Surrogates stand for the bytes of a path that is not UTF-8. */
		text = put_utf8(text,
				character >> 11 == 0x1b ? 0xfffd : character);
	}
	*text = '\0';
	return true;
}

/* Looks back from @address for the nearest code object. Returns 0 for none. */
static uint64_t find_object(const struct interpreter *interpreter,
			    uint64_t address)
{
	uint64_t words[PAGE_BYTES / 8], end = address & ~UINT64_C(7);

	while (end && address - end < MAX_BYTECODE_BYTES) {
		const uint64_t start = (end - 1) / PAGE_BYTES * PAGE_BYTES;

		if (!read_all(interpreter, start, words, end - start))
			break;
		for (size_t i = (end - start) / 8; i--;)
			if (words[i] == interpreter->code_type)
				return start + 8 * i -
				       offsetof(struct code_head, type);
		end = start;
	}
	return 0;
}

static const struct symbol *intern(const char *qualname, const char *file)
{
	static struct map names;
	static size_t bytes;
	char name[2 * MAX_TEXT_BYTES + 8];
	const size_t length =
		snprintf(name, sizeof(name), "py::%s:%s", qualname, file);
	struct symbol *symbol = map_find(&names, name, length);

	if (symbol || bytes > MAX_NAME_BYTES)
		return symbol;
	bytes += sizeof(struct map_entry) + sizeof(*symbol) + length;
	symbol = map_add(&names, name, length, sizeof(*symbol));
	*symbol = (struct symbol){ SYMBOL_JIT, map_key(symbol), "" };
	return symbol;
}

const struct symbol *pycode_function(const struct interpreter *interpreter,
				     uint64_t address)
{
	const struct layout *layout = layout_of(interpreter->version);
	char qualname[MAX_TEXT_BYTES], file[MAX_TEXT_BYTES];
	struct code_head head, again;
	uint64_t object;

	if (!layout)
		return NULL;
	object = find_object(interpreter, address);
	/* The loop points past its instruction, and that may be the last one. */
	if (!object || !read_all(interpreter, object, &head, sizeof(head)) ||
	    head.type != interpreter->code_type || !is_alive(head.references) ||
	    address - object < layout->bytecode ||
	    (address - object - layout->bytecode) / 2 > head.nr_units)
		return NULL;
	if (!read_string(interpreter, head.qualname, qualname) ||
	    !read_string(interpreter, head.filename, file))
		return NULL;
	/* The strings were its own only if it has lasted. */
	if (!read_all(interpreter, object, &again, sizeof(again)) ||
	    !is_alive(again.references) || again.type != head.type ||
	    again.qualname != head.qualname || again.filename != head.filename)
		return NULL;
	return intern(qualname, file);
}
