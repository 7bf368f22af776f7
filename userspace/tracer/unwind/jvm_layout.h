/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a HotSpot JVM keeps things. It describes its own structures for
 * debuggers, in tables that libjvm.so exports.
 */
#ifndef LOCKSTAT_TRACER_UNWIND_JVM_LAYOUT_H
#define LOCKSTAT_TRACER_UNWIND_JVM_LAYOUT_H

#include "tracer/unwind/image.h"
#include "tracer/unwind/proof.h"

/*
 * Our name, the classes that have held the field, and its name there. Every
 * release from 8 to 25 has those in the first list.
 */
#define JVM_COMMON_FIELDS(X)                                                   \
	X(VERSION, "Abstract_VM_Version", "_vm_major_version")                 \
	X(CALL_STUB_RETURN, "StubRoutines", "_call_stub_return_address")       \
	X(ARRAY_LENGTH, "GrowableArrayBase GenericGrowableArray", "_len")      \
	X(ARRAY_DATA, "GrowableArray<int>", "_data")                           \
	X(HEAP_MEMORY, "CodeHeap", "_memory")                                  \
	X(HEAP_SEGMENT_MAP, "CodeHeap", "_segmap")                             \
	X(HEAP_SEGMENT_SHIFT, "CodeHeap", "_log2_segment_size")                \
	X(SPACE_START, "VirtualSpace", "_low_boundary")                        \
	X(SPACE_END, "VirtualSpace", "_high_boundary")                         \
	X(BLOCK_USED, "HeapBlock::Header", "_used")                            \
	X(BLOB_NAME, "CodeBlob", "_name")                                      \
	X(BLOB_SIZE, "CodeBlob", "_size")                                      \
	X(BLOB_FRAME_WORDS, "CodeBlob", "_frame_size")                         \
	X(BLOB_FRAME_COMPLETE, "CodeBlob", "_frame_complete_offset")           \
	X(BLOB_DATA_OFFSET, "CodeBlob", "_data_offset")                        \
	X(NMETHOD_METHOD, "nmethod CompiledMethod", "_method")                 \
	X(NMETHOD_ID, "nmethod", "_compile_id")                                \
	X(NMETHOD_STUB_OFFSET, "nmethod", "_stub_offset")                      \
	X(NMETHOD_OSR_ENTRY, "nmethod", "_osr_entry_point")                    \
	X(NMETHOD_SAVED_PC, "nmethod", "_orig_pc_offset")                      \
	X(NMETHOD_PCS_OFFSET, "nmethod", "_scopes_pcs_offset")                 \
	X(PC_OFFSET, "PcDesc", "_pc_offset")                                   \
	X(PC_SCOPE, "PcDesc", "_scope_decode_offset")                          \
	X(METHOD_CONST, "Method", "_constMethod")                              \
	X(CONST_POOL, "ConstMethod", "_constants")                             \
	X(CONST_NAME_INDEX, "ConstMethod", "_name_index")                      \
	X(POOL_CLASS, "ConstantPool", "_pool_holder")                          \
	X(CLASS_NAME, "Klass", "_name")                                        \
	X(SYMBOL_LENGTH, "Symbol", "_length")                                  \
	X(SYMBOL_BODY, "Symbol", "_body")

#define JVM_OTHER_FIELDS(X)                                                    \
	X(ONLY_HEAP, "CodeCache", "_heap")                                     \
	X(HEAPS, "CodeCache", "_heaps")                                        \
	X(COUNTERS, "PerfMemory", "_prologue")                                 \
	X(COUNTERS_FIRST, "PerfDataPrologue", "entry_offset")                  \
	X(COUNTERS_NR, "PerfDataPrologue", "num_entries")                      \
	X(COUNTER_SIZE, "PerfDataEntry", "entry_length")                       \
	X(COUNTER_NAME, "PerfDataEntry", "name_offset")                        \
	X(COUNTER_VALUE, "PerfDataEntry", "data_offset")                       \
	X(BLOB_CODE, "CodeBlob", "_code_begin")                                \
	X(BLOB_CODE_OFFSET, "CodeBlob", "_code_offset")                        \
	X(BLOB_MUTABLE, "CodeBlob", "_mutable_data")                           \
	X(BLOB_RELOCATION_SIZE, "CodeBlob", "_relocation_size")                \
	X(NMETHOD_IMMUTABLE, "nmethod", "_immutable_data")                     \
	X(NMETHOD_METADATA_OFFSET, "nmethod", "_metadata_offset")              \
	X(NMETHOD_SCOPES, "CompiledMethod", "_scopes_data_begin")              \
	X(NMETHOD_SCOPES_OFFSET, "nmethod", "_scopes_data_offset")             \
	X(NMETHOD_PCS_END_OFFSET, "nmethod", "_dependencies_offset")

#define JVM_FIELD_ID(id, classes, name) JVM_##id,
enum jvm_field {
	JVM_COMMON_FIELDS(JVM_FIELD_ID)
	JVM_OTHER_FIELDS(JVM_FIELD_ID) NR_JVM_FIELDS
};

enum jvm_type {
	JVM_HEAP_BLOCK,
	JVM_PC_DESC,
	JVM_CONSTANT_POOL,
	NR_JVM_TYPES
};

struct jvm_layout {
	struct jvm_place {
		/* A static field's is its address. */
		uint64_t offset;
		/* 0 unless it is a number or a pointer. */
		uint8_t size;
		bool exists, is_signed;
	} fields[NR_JVM_FIELDS];
	uint32_t sizes[NR_JVM_TYPES];
};

/* A failure sticks, and later reads give zeroes, so one check at the end will do. */
struct jvm_reader {
	const struct jvm_layout *layout;
	uint32_t pid;
	/* Memory that is torn, or made to mislead, cannot keep us for longer. */
	uint32_t reads_left;
	bool failed;
};

/* @image is libjvm.so. False if its tables lack something that is needed. */
bool jvm_layout_read(struct jvm_layout *layout, struct image *image,
		     struct origin origin, uint64_t bias);

static inline bool jvm_has(const struct jvm_reader *reader,
			   enum jvm_field field)
{
	return reader->layout->fields[field].exists;
}

static inline uint64_t jvm_offset(const struct jvm_reader *reader,
				  enum jvm_field field)
{
	return reader->layout->fields[field].offset;
}

/* Each of these adds what it reads to @proof, unless that is NULL. */
void jvm_read(struct jvm_reader *reader, uint64_t address, void *buffer,
	      size_t size, struct proof *proof);
uint64_t jvm_word(struct jvm_reader *reader, uint64_t address,
		  struct proof *proof);
/* @object is 0 for a static field. */
uint64_t jvm_get(struct jvm_reader *reader, uint64_t object,
		 enum jvm_field field, struct proof *proof);
/* A C string, cut to fit. */
void jvm_text(struct jvm_reader *reader, uint64_t address, char *text,
	      size_t size);

#endif
