// SPDX-License-Identifier: GPL-2.0
/* Stacks get through code that has no unwind tables, and show Python's functions. */
#include "lib/trace.h"

TRACE_SANDBOX(unwind);

#ifdef __x86_64__

TEST_F(unwind, code_without_tables)
{
	record("", format("%s brief", sibling_program("contend_tableless")));
	EXPECT_TEXT(
		"hot_thread;use_hot;take_hot",
		output_of(
			"lockstat-trace flame | grep -v truncated | grep -o '[^;]*;[^;]*;take_hot' | sort -u"));
}

/* Before each wait another function has run, and left its pointers in the loop. */
static const char python_program[] =
	"import _thread, posix, time\n"
	"lock = _thread.allocate_lock()\n"
	"def other():\n"
	"    with _thread.allocate_lock(): sorted([2, 1])\n"
	"class Store:\n"
	"    def put(self):\n"
	"        other()\n"
	"        with lock: pass\n"
	"def hold():\n"
	"    with lock:\n"
	"        _thread.start_new_thread(Store().put, ())\n"
	"        other()\n"
	"        time.sleep(0.15)\n"
	"    time.sleep(0.05)\n"
	"posix.write(1, b\"\\n\")\n"
	"while True: hold()";

/* The innermost Python functions of the stacks that end in @call and @reason. */
static const char *functions_in(const char *call, const char *reason)
{
	return output_of(format(
		"sed -nE 's/.*;(py::[^;]*);.*%s.*;.%s. [0-9]+$/\\1/p' folded | sort -u",
		call, reason));
}

TEST_F(unwind, python_functions)
{
	const char *python = sibling_program("runtimes/python");

	/* Its start is left out: the recorder would take long to catch up. */
	output_of(format(
		"mkfifo ready; LD_LIBRARY_PATH=%s/lib %s/bin/python3 -IS -c '%s' >ready & read line <ready; "
		"lockstat-trace record --pid $! --duration 2s; status=$?; kill $!; exit $status",
		python, python, python_program));
	output_of("lockstat-trace flame >folded");
	EXPECT_TEXT("py::Store.put:<string>",
		    functions_in("_PyParkingLot_Park", "lock"));
	EXPECT_TEXT("py::hold:<string>", functions_in("nanosleep", "sleep"));
}

#else

TEST_F(unwind, code_without_tables)
{
	SKIP(return, "only x86-64 code can be read");
}

#endif

SANDBOX_MAIN
