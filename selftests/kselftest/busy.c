// SPDX-License-Identifier: GPL-2.0
/*
 * Blame on busy hosts, against cpu.stat, with the same scene on every CPU.
 *
 * The victim's threads never sleep, and each CPU has as many of them. So while a
 * neighbour runs, that many wait for it, wherever it runs.
 */
#include <string.h>

#include "lib/pair.h"
#include "lib/reader.h"
#include "lib/test.h"

#define MAX_NEIGHBOURS 210
/* What the reports measure by default. */
#define WINDOW (5 * SEC)

SANDBOX(busy);

FIXTURE_VARIANT(busy)
{
	unsigned int victim_threads, victim_weight;
	/* No pair or hog is started if its weight is 0. */
	unsigned int pair_weight, hog_weight;
	/* Each has a thread on every CPU. */
	unsigned int nr_spinners;
	/* Each has one thread, and a CPU's share of the weight. */
	unsigned int nr_services;
	const char *verdict;
};

#define SCENE(name, threads, weight, expected, ...)                            \
	FIXTURE_VARIANT_ADD(busy, name)                                        \
	{                                                                      \
		.victim_threads = (threads), .victim_weight = (weight),        \
		.verdict = (expected), __VA_ARGS__                             \
	}

SCENE(heavy_pair, 1, 100, "neighbour-bound", .pair_weight = 1000,
      .hog_weight = 100);
SCENE(hog_and_30_services, 1, 100, "neighbour-bound", .hog_weight = 3000,
      .nr_services = 30);
SCENE(pair_and_4_spinners, 1, 100, "neighbour-bound", .pair_weight = 300,
      .nr_spinners = 4);
SCENE(service_of_8_threads, 8, 400, "cpu-bound", .pair_weight = 100);
SCENE(hog_and_200_services, 1, 100, "neighbour-bound", .hog_weight = 5000,
      .nr_services = 200);

static struct neighbour {
	char name[32];
	uint64_t used_ns;
} neighbours[MAX_NEIGHBOURS];
static size_t nr_neighbours;

static void weigh(const char *cgroup, unsigned int weight)
{
	cgroup_create(cgroup);
	cgroup_write(cgroup, "cpu.weight", format("%u", weight));
}

static const char *add_neighbour(const char *name, unsigned int weight)
{
	struct neighbour *neighbour = &neighbours[nr_neighbours++];

	snprintf(neighbour->name, sizeof(neighbour->name), "%s", name);
	weigh(name, weight);
	return neighbour->name;
}

static void add_spinner(const char *cgroup, int cpu)
{
	worker_start(worker_spawn(cgroup, cpu, FAIR, spin_forever, NULL));
}

/* The scheduler is free to move these about. */
static void add_spinners(const char *cgroup, int nr)
{
	while (nr--)
		add_spinner(cgroup, ANY_CPU);
}

static void set_scene(const FIXTURE_VARIANT(busy) * scene)
{
	if (scene->hog_weight)
		add_spinners(add_neighbour("hog", scene->hog_weight),
			     nr_cpus());
	for (unsigned int i = 0; i < scene->nr_spinners; i++)
		add_spinners(add_neighbour(format("spinner%u", i), 100),
			     nr_cpus());
	for (unsigned int i = 0; i < scene->nr_services; i++)
		add_spinners(add_neighbour(format("service%u", i), 100), 1);

	if (scene->pair_weight) {
		add_neighbour("client", scene->pair_weight);
		add_neighbour("server", scene->pair_weight);
		for (int cpu = 0; cpu < nr_cpus(); cpu++)
			pair_start("client", "server", cpu, FAIR);
	}

	/* Last, since the report covers all of its life. */
	weigh("victim", scene->victim_weight);
	for (unsigned int i = 0; i < scene->victim_threads * nr_cpus(); i++)
		add_spinner("victim", (int)i % nr_cpus());
}

static void freeze(bool frozen)
{
	cgroup_write("", "cgroup.freeze", frozen ? "1" : "0");
	MUST(EVENTUALLY(
		keyed_number(file_read(cgroup_file("", "cgroup.events")),
			     "frozen") == frozen));
}

/*
 * The scene stands still at both ends. So no wait crosses them, and an emulated
 * reader, which takes seconds over 200 cgroups, is not the largest neighbour.
 */
static uint64_t run_scene(void)
{
	uint64_t ns;

	window_open();
	for (size_t i = 0; i < nr_neighbours; i++)
		neighbours[i].used_ns = cgroup_usage_ns(neighbours[i].name);
	ns = now_ns();
	freeze(false);
	sleep_ns(WINDOW);
	freeze(true);
	ns = now_ns() - ns;
	for (size_t i = 0; i < nr_neighbours; i++)
		neighbours[i].used_ns = cgroup_usage_ns(neighbours[i].name) -
					neighbours[i].used_ns;
	window_close();
	return ns;
}

static int by_use(const void *left, const void *right)
{
	const struct neighbour *a = left, *b = right;

	return (a->used_ns < b->used_ns) - (a->used_ns > b->used_ns);
}

static uint64_t ppm(uint64_t part, uint64_t whole)
{
	return (uint64_t)(1e6 * (double)part / (double)whole);
}

/* A client and its server hold the same share, so either is the largest. */
static bool names_the_largest(const char *report)
{
	for (size_t i = 0; i < nr_neighbours; i++)
		if (neighbours[i].used_ns >= neighbours->used_ns / 20 * 19 &&
		    strstr(report, format("%s ran during",
					  cgroup_path(neighbours[i].name))))
			return true;
	return false;
}

TEST_F(busy, blame_is_whole)
{
	const uint64_t threads = variant->victim_threads;
	uint64_t cpu_ns, own_ns, waited_ns, all_ns;
	char *report;

	freeze(true);
	set_scene(variant);
	cpu_ns = run_scene() * nr_cpus();
	own_ns = cgroup_usage_ns("victim");
	report = strdup(output_of(format(
		"lockstat diagnose --since-load --cgroup %s | tr -s ' \\n' ' '",
		cgroup_path("victim"))));

	waited_ns = threads * cgroup_usage_ns("") - own_ns;
	all_ns = blamed_ns("victim", NULL);
	CHECK_RANGE("unknown, in millionths",
		    ppm(blamed_ns("victim", "unknown"), all_ns), 0, 19999);
	CHECK_NEAR("its own share", ppm(blamed_ns("victim", "self"), all_ns),
		   ppm((threads - 1) * own_ns, waited_ns), 10);

	/* Whoever has a tenth of the CPU, and at least the largest. */
	qsort(neighbours, nr_neighbours, sizeof(*neighbours), by_use);
	for (const struct neighbour *n = neighbours;
	     n == neighbours || n->used_ns >= cpu_ns / 10; n++)
		CHECK_NEAR(format("%s's share", n->name),
			   ppm(blamed_ns("victim", cgroup_path(n->name)),
			       all_ns),
			   ppm(threads * n->used_ns, waited_ns), 10);

	EXPECT_NE(NULL, strstr(report, format("Verdict: %s", variant->verdict)))
	TH_LOG("%s", report);
	if (threads == 1)
		EXPECT_TRUE(names_the_largest(report)) TH_LOG("%s", report);
	free(report);
}

SANDBOX_MAIN
