// SPDX-License-Identifier: GPL-2.0
/* contend.c with a std::shared_mutex, which two writers and two readers take. */
#include <atomic>
#include <chrono>
#include <cstdio>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

using namespace std::chrono;

namespace shop
{

std::shared_mutex hot_lock;
std::mutex cool_lock;
std::atomic<long long> waited_ns;

template <bool writes> __attribute__((noinline)) void use_hot()
{
	using guard =
		std::conditional_t<writes, std::unique_lock<std::shared_mutex>,
				   std::shared_lock<std::shared_mutex>>;
	const steady_clock::time_point start = steady_clock::now();
	const guard held(hot_lock);

	waited_ns += nanoseconds(steady_clock::now() - start).count();
	std::this_thread::sleep_for(5ms);
}

void use_cool()
{
	const std::lock_guard<std::mutex> held(cool_lock);

	std::this_thread::sleep_for(300us);
}

} // namespace shop

static void repeat(void (*use)())
{
	for (int i = 0; i < 20; i++) {
		use();
		std::this_thread::sleep_for(500us);
	}
}

int main()
{
	std::vector<std::thread> busy, pool;
	std::promise<void> done;
	const std::shared_future<void> idle = done.get_future();

	for (int i = 0; i < 8; i++)
		pool.emplace_back([idle] { idle.wait(); });
	for (int i = 0; i < 2; i++) {
		busy.emplace_back(repeat, shop::use_hot<true>);
		busy.emplace_back(repeat, shop::use_hot<false>);
		busy.emplace_back(repeat, shop::use_cool);
	}
	for (std::thread &thread : busy)
		thread.join();
	done.set_value();
	for (std::thread &thread : pool)
		thread.join();
	std::printf("%lld\n", shop::waited_ns.load());
}
