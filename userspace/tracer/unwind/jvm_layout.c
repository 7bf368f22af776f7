// SPDX-License-Identifier: GPL-2.0
#include "tracer/unwind/jvm_layout.h"

#include <stdio.h>

/* The tables have about 1,000 entries, and each takes up to three reads. */
#define MAX_TABLE_READS 20000
#define NAME_SIZE 64

#define FIELD_NAMES(id, classes, name) [JVM_##id] = { " " classes " ", name },
static const struct {
	const char *classes, *name;
} field_names[NR_JVM_FIELDS] = { JVM_COMMON_FIELDS(FIELD_NAMES)
					 JVM_OTHER_FIELDS(FIELD_NAMES) };

static const char *const type_names[NR_JVM_TYPES] = {
	[JVM_HEAP_BLOCK] = "HeapBlock",
	[JVM_PC_DESC] = "PcDesc",
	[JVM_CONSTANT_POOL] = "ConstantPool",
};

struct library {
	struct jvm_reader reader;
	struct image *image;
	struct origin origin;
	uint64_t bias;
};

static size_t read_some(struct jvm_reader *reader, uint64_t address,
			void *buffer, size_t size)
{
	memset(buffer, 0, size);
	if (reader->failed || !reader->reads_left)
		return 0;
	reader->reads_left--;
	return peek(reader->pid, address, buffer, size);
}

void jvm_read(struct jvm_reader *reader, uint64_t address, void *buffer,
	      size_t size, struct proof *proof)
{
	if (read_some(reader, address, buffer, size) != size ||
	    (proof && !proof_add(proof, address, buffer, size)))
		reader->failed = true;
}

uint64_t jvm_word(struct jvm_reader *reader, uint64_t address,
		  struct proof *proof)
{
	uint64_t word;

	jvm_read(reader, address, &word, sizeof(word), proof);
	return word;
}

uint64_t jvm_get(struct jvm_reader *reader, uint64_t object,
		 enum jvm_field field, struct proof *proof)
{
	const struct jvm_place *place = &reader->layout->fields[field];
	uint64_t value = 0, sign;

	if (!place->size) {
		reader->failed = true;
		return 0;
	}
	/* Both of the machines that we unwind on are little-endian. */
	jvm_read(reader, object + place->offset, &value, place->size, proof);
	sign = (uint64_t)place->is_signed << (8 * place->size - 1);
	return (value ^ sign) - sign;
}

void jvm_text(struct jvm_reader *reader, uint64_t address, char *text,
	      size_t size)
{
	if (!read_some(reader, address, text, size - 1))
		reader->failed = true;
	text[size - 1] = '\0';
}

static uint64_t exported(struct library *library, const char *name)
{
	const uint64_t address =
		image_address_of(library->image, library->origin, name);

	library->reader.failed |= !address;
	return jvm_word(&library->reader, address + library->bias, NULL);
}

/* False for a null pointer, which is also how a table ends. */
static bool read_name(struct jvm_reader *reader, uint64_t pointer,
		      char name[NAME_SIZE])
{
	const uint64_t address = jvm_word(reader, pointer, NULL);

	*name = '\0';
	if (address)
		jvm_text(reader, address, name, NAME_SIZE);
	return address && !reader->failed;
}

