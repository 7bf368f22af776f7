// SPDX-License-Identifier: GPL-2.0
/* abseil mutex|idle */
#include <absl/synchronization/mutex.h>
#include <absl/synchronization/notification.h>
#include <string>
#include <thread>

#include "account.h"

static absl::Mutex ledger, queue;
static absl::CondVar changed;
static absl::Notification finished;
static bool has_job;

extern "C" __attribute__((noinline)) void post()
{
	begin_wait();
	absl::MutexLock held(&ledger);

	end_wait();
	usleep(HOLD_US);
}

static void work()
{
	while (true) {
		post();
		usleep(REST_US);
	}
}

/* Each of the ways in which Abseil's users wait for work. */
static void await_work(int way)
{
	const absl::Condition ready(&has_job);

	if (way == 0)
		finished.WaitForNotification();
	while (true) {
		if (way == 1)
			queue.LockWhen(ready);
		else
			queue.Lock();
		if (way == 2)
			queue.Await(ready);
		else if (way > 2)
			changed.WaitWithTimeout(&queue, absl::Milliseconds(20));
		has_job = false;
		queue.Unlock();
	}
}

int main(int argc, char **argv)
{
	for (int i = 0; i < WORKERS; i++) {
		std::thread(await_work, i).detach();
		std::thread(await_work, i).detach();
		if (std::string(argv[argc - 1]) == "mutex")
			std::thread(work).detach();
	}
	while (true) {
		print_account();
		absl::MutexLock held(&queue);
		has_job = true;
	}
}
