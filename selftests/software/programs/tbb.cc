// SPDX-License-Identifier: GPL-2.0
/* tbb mutex|idle */
#include <string>
#include <tbb/global_control.h>
#include <tbb/mutex.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <thread>

#include "account.h"

static tbb::mutex ledger;

extern "C" __attribute__((noinline)) void post()
{
	begin_wait();
	tbb::mutex::scoped_lock held(ledger);

	end_wait();
	usleep(HOLD_US);
}

static void work(int)
{
	while (true) {
		post();
		usleep(REST_US);
	}
}

int main(int argc, char **argv)
{
	/* As many workers as on a larger machine. */
	tbb::global_control pool(tbb::global_control::max_allowed_parallelism,
				 WORKERS);
	tbb::task_arena arena(WORKERS);

	if (std::string(argv[argc - 1]) == "mutex")
		for (int i = 0; i < WORKERS; i++)
			std::thread(work, i).detach();
	while (true) {
		arena.execute([] {
			tbb::parallel_for(0, 8, [](int) { usleep(1000); });
		});
		print_account();
	}
}
