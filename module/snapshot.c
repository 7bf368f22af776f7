// SPDX-License-Identifier: GPL-2.0
/*
 * The snapshot's text, streamed one row at a time. docs/formats.md is
 * the contract.
 *
 * seq_file holds lockstat_rows_lock from start() to stop(), and copies to user
 * space only after that, so a slow reader holds nobody up. It may call show()
 * for a record more than once; next() means that the text has been kept.
 */
#include "snapshot.h"

#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/utsname.h>
#include <linux/uuid.h>

#include "cgroups.h"
#include "drops.h"
#include "hints.h"
#include "kernel_locks.h"
#include "now.h"
#include "ongoing.h"
#include "rows.h"
#include "scan.h"
#include "threads.h"
#include "throttle_probe.h"

/* A row that overruns the buffer is made again; in a page, every other one. */
#define BUFFER_SIZE SZ_32K

/**
 * struct reader - One open file
 * @read_lock: Guards @pos
 * @pos: Its offset. The file's own is not guarded against threads that share it.
 * @cursor: Its place among the rows
 * @realtime: When its snapshot began
 * @monotonic: Likewise
 * @hinted_ns: For how long hints had been in force by then
 * @nr_rows: Rows given so far
 * @ended: The end mark has been given
 * @buckets: Room for a copy that is too large for the stack
 * @blame: Likewise
 * @path: Likewise
 *
 * Its address stands for the end mark among the records.
 */
struct reader {
	struct mutex read_lock;
	loff_t pos;
	struct lockstat_cursor *cursor;
	u64 realtime;
	u64 monotonic;
	u64 hinted_ns;
	unsigned int nr_rows;
	bool ended;
	u64 buckets[LOCKSTAT_NR_BUCKETS];
	struct lockstat_blame blame;
	char path[LOCKSTAT_PATH_MAX];
};

#define METRIC_NAME(id, name, description) #name,
static const char *const metric_names[] = { LOCKSTAT_METRICS(METRIC_NAME) };

static const char *const unseated_lines[LOCKSTAT_NR_UNSEATED] = {
	[LOCKSTAT_CULPRIT_UNKNOWN] = "blame culprit=unknown",
	[LOCKSTAT_CULPRIT_SELF] = "blame culprit=self",
	[LOCKSTAT_CULPRIT_IDLE] = "blame culprit=idle",
	[LOCKSTAT_CULPRIT_EXPIRED] = "blame culprit=expired",
	[LOCKSTAT_CULPRIT_OTHERS] = "blame culprit=others",
	[LOCKSTAT_CULPRIT_BUDGET] = "blame culprit=budget",
};

static const char *const convoy_causes[LOCKSTAT_NR_CONVOY_CAUSES] = {
	[LOCKSTAT_CONVOY_THROTTLED] = "throttled",
	[LOCKSTAT_CONVOY_PREEMPTED] = "preempted",
};

static const char *const waiting_names[LOCKSTAT_NR_WAITING] = {
	[LOCKSTAT_WAITING_RUNNABLE] = "runnable",
	[LOCKSTAT_WAITING_LOCK] = "lock",
	[LOCKSTAT_WAITING_STOPPED] = "stopped",
	[LOCKSTAT_WAITING_FROZEN] = "frozen",
	[LOCKSTAT_WAITING_BLOCKED] = "blocked",
};

static uuid_t instance;

void lockstat_snapshot_new_instance(void)
{
	uuid_gen(&instance);
}

static void put_text(struct seq_file *m, const char *key, const char *text)
{
	seq_puts(m, key);
	while (*text) {
		size_t len = 0;

		while (lockstat_is_plain(text[len]))
			len++;
		seq_write(m, text, len);
		text += len;
		if (*text)
			seq_printf(m, "%%%02X", (u8)*text++);
	}
}

