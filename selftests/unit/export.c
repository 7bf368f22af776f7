// SPDX-License-Identifier: GPL-2.0
/* The export's options, and how many series they make. */
#include "reader/compute/exposition.h"
#include "common/read/parse.h"
#include "reader/render/prometheus.h"
#include "unit.h"

#define NODE(variables)                                                        \
	"awk -f busy-node -v " variables " | lockstat export --input - "
#define GIVEN "lockstat export --input - <<<$GIVEN "
#define COUNTS(family)                                                         \
	"| sed -n 's/^lockstat_" family                                        \
	"_seconds_count{[a-z]*=\"\\(.*\\)\"} /\\1=/p' | paste -sd' '"
#define OMITTED(reason)                                                        \
	"| sed -n 's/^lockstat_omitted_cgroups{reason=\"" reason "\"} //p'"

/* Of a running export, which has more than a lone one. */
static size_t count_series(const char *command, bool buckets)
{
	struct export_options options = EXPORT_DEFAULTS;
	struct exposition expo = { &options };
	struct snapshot loaded = { .instance = "before a reload" }, totals;
	FILE *in = popen(command, "r"), *out;
	size_t size, nr = 0;
	char *text;

	if (!in)
		die("popen failed");
	memset(options.metrics, true, sizeof(options.metrics));
	options.histograms = buckets ? HISTOGRAMS_USUAL : HISTOGRAMS_NONE;
	assert_int_equal(snapshot_parse(&totals, in, command), 0);
	pclose(in);
	exposition_advance(&expo, &loaded, &totals);
	out = open_memstream(&text, &size);
	prometheus_write(out, &expo);
	fclose(out);
	for (size_t i = 1; i < size; i++)
		nr += text[i - 1] == '\n' && text[i] != '#';
	printf("# %zu series\n", nr);
	free(text);
	exposition_free(&expo);
	snapshot_free(&totals);
	return nr;
}

TEST(export_of_250_busy_containers_is_bounded)
{
#define BUSY "awk -f busy-node -v containers=250"
	assert_in_range(count_series(BUSY, true), 250 * 71, 19999);
	assert_in_range(count_series(BUSY " -v flat=1", true), 250 * 71, 19999);
	assert_in_range(count_series(BUSY, false), 250 * 29, 7499);
}

static void give_tree(void)
{
	/* clang-format off */
	setenv("GIVEN", HEAD("i", 100000000000) ROW("/", 1, 0) WAKEUPS(1, 1)
	       "retired path=/ row=1\n" WAKEUPS(1000, 1)
	       ROW("/a", 2, 1) "retired path=/a row=2\n" WAKEUPS(100, 1)
	       ROW("/a/b\\x2d", 3, 2) WAKEUPS(2, 20)
	       "k8s namespace=shop pod=web container=app\n"
	       "cgroup path=/a/new row=4 parent=2 id=4 state=live created_ns=90000000000\n"
	       WAKEUPS(4, 40)
	       "cgroup path=/a/job row=5 parent=2 id=5 state=removed created_ns=1 removed_ns=2\n"
	       WAKEUPS(8, 80)
	       ROW("/c", 6, 1) WAKEUPS(16, 160) END(8), 1);
	/* clang-format on */
}

TEST(export_options_choose_the_cgroups)
{
	give_tree();
	expect_output(GIVEN "--depth 1" COUNTS("wakeup"),
		      "(overflow)=0 /=1 /a=114 /c=16");
	expect_output(
		GIVEN
		"--include /a/ --exclude '*/job' --exclude '/a/b\\x2d'" COUNTS(
			"wakeup"),
		"(overflow)=0 /a/new=4");
	expect_output(GIVEN
		      "--include shop/web --include /sys/fs/cgroup/c" COUNTS(
			      "wakeup"),
		      "(overflow)=0 /a/b\\\\x2d=2 /c=16");
	expect_output(GIVEN "--exclude /a" OMITTED("excluded"), "3");
	expect_output(GIVEN "--min-age 11s" COUNTS("wakeup"),
		      "(overflow)=0 /=1 /a/b\\\\x2d=2 /c=16");
	expect_output(GIVEN "--min-age 10s" OMITTED("min_age"), "1");
	expect_output(GIVEN "--max-cgroups 2" COUNTS("wakeup"),
		      "(overflow)=0 /a/new=4 /c=16");
	expect_output(GIVEN "--max-cgroups 2" OMITTED("max_cgroups"), "3");
}

