// SPDX-License-Identifier: GPL-2.0
#include "tracer/unwind/jvm_names.h"

#include "tracer/map.h"

#define MAX_NAME_BYTES 1024
/* Names last until exit, and a process can make up as many as it likes. */
#define MAX_KEPT_BYTES (16 << 20)

const struct symbol *jvm_named_frame(const char *name)
{
	static const struct symbol nameless = { SYMBOL_JIT, "", "" };
	static struct map frames;
	static size_t bytes;
	const size_t length = strlen(name);
	struct symbol *frame = map_find(&frames, name, length);

	if (frame || bytes > MAX_KEPT_BYTES)
		return frame ?: &nameless;
	bytes += sizeof(struct map_entry) + sizeof(*frame) + length;
	frame = map_add(&frames, name, length, sizeof(*frame));
	*frame = (struct symbol){ SYMBOL_JIT, map_key(frame), "" };
	return frame;
}

/* @text has room for MAX_NAME_BYTES and a NUL. */
static void read_symbol(struct jvm_reader *reader, uint64_t symbol, char *text,
			struct proof *proof)
{
	const size_t length = jvm_get(reader, symbol, JVM_SYMBOL_LENGTH, proof);

	*text = '\0';
	if (!length || length > MAX_NAME_BYTES) {
		reader->failed = true;
		return;
	}
	jvm_read(reader, symbol + jvm_offset(reader, JVM_SYMBOL_BODY), text,
		 length, proof);
	text[length] = '\0';

	/* No name that a compiler writes has these, and most other memory does. */
	for (size_t i = 0; i < length; i++)
		reader->failed |= (uint8_t)text[i] < ' ';
}

/*
 * A hidden class's name ends in its address, and a lambda's may have a serial
 * number before that: "App$$Lambda$14+0x0000000800c01234". Both change from run
 * to run.
 */
static void tidy_class_name(char *name)
{
	char *address = strstr(name, "+0x"), *serial;

	if (address)
		*address = '\0';
	serial = strrchr(name, '$');
	if (serial && !serial[1 + strspn(serial + 1, "0123456789")]) {
		*serial = '\0';
		if (!has_suffix(name, "$$Lambda"))
			*serial = '$';
	}
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
}

const struct symbol *jvm_method_frame(struct jvm_reader *reader,
				      uint64_t method, struct proof *proof)
{
	const uint64_t constant =
		jvm_get(reader, method, JVM_METHOD_CONST, proof);
	const uint64_t pool = jvm_get(reader, constant, JVM_CONST_POOL, proof);
	const uint64_t index =
		jvm_get(reader, constant, JVM_CONST_NAME_INDEX, proof);
	const uint64_t class = jvm_get(reader, pool, JVM_POOL_CLASS, proof);
	const uint64_t entries =
		pool + reader->layout->sizes[JVM_CONSTANT_POOL];
	char name[2 * (MAX_NAME_BYTES + 1)], *end;

	read_symbol(reader, jvm_get(reader, class, JVM_CLASS_NAME, proof), name,
		    proof);
	tidy_class_name(name);
	end = name + strlen(name);
	*end++ = '.';
	read_symbol(reader,
		    jvm_word(reader, entries + index * sizeof(uint64_t), proof),
		    end, proof);
	return reader->failed ? NULL : jvm_named_frame(name);
}