static void put_path(struct seq_file *m, const char *key,
		     const struct lockstat_row *row)
{
	struct reader *reader = m->private;

	lockstat_name_path(&row->name, row->id, reader->path);
	put_text(m, key, reader->path);
}

static void show_metric(struct seq_file *m, const char *name, const char *lacks)
{
	seq_printf(m, "metric name=%s available=%d", name, !lacks);
	if (lacks)
		put_text(m, " reason=", lacks);
	seq_putc(m, '\n');
}

static const char *metric_lacks(enum lockstat_metric metric)
{
	switch (metric) {
	case LOCKSTAT_THROTTLE:
		return lockstat_throttle_lacks_now();
	case LOCKSTAT_KERNEL_SPIN:
	case LOCKSTAT_KERNEL_SLEEP:
		return lockstat_kernel_locks_lacks();
	default:
		return NULL;
	}
}

/* The lines that debugfs's health file has too. */
void lockstat_snapshot_show_status(struct seq_file *m)
{
	unsigned int metric;

	for (metric = 0; metric < LOCKSTAT_NR_METRICS; metric++)
		show_metric(m, metric_names[metric], metric_lacks(metric));
	show_metric(m, "blame", NULL);
	show_metric(m, "convoy", NULL);
	show_metric(m, "waiting", NULL);

	seq_printf(m, "table name=tasks used=%u size=%u\n",
		   lockstat_threads_used(), lockstat_threads_limit());
	seq_printf(m, "table name=cgroups used=%u size=%u folded=%u folded_waits=%llu\n",
		   lockstat_rows_used(), lockstat_max_cgroups,
		   lockstat_scan_nr_folded(), lockstat_slots_folded_waits());
	lockstat_drops_show(m);
}

/* The buckets may be growing, and the count must be that of those printed. */
static void show_hist(struct seq_file *m, enum lockstat_metric metric,
		      const struct lockstat_hist *hist)
{
	struct reader *reader = m->private;
	const char *separator = " buckets=";
	u64 *buckets = reader->buckets;
	u64 count = 0;
	u32 i;

	for (i = 0; i < LOCKSTAT_NR_BUCKETS; i++) {
		buckets[i] = atomic64_read(&hist->buckets[i]);
		count += buckets[i];
	}
	if (!count)
		return;

	seq_printf(m, "hist metric=%s count=%llu sum_ns=%llu",
		   metric_names[metric], count,
		   (u64)atomic64_read(&hist->sum_ns));
	for (i = 0; i < LOCKSTAT_NR_BUCKETS; i++) {
		if (!buckets[i])
			continue;
		seq_put_decimal_ull(m, separator, i);
		seq_put_decimal_ull(m, ":", buckets[i]);
		separator = ",";
	}
	seq_putc(m, '\n');
}

static void show_debt(struct seq_file *m, struct lockstat_debt debt)
{
	seq_put_decimal_ull(m, " ns=", debt.ns);
	if (debt.squares)
		seq_put_decimal_ull(m, " squares=", debt.squares);
	seq_putc(m, '\n');
}

static void show_blame(struct seq_file *m, struct lockstat_blame *blame)
{
	unsigned int i;

	for (i = 0; i < LOCKSTAT_NR_SEATS; i++) {
		const struct lockstat_seat *seat = &blame->seats[i];
		const struct lockstat_row *culprit;

		if (!seat->debt.ns)
			continue;
		culprit = lockstat_row_find(seat->culprit);
		if (!culprit) {
			lockstat_debt_add(&blame->unseated[LOCKSTAT_CULPRIT_EXPIRED], seat->debt);
			continue;
		}
		put_path(m, "blame culprit=", culprit);
		seq_put_decimal_ull(m, " seat=", seat->number);
		show_debt(m, seat->debt);
	}

	for (i = 0; i < LOCKSTAT_NR_UNSEATED; i++) {
		if (!blame->unseated[i].ns)
			continue;
		seq_puts(m, unseated_lines[i]);
		show_debt(m, blame->unseated[i]);
	}
}