TEST(export_subtrees_hold_what_cgroups_leave_out)
{
	give_tree();
	expect_output(GIVEN "--min-age 1m --exclude /a --max-cgroups 1" COUNTS(
			      "subtree_wakeup"),
		      "/=1 /a=114 /c=16");
	expect_output(GIVEN "--subtree-depth 0" COUNTS("subtree_wakeup"),
		      "/=1131");
	expect_output(GIVEN "--max-subtrees 2" COUNTS("subtree_wakeup"),
		      "/=1 /a=114");
}

#define TENANT(variables) "awk -f tenant -v " variables " >$T/f; cd $T;"
#define EXPORT "lockstat export --input f "
/* Prints the quiet services, all cgroups, and those left out and shortened. */
#define KEPT_AND_OMITTED                                                                       \
	" >out; grep -c '^lockstat_cgroup_info{cgroup=\"/system.slice/q' out || :;"            \
	"sed -n 's/^lockstat_cgroup_info{\\(cgroup=\"[^,]*\\).*/\\1/p' out | sort -u | wc -l;" \
	"grep -E '^lockstat_(omitted_cg.*(max_cgroups|size)|shortened)' out | cut -d' ' -f2 | paste -sd' ';"
#define UNDER_MIB(mib)                                                         \
	"test $(wc -c <out) -lt $((" #mib " << 20)) || wc -c <out;"

TEST(export_shortens_long_paths_and_keeps_them_apart)
{
	/* These differ only in the middle, which is cut out. */
	expect_output(
		TENANT("cgroups=800 -v bytes=3800") "sed -i -E 's|x/[0-9]+|&/'$(printf %0100d 0)'|' f;" EXPORT
			KEPT_AND_OMITTED UNDER_MIB(16),
		"3\n805\n0 0 801");
	/* A culprit has the label of its own series, so that the two join. */
	expect_output(
		TENANT("cgroups=2 -v bytes=2000") EXPORT
		">out; promtool check metrics <out;"
		"sed -nE 's/x{89}/X/g; s/x{78}/X/g; s/^lockstat_blame.*(.cgroup.*=4.*culprit=..t.*) .*/\\1/p' out |"
		"tr -d xX",
		"{cgroup=\"/tenant///row=4///0\",culprit=\"/tenant///row=4///0\"}\n"
		"{cgroup=\"/tenant///row=4///0\",culprit=\"/tenant///row=5///1\"}");
}

TEST(export_leaves_labels_of_up_to_1024_bytes_whole)
{
#define LONGEST                                                                \
	EXPORT "| awk -F'\"' '/^lockstat_cgroup_info.*tenant/ { print length($2) }'"
	expect_output(TENANT("cgroups=1 -v bytes=1022") LONGEST, "1024");
	expect_output(TENANT("cgroups=1 -v bytes=1023") LONGEST, "185");
	/* It is the escaped length that counts. */
	expect_output(TENANT("cgroups=1 -v bytes=400 -v fill=%01") LONGEST,
		      "517");
}

TEST(export_bounds_its_size_at_the_cost_of_the_subtree_at_fault)
{
	/* 384 KiB hold the root, the services, and 391 labels of 1,003 bytes. */
	expect_output(TENANT("cgroups=1000 -v bytes=1000")
			      EXPORT KEPT_AND_OMITTED UNDER_MIB(48),
		      "3\n396\n0 609 0");
}

