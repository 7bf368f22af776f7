// SPDX-License-Identifier: GPL-2.0
#include "tracer/progress.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common/util.h"

#define TICKS_A_LOOK 4096

/* In CPU time, so that a short run on a busy machine stays silent. */
#define FIRST_PAUSE CLOCKS_PER_SEC
#define TERMINAL_PAUSE (CLOCKS_PER_SEC / 5)
#define LOG_PAUSE (5 * CLOCKS_PER_SEC)

static const char *current_task;
static clock_t next_show = FIRST_PAUSE;
static bool enabled, line_is_open;

void progress_enable(void)
{
	enabled = true;
}

void progress_begin(const char *task)
{
	current_task = task;
}

void progress_show(uint64_t done, uint64_t total)
{
	if (!enabled || !current_task || clock() < next_show)
		return;
	line_is_open = isatty(STDERR_FILENO);
	fprintf(stderr, "%s: %s", program_invocation_short_name, current_task);
	if (total)
		fprintf(stderr, ", %.0f%%", 100 * ratio(done, total));
	fputs(line_is_open ? "\033[K\r" : "\n", stderr);
	next_show = clock() + (line_is_open ? TERMINAL_PAUSE : LOG_PAUSE);
}

void progress_tick(uint64_t done, uint64_t total)
{
	static unsigned int ticks;

	if (++ticks % TICKS_A_LOOK == 0)
		progress_show(done, total);
}

void progress_end(void)
{
	if (line_is_open)
		fputs("\033[K", stderr);
	line_is_open = false;
	current_task = NULL;
}