static void show_convoys(struct seq_file *m, const struct lockstat_totals *totals)
{
	unsigned int i;

	for (i = 0; i < LOCKSTAT_NR_CONVOY_CAUSES; i++) {
		const u64 ns = atomic64_read(&totals->convoy_ns[i]);

		if (ns)
			seq_printf(m, "convoy cause=%s ns=%llu\n", convoy_causes[i], ns);
	}
}

static void show_thread_counts(struct seq_file *m, const struct lockstat_thread_counts *counts)
{
	unsigned int i;

	if (counts && counts->realtime_ns)
		seq_printf(m, "realtime ns=%llu\n", counts->realtime_ns);
	for (i = 0; counts && i < LOCKSTAT_NR_WAITING; i++)
		if (counts->threads[i])
			seq_printf(m, "waiting state=%s threads=%u oldest_ns=%llu\n",
				   waiting_names[i], counts->threads[i],
				   counts->oldest_ns[i]);
}

static void show_totals(struct seq_file *m, struct lockstat_totals *totals)
{
	struct reader *reader = m->private;
	unsigned int metric;

	for (metric = 0; metric < LOCKSTAT_NR_METRICS; metric++)
		show_hist(m, metric, &totals->hists[metric]);

	lockstat_totals_read_blame(totals, &reader->blame);
	show_blame(m, &reader->blame);
	show_convoys(m, totals);
	show_thread_counts(m, lockstat_thread_counts_of(totals));
}

static void show_head(struct seq_file *m)
{
	const struct reader *reader = m->private;
	struct new_utsname uts = init_uts_ns.name;
	struct timespec64 boot;

	/* Its lock is not exported, and the name may be changing. */
	uts.nodename[__NEW_UTS_LEN] = '\0';
	getboottime64(&boot);

	seq_printf(m, "%s %d\n", LOCKSTAT_SNAPSHOT_MAGIC,
		   LOCKSTAT_SNAPSHOT_VERSION);
	seq_printf(m, "module version=%s instance=%pUb retain_seconds=%u\n",
		   LOCKSTAT_VERSION, &instance, lockstat_retain_seconds);
	put_text(m, "host name=", uts.nodename);
	put_text(m, " kernel=", uts.release);
	seq_printf(m, " cpus=%u boot_time=%lld\n", num_online_cpus(),
		   max_t(s64, boot.tv_sec, 0));
	seq_printf(m, "time realtime_ns=%llu monotonic_ns=%llu loaded_ns=%llu\n",
		   reader->realtime, reader->monotonic, lockstat_started_at);
	seq_printf(m, "hints hinted_ns=%llu\n", reader->hinted_ns);
	seq_printf(m, "threads core_scheduled=%u\n", lockstat_nr_core_scheduled());
	lockstat_snapshot_show_status(m);

	seq_puts(m, "overflow\n");
	show_totals(m, lockstat_overflow);
}

static void show_row(struct seq_file *m, const struct lockstat_row *row)
{
	const struct lockstat_thread_counts *counts =
		row->own ? lockstat_thread_counts_of(row->own) : NULL;

	put_path(m, "cgroup path=", row);
	seq_printf(m, " row=%llu parent=%llu id=%llu state=%s created_ns=%llu",
		   row->serial, row->parent_serial, row->id,
		   row->removed_at ? "removed" : "live", row->created_at);
	if (row->removed_at)
		seq_printf(m, " removed_ns=%llu", row->removed_at);
	if (row->nr_folded && !row->removed_at)
		seq_printf(m, " folded=%u", row->nr_folded);
	if (counts)
		seq_put_decimal_ull(m, " threads=", counts->nr_threads);
	seq_putc(m, '\n');
	if (row->own)
		show_totals(m, row->own);

	if (row->retired) {
		put_path(m, "retired path=", row);
		seq_printf(m, " row=%llu\n", row->serial);
		show_totals(m, row->retired);
	}
}