TEST(export_caps_cost_the_subtree_with_the_most_cgroups)
{
	expect_output(TENANT("cgroups=4000") EXPORT KEPT_AND_OMITTED,
		      "3\n1025\n2980 0 0");
	expect_output(TENANT("cgroups=4000 -v chain=20")
			      EXPORT KEPT_AND_OMITTED,
		      "3\n1025\n2980 0 0");
	/* The same further down: here the tenant is one of the services. */
	expect_output(
		TENANT("cgroups=100 -v bytes=9") "sed -i '/path=.system.slice row/d; s/parent=104/parent=2/; s/rows=107/rows=106/;"
						 "s|/tenant|/system.slice|' f;" EXPORT
						 "--max-cgroups 8" KEPT_AND_OMITTED,
		"3\n9\n96 0 0");
	expect_output(
		TENANT("cgroups=200 -v chain=2") EXPORT
		"--subtree-depth 2" COUNTS("subtree_wakeup"),
		"/=0 /system.slice=0 /system.slice/quiet0.service=1 /system.slice/quiet1.service=1 "
		"/tenant=0 /tenant/0=2 /tenant/1=2 /tenant/2=2");
}

TEST(export_options_choose_the_families)
{
#define BUCKETED                                                               \
	"| sed -n 's/^lockstat_\\(.*\\)_seconds_bucket.*Inf.*/\\1/p' | uniq | paste -sd' '"
	expect_output(NODE("containers=1") "--metric wakeup,throttle" BUCKETED,
		      "wakeup subtree_wakeup subtree_throttle");
	expect_output(
		NODE("containers=1") "--metric throttle --histograms all" BUCKETED,
		"throttle subtree_throttle");
	expect_output(NODE("containers=1") "--histograms none" BUCKETED, "");
	expect_output(
		NODE("containers=9") "--histograms shop/web-3 | grep -c '^lockstat_throttle.*Inf'",
		"1");
	expect_output(
		NODE("containers=1") "--metric convoy | grep '^lockstat_c.*=\"/\",cause'",
		"lockstat_convoy_seconds_total{cgroup=\"/\",cause=\"throttled\"} 0.000000003\n"
		"lockstat_convoy_seconds_total{cgroup=\"/\",cause=\"preempted\"} 0.000000004");
	expect_output(
		NODE("containers=20") "--max-culprits 5 | grep ^lockstat_omitted_cul",
		"lockstat_omitted_culprits 220");
	expect_output(
		NODE("containers=1") "| sed -nE 's/0{9,}//g; s/.*,runtime=(.cont)/\\1/p'",
		"\"containerd\",container_id=\"1\",pod_uid=\"00000000-0000-4000-8000-\",qos_class=\"Guaranteed\",k8s_namespace=\"shop\",k8s_pod=\"web-0\",k8s_container=\"app\",name=\"shop/web-0/app\"} 1");
}

TEST(export_of_hostile_names_satisfies_promtool)
{
	expect_output(
		"sed 's|^cgroup path=/a.*|&\\nk8s namespace=%22%0A pod=%FF\\\\ container=}%20#|; s|%1B|&.service|' samples/awkward.txt >$T/f;"
		"for o in '' '--histograms all' '--histograms none' '--histograms /a*' '--depth 1'; do"
		" lockstat export --input $T/f $o >$T/out; promtool check metrics <$T/out;"
		" sed '/^#/d; s/ [^ ]*$//' $T/out | sort | uniq -d; done; grep -c 'k8s_pod=\"%FF' $T/out",
		"1");
	expect_output(
		NODE("containers=3") "--histograms shop/web-1 | promtool check metrics",
		"");
}

TEST(export_refuses_bad_options)
{
	give_tree();
	expect_error(GIVEN "--histograms some", "can match nothing");
	expect_error(GIVEN "--min-age old", "give a duration");
	expect_error(GIVEN "--metric wake", "no metric 'wake'");
	expect_error(GIVEN "--metric waiting", "not exported");
	expect_error(GIVEN "--interval 1s", "time is fixed");
	expect_error("lockstat export --interval 1s", "--textfile");
	expect_error(GIVEN "--textfile /proc",
		     "cannot write /proc/lockstat.prom");
	expect_error(GIVEN "--history /proc/none", "cannot keep a history");
}
