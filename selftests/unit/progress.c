// SPDX-License-Identifier: GPL-2.0
/* A long run says how far it has come, and a short one says nothing. */
#include "unit.h"

#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tracer/progress.h"

/* In a child, whose CPU time starts at zero. */
static _Noreturn void work(int log)
{
	dup2(log, STDERR_FILENO);
	progress_enable();
	progress_begin("working");
	progress_show(1, 4);
	while (clock() < CLOCKS_PER_SEC)
		;
	progress_show(2, 4);
	progress_show(3, 4);
	progress_end();
	_exit(0);
}

TEST(progress_shows_after_a_second_and_then_seldom)
{
	char text[100] = "";
	int ends[2];
	pid_t child;

	assert_int_equal(pipe(ends), 0);
	child = fork();
	if (!child)
		work(ends[1]);
	close(ends[1]);
	assert_int_equal(waitpid(child, NULL, 0), child);
	assert_true(read(ends[0], text, sizeof(text) - 1) >= 0);
	close(ends[0]);
	assert_string_equal(text, "unit: working, 50%\n");
}