static int snapshot_show(struct seq_file *m, void *record)
{
	const struct reader *reader = m->private;

	if (record == SEQ_START_TOKEN)
		show_head(m);
	else if (record == reader)
		seq_printf(m, "end rows=%u\n", reader->nr_rows);
	else
		show_row(m, record);
	return 0;
}

static void *next_record(struct reader *reader)
{
	if (reader->ended)
		return NULL;
	return (void *)lockstat_cursor_peek(reader->cursor) ?: reader;
}

static void *snapshot_start(struct seq_file *m, loff_t *pos)
{
	struct reader *reader = m->private;
	int err = 0;

	if (!*pos) {
		/* First, so that the rows which it makes are not from the future. */
		lockstat_scan();
		reader->realtime = ktime_get_real_ns();
		reader->hinted_ns = lockstat_hinted_ns(&reader->monotonic);
		err = lockstat_cgroups_settle();
	}

	/* stop() is called whatever we return. */
	mutex_lock(&lockstat_rows_lock);
	if (err)
		return ERR_PTR(err);
	if (*pos)
		return next_record(reader);

	lockstat_ongoing_count();
	lockstat_cursor_rewind(reader->cursor);
	reader->nr_rows = 1;
	reader->ended = false;
	return SEQ_START_TOKEN;
}

static void *snapshot_next(struct seq_file *m, void *record, loff_t *pos)
{
	struct reader *reader = m->private;

	if (record == reader) {
		reader->ended = true;
	} else if (record != SEQ_START_TOKEN) {
		struct lockstat_row *row = record;

		reader->nr_rows += row->retired ? 2 : 1;
		lockstat_cursor_pass(reader->cursor, row);
	}
	++*pos;
	return next_record(reader);
}

static void snapshot_stop(struct seq_file *m, void *record)
{
	mutex_unlock(&lockstat_rows_lock);
}

static const struct seq_operations snapshot_ops = {
	.start = snapshot_start,
	.next = snapshot_next,
	.stop = snapshot_stop,
	.show = snapshot_show,
};

int lockstat_snapshot_open(struct inode *inode, struct file *file)
{
	struct reader *reader;
	struct seq_file *m;

	/* The misc driver leaves itself there, and seq_file wants it empty. */
	file->private_data = NULL;
	reader = __seq_open_private(file, &snapshot_ops, sizeof(*reader));
	if (!reader)
		return -ENOMEM;

	mutex_init(&reader->read_lock);
	mutex_lock(&lockstat_rows_lock);
	reader->cursor = lockstat_cursor_open();
	mutex_unlock(&lockstat_rows_lock);
	if (!reader->cursor) {
		seq_release_private(inode, file);
		return -EBUSY;
	}

	/* Failing that, seq_file allocates its own. */
	m = file->private_data;
	m->buf = kvmalloc(BUFFER_SIZE, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	m->size = m->buf ? BUFFER_SIZE : 0;

	/* Text that has been read cannot be made again. */
	return nonseekable_open(inode, file);
}

ssize_t lockstat_snapshot_read(struct file *file, char __user *buf, size_t size,
			       loff_t *unused)
{
	const struct seq_file *m = file->private_data;
	struct reader *reader = m->private;
	ssize_t n;

	if (mutex_lock_killable(&reader->read_lock))
		return -EINTR;
	n = seq_read(file, buf, size, &reader->pos);
	mutex_unlock(&reader->read_lock);
	return n;
}

int lockstat_snapshot_release(struct inode *inode, struct file *file)
{
	const struct seq_file *m = file->private_data;
	const struct reader *reader = m->private;

	mutex_lock(&lockstat_rows_lock);
	lockstat_cursor_close(reader->cursor);
	mutex_unlock(&lockstat_rows_lock);
	return seq_release_private(inode, file);
}