/* Releases have changed the widths of fields, too. */
static struct jvm_place place_of_type(const char *type)
{
	static const struct {
		const char *name;
		uint8_t size;
		bool is_signed;
	} numbers[] = {
		{ "address", 8 },	 { "int", 4, true },
		{ "jint", 4, true },	 { "int16_t", 2, true },
		{ "uint16_t", 2 },	 { "u2", 2 },
		{ "unsigned short", 2 }, { "bool", 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (streq(type, numbers[i].name))
			return (struct jvm_place){ 0, numbers[i].size, true,
						   numbers[i].is_signed };
	return (struct jvm_place){ 0, has_suffix(type, "*") ? 8 : 0, true };
}

/* With @name NULL, any field of the class. Returns -1 if none is wanted. */
static int find_field(const char *class, const char *name)
{
	char word[NAME_SIZE + 2];

	snprintf(word, sizeof(word), " %s ", class);
	for (int i = 0; i < NR_JVM_FIELDS; i++)
		if ((!name || streq(name, field_names[i].name)) &&
		    strstr(field_names[i].classes, word))
			return i;
	return -1;
}

static void read_fields(struct library *library, struct jvm_layout *layout)
{
	const uint64_t stride =
		exported(library, "gHotSpotVMStructEntryArrayStride");
	const uint64_t class_at =
		exported(library, "gHotSpotVMStructEntryTypeNameOffset");
	const uint64_t name_at =
		exported(library, "gHotSpotVMStructEntryFieldNameOffset");
	const uint64_t type_at =
		exported(library, "gHotSpotVMStructEntryTypeStringOffset");
	const uint64_t offset_at =
		exported(library, "gHotSpotVMStructEntryOffsetOffset");
	const uint64_t address_at =
		exported(library, "gHotSpotVMStructEntryAddressOffset");
	char class[NAME_SIZE], name[NAME_SIZE], type[NAME_SIZE];
	struct jvm_reader *reader = &library->reader;

	for (uint64_t entry = exported(library, "gHotSpotVMStructs");
	     read_name(reader, entry + class_at, class); entry += stride) {
		int field;

		if (find_field(class, NULL) < 0 ||
		    !read_name(reader, entry + name_at, name))
			continue;
		field = find_field(class, name);
		if (field < 0)
			continue;
		read_name(reader, entry + type_at, type);
		layout->fields[field] = place_of_type(type);
		layout->fields[field].offset =
			jvm_word(reader, entry + address_at, NULL) ?:
				jvm_word(reader, entry + offset_at, NULL);
	}
}

static void read_sizes(struct library *library, struct jvm_layout *layout)
{
	const uint64_t stride =
		exported(library, "gHotSpotVMTypeEntryArrayStride");
	const uint64_t name_at =
		exported(library, "gHotSpotVMTypeEntryTypeNameOffset");
	const uint64_t size_at =
		exported(library, "gHotSpotVMTypeEntrySizeOffset");
	struct jvm_reader *reader = &library->reader;
	char name[NAME_SIZE];

	for (uint64_t entry = exported(library, "gHotSpotVMTypes");
	     read_name(reader, entry + name_at, name); entry += stride) {
		const int type = find_name(type_names, NR_JVM_TYPES, name);

		if (type >= 0)
			layout->sizes[type] =
				jvm_word(reader, entry + size_at, NULL);
	}
}

static bool is_understood(const struct jvm_reader *reader)
{
	for (int i = 0; i < JVM_ONLY_HEAP; i++)
		if (!jvm_has(reader, i))
			return false;
	for (int i = 0; i < NR_JVM_TYPES; i++)
		if (!reader->layout->sizes[i])
			return false;
	return (jvm_has(reader, JVM_HEAPS) || jvm_has(reader, JVM_ONLY_HEAP)) &&
	       (jvm_has(reader, JVM_BLOB_CODE) ||
		jvm_has(reader, JVM_BLOB_CODE_OFFSET)) &&
	       (jvm_has(reader, JVM_NMETHOD_SCOPES) ||
		jvm_has(reader, JVM_NMETHOD_SCOPES_OFFSET)) &&
	       (jvm_has(reader, JVM_NMETHOD_IMMUTABLE) ||
		jvm_has(reader, JVM_NMETHOD_PCS_END_OFFSET)) &&
	       (jvm_has(reader, JVM_NMETHOD_METADATA_OFFSET) ||
		jvm_has(reader, JVM_BLOB_MUTABLE));
}

bool jvm_layout_read(struct jvm_layout *layout, struct image *image,
		     struct origin origin, uint64_t bias)
{
	struct library library = {
		{ layout, origin.pid, MAX_TABLE_READS }, image, origin, bias
	};

	*layout = (struct jvm_layout){ 0 };
	read_fields(&library, layout);
	read_sizes(&library, layout);
	return !library.reader.failed && is_understood(&library.reader);
}
