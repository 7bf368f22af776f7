// SPDX-License-Identifier: GPL-2.0
/* A place in Python's bytecode gets the name of its function, or none. */
#include "tracer/unwind/python.h"

#include <unistd.h>

#include "tracer/host_clock.h"
#include "unit.h"

#define NR_UNITS 4000
#define ASCII 0x64
#define TWO_BYTES 0x28

/* As Python 3.13 lays them out. */
struct string {
	uint64_t references, type, length, hash, state;
	char ascii[16];
	uint16_t wide[8];
};

struct code_object {
	uint64_t references, type, nr_units, before[11];
	struct string *filename, *name, *qualname;
	uint64_t after[8];
	uint16_t bytecode[NR_UNITS], beyond[8];
};

static struct string file, name, other_name;
static struct code_object object;
static struct interpreter interpreter;

static void make_objects(void)
{
	static char types[2];

	interpreter = (struct interpreter){ getpid(), 0x30d05f0,
					    (uintptr_t)&types[0],
					    (uintptr_t)&types[1] };
	file = (struct string){
		1, interpreter.string_type, 4, 0, ASCII, "a.py"
	};
	name = other_name = file;
	strcpy(name.ascii, "A.do");
	strcpy(other_name.ascii, "B.do");
	object = (struct code_object){ 1, interpreter.code_type, NR_UNITS,
				       .filename = &file, .qualname = &name };
}

static const char *text_of(const struct symbol *symbol)
{
	return symbol ? symbol->name : "none";
}

static const char *name_at(const void *address)
{
	return text_of(pycode_function(&interpreter, (uintptr_t)address));
}

TEST(python_names_the_function_that_holds_an_address)
{
	make_objects();
	assert_string_equal(name_at(object.bytecode), "py::A.do:a.py");
	assert_string_equal(name_at(&object.bytecode[NR_UNITS]),
			    "py::A.do:a.py");
	assert_string_equal(name_at(&object.beyond[1]), "none");
	assert_string_equal(name_at(object.after), "none");
	assert_string_equal(name_at((void *)8), "none");

	name = (struct string){
		1, name.type, 3, 0, TWO_BYTES, .wide = { 0xe9, 0x9501, 0xdc80 }
	};
	assert_string_equal(name_at(object.bytecode),
			    "py::\u00e9\u9501\ufffd:a.py");
}

#define EXPECT_NONE_AFTER(change)                                              \
	do {                                                                   \
		make_objects();                                                \
		change;                                                        \
		assert_string_equal(name_at(object.bytecode), "none");         \
	} while (0)

TEST(python_names_nothing_that_is_freed_or_unknown)
{
	EXPECT_NONE_AFTER(interpreter.version = 0x30f00f0);
	EXPECT_NONE_AFTER(interpreter.version = 0x30a00f0);
	EXPECT_NONE_AFTER(object.references = 0);
	EXPECT_NONE_AFTER(object.references = UINT64_C(0x7f0012345670));
	EXPECT_NONE_AFTER(object.qualname = NULL);
	EXPECT_NONE_AFTER(name.references = 0);
	EXPECT_NONE_AFTER(name.type++);
	EXPECT_NONE_AFTER(name.length = UINT64_MAX);
	EXPECT_NONE_AFTER(name.state |= 0x1c);
	EXPECT_NONE_AFTER(file.ascii[1] = '\n');
}

static const char *name_then(struct python *python, size_t unit,
			     uint64_t time_ns)
{
	return text_of(python_function(python, &interpreter,
				       (uintptr_t)&object.bytecode[unit],
				       time_ns));
}

TEST(python_gives_an_old_stack_no_name_of_newer_code)
{
	const uint64_t first_ns = host_monotonic_ns();
	struct python python = { 0 };
	uint64_t between_ns;

	make_objects();
	assert_string_equal(name_then(&python, 0, first_ns), "py::A.do:a.py");
	between_ns = host_monotonic_ns() + 1;
	object.qualname = &other_name;
	/* What was read after a stack is not read again for it. */
	assert_string_equal(name_then(&python, 0, first_ns), "py::A.do:a.py");
	assert_string_equal(name_then(&python, 0, between_ns), "none");
	assert_string_equal(name_then(&python, 1, between_ns), "none");
	assert_string_equal(name_then(&python, 0, host_monotonic_ns()),
			    "py::B.do:a.py");
	python_clear(&python);
}
