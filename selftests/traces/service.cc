// SPDX-License-Identifier: GPL-2.0
/*
 * A service under open-loop load, traced by OpenTelemetry's SDK with its default batching.
 * For each request it prints its own account, in nanoseconds: the latency, the time asleep
 * on the journal's lock, and the time throttled, by the kernel's own counters.
 *
 *	service orders
 *	service fan-out SEED SHARD-WORKERS SHARD-MICROSECONDS
 */
#include <fcntl.h>
#include <opentelemetry/exporters/otlp/otlp_http_exporter_factory.h>
#include <opentelemetry/sdk/trace/batch_span_processor_factory.h>
#include <opentelemetry/sdk/trace/batch_span_processor_options.h>
#include <opentelemetry/sdk/trace/tracer_provider_factory.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <random>
#include <thread>

namespace otlp = opentelemetry::exporter::otlp;
namespace sdk = opentelemetry::sdk::trace;
namespace trace = opentelemetry::trace;
using Clock = std::chrono::steady_clock;
using Span = opentelemetry::nostd::shared_ptr<trace::Span>;
using std::chrono::microseconds;

static const int REQUESTS = 2000;
static opentelemetry::nostd::shared_ptr<trace::Tracer> tracer;
static thread_local std::string thread_name;
std::mutex journal;

class Pool
{
	std::mutex mutex;
	std::condition_variable filled;
	std::deque<std::packaged_task<void()>> tasks;

	void serve(std::string name)
	{
		thread_name = name;
		pthread_setname_np(pthread_self(), name.c_str());
		for (;;) {
			std::unique_lock<std::mutex> held(mutex);

			filled.wait(held, [this] { return !tasks.empty(); });
			auto task = std::move(tasks.front());
			tasks.pop_front();
			held.unlock();
			task();
		}
	}

      public:
	Pool(const std::string &name, int nr)
	{
		for (int i = 0; i < nr; i++)
			std::thread(&Pool::serve, this,
				    name + "-" + std::to_string(i))
				.detach();
	}

	std::future<void> submit(std::function<void()> work)
	{
		std::packaged_task<void()> task(work);
		auto done = task.get_future();

		mutex.lock();
		tasks.push_back(std::move(task));
		mutex.unlock();
		filled.notify_one();
		return done;
	}
};

static Span begin(const char *name, const Span &parent = Span())
{
	trace::StartSpanOptions options;

	if (parent)
		options.parent = parent->GetContext();
	else
		options.kind = trace::SpanKind::kServer;
	return tracer->StartSpan(name,
				 { { "thread.os_id", gettid() },
				   { "thread.name", thread_name } },
				 options);
}

static long long read_clock(clockid_t clock)
{
	timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void burn(long us)
{
	const long long until = read_clock(CLOCK_THREAD_CPUTIME_ID) + us * 1000;

	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < until)
		for (int i = 0; i < 2000; i++)
			__asm__ volatile("");
}

static long long read_counter(int fd, const char *key)
{
	char text[1024] = "";

	if (pread(fd, text, sizeof(text) - 1, 0) <= 0 || !strstr(text, key))
		abort();
	return atoll(strstr(text, key) + strlen(key));
}

struct Moment {
	long long ns, runnable_ns, throttled_ns;

	Moment()
	{
		static thread_local int own =
			open("/proc/thread-self/schedstat", O_RDONLY);
		static thread_local int cgroup =
			open("/sys/fs/cgroup/app/cpu.stat", O_RDONLY);

		ns = read_clock(CLOCK_MONOTONIC);
		runnable_ns = read_counter(own, " ");
		throttled_ns = 1000 * read_counter(cgroup, "throttled_usec");
	}

	/* The cgroup may be throttled while the thread sleeps, which costs it nothing. */
	long long throttled_since(const Moment &start) const
	{
		return std::min(runnable_ns - start.runnable_ns,
				throttled_ns - start.throttled_ns);
	}
};

static void order(long price_us)
{
	const Moment start;
	const Span root = begin("POST /order");
	Span span = begin("post", root);
	const Moment asked;

	journal.lock();
	const Moment got;
	journal.unlock();
	span->End();
	span = begin("price", root);
	burn(price_us);
	span->End();
	root->End();
	const Moment end;

	printf("%lld %lld %lld\n", end.ns - start.ns,
	       got.ns - asked.ns - (got.runnable_ns - asked.runnable_ns),
	       got.throttled_since(start) + end.throttled_since(got));
}

static void compact()
{
	const std::lock_guard<std::mutex> held(journal);

	std::this_thread::sleep_for(microseconds(60000));
}

static void search(Pool &shards, std::array<long, 3> us)
{
	const long long start = read_clock(CLOCK_MONOTONIC);
	const Span root = begin("GET /search");
	std::vector<std::future<void>> answers;

	for (long own : us)
		answers.push_back(shards.submit([own, &root] {
			const Span span = begin("shard", root);

			burn(50);
			std::this_thread::sleep_for(microseconds(own));
			span->End();
		}));
	for (auto &answer : answers)
		answer.get();
	const Span span = begin("merge", root);
	burn(100);
	span->End();
	root->End();
	printf("%lld\n", read_clock(CLOCK_MONOTONIC) - start);
}

/* Poisson arrivals. A seed gives the same ones, whatever the service does. */
static void offer(unsigned seed, double rate,
		  std::function<std::future<void>(int)> send)
{
	std::mt19937 random(seed);
	std::exponential_distribution<double> gap(rate / 1e6);
	std::vector<std::future<void>> answers;
	auto due = Clock::now() + microseconds(100000);

	for (int i = 0; i < REQUESTS; i++) {
		std::this_thread::sleep_until(due +=
					      microseconds((long)gap(random)));
		answers.push_back(send(i));
	}
	for (auto &answer : answers)
		answer.get();
}

/* Each fiftieth order is large, and comes just as the journal is being compacted. */
static void run_orders()
{
	Pool &workers = *new Pool("http", 16),
	     &compactor = *new Pool("compactor", 1);

	offer(1, 100, [&](int i) {
		if (i % 50 != 25)
			return workers.submit([] { order(100); });
		compactor.submit(compact);
		std::this_thread::sleep_for(microseconds(1000));
		return workers.submit([] { order(25000); });
	});
}

static void run_fan_out(unsigned seed, int nr_workers, long mean_us)
{
	Pool &workers = *new Pool("http", 48),
	     &shards = *new Pool("shard", nr_workers);
	std::mt19937 random(seed);
	std::uniform_real_distribution<double> luck(0.25, 1.75);

	offer(seed, 220, [&](int) {
		std::array<long, 3> us;

		for (long &own : us)
			own = (long)(mean_us * luck(random));
		return workers.submit([&shards, us] { search(shards, us); });
	});
}

int main(int argc, char **argv)
{
	otlp::OtlpHttpExporterOptions options;

	options.content_type = otlp::HttpRequestContentType::kJson;
	const auto provider = sdk::TracerProviderFactory::Create(
		sdk::BatchSpanProcessorFactory::Create(
			otlp::OtlpHttpExporterFactory::Create(options), {}),
		opentelemetry::sdk::resource::Resource::Create(
			{ { "service.name", "shop" } }));

	tracer = provider->GetTracer("shop");
	if (argc == 5)
		run_fan_out(atoi(argv[2]), atoi(argv[3]), atol(argv[4]));
	else
		run_orders();
	provider->ForceFlush();
	fflush(stdout);
	_exit(0);
}
