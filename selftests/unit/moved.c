// SPDX-License-Identifier: GPL-2.0
/*
 * Code keeps its name when a program moves or copies it, and other code does not
 * get that name. A child does so to a page of this program's text.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/unwind/process.h"
#include "unit.h"

#define NAME "maps_read"
#define CODE (PROT_READ | PROT_EXEC)

static char *function, *text, *elsewhere;
static size_t page;
static off_t text_offset;

static void copy_to(char *place, bool faithful)
{
	char *copy = mmap(NULL, page, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(copy, text, page);
	copy[0] ^= !faithful;
	mprotect(copy, page, CODE);
	mremap(copy, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, place);
}

static void replace(void)
{
	copy_to(text, true);
}

static void replace_by_other_code(void)
{
	copy_to(text, false);
}

static void replace_and_copy(void)
{
	copy_to(text, true);
	copy_to(elsewhere, true);
}

static void move(void)
{
	mremap(text, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere);
}

static void map_shared(void)
{
	if (mmap(elsewhere, page, CODE, MAP_SHARED | MAP_FIXED,
		 open("/proc/self/exe", O_RDONLY), text_offset) == MAP_FAILED)
		_exit(1);
}

static void find_text(void)
{
	struct process self = { getpid() };
	const struct region *region;

	page = getpagesize();
	function = (char *)maps_read;
	text = function - (uintptr_t)function % page;
	elsewhere = elsewhere ?:
				mmap(NULL, page, PROT_NONE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	process_read_maps(&self);
	region = &space_find(&self.space, (uintptr_t)text)->region;
	text_offset = (off_t)((uintptr_t)text - region->start + region->offset);
	process_clear(&self, NULL);
}

/* Tells @process what perf would: of a mapping at @place, unless it was moved there. */
static void report(struct process *process, void (*action)(void),
		   const char *place)
{
	struct maps maps = maps_read(process->pid);

	for (size_t i = 0; action != move && i < maps.nr; i++)
		if (maps.regions[i].start == (uintptr_t)place)
			process_map(process, &maps.regions[i], false);
	maps_free(&maps);
}

static const char *name_after(void (*action)(void), const char *place,
			      bool while_recording)
{
	const struct abi *abi = abi_of(true);
	struct sample sample = { true, true };
	struct process process = { getpid() };
	const struct stack *stack;
	pid_t child;

	process_read_maps(&process);
	child = fork();
	assert_true(child >= 0);
	if (!child) {
		action();
		raise(SIGSTOP);
		_exit(0);
	}
	assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
	process.pid = child;
	if (while_recording)
		report(&process, action, place);
	else
		process_read_maps(&process);

	sample.regs[abi->sampled_at ? abi->sampled_at[abi->pc] : abi->pc] =
		(uintptr_t)place + (function - text);
	stack = process_unwind(&process, &sample);
	process_clear(&process, NULL);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return stack ? stack->frames[0]->name : "no stack";
}

TEST(moved_text_keeps_its_names)
{
	find_text();
	for (int during = 0; during <= 1; during++) {
		assert_string_equal(name_after(replace, text, during), NAME);
		assert_string_equal(
			name_after(replace_by_other_code, text, during), "");
		assert_string_equal(
			name_after(replace_and_copy, elsewhere, during), NAME);
		assert_string_equal(name_after(move, elsewhere, during), NAME);
		assert_string_equal(name_after(map_shared, elsewhere, during),
				    NAME);
	}
}

TEST(moved_text_names_no_variable)
{
	static uint64_t variable = 1;
	const uint64_t distance = UINT64_C(1) << 32;
	struct process process = { getpid() };
	struct region second;

	process_read_maps(&process);
	second = space_find(&process.space, (uintptr_t)maps_read)->region;
	second.start += distance;
	second.end += distance;
	process_map(&process, &second, false);
	assert_non_null(process_place(&process, (uintptr_t)&variable, false));
	assert_null(process_place(&process, (uintptr_t)&variable + distance,
				  false));
	process_clear(&process, NULL);
}
