// SPDX-License-Identifier: GPL-2.0
/*
 * A JVM frees code and classes, and reuses their memory. So an answer serves only
 * the stacks that were taken before its proof was last checked. Stacks are unwound
 * in batches, some time after they were taken, so one check serves a whole batch.
 */
#include "tracer/unwind/jvm_cache.h"

#include "common/units.h"
#include "tracer/host_clock.h"
#include "tracer/map.h"
#include "tracer/unwind/jvm_names.h"

/* For all JVMs together. They take about 3 MiB. */
#define MAX_ENTRIES 8192
/* No stack waits longer than this to be unwound, unless we fall behind. */
#define RECENT_NS NSEC_PER_SEC

struct key {
	struct jvm_code *code;
	uint64_t address, question;
};

struct entry {
	struct jvm_answer answer;
	struct proof proof;
	/* It is good for the stacks that were taken between these. */
	uint64_t since_ns, checked_ns;
	const struct symbol *frames[];
};

static struct map entries;

static struct entry *read_entry(const struct key *key,
				struct jvm_reader *reader)
{
	const uint64_t now = host_monotonic_ns();
	const struct symbol *frames[JVM_MAX_INLINED];
	struct jvm_site site = { .nr_frames = 1 };
	struct proof proof = { 0 };
	struct entry *entry;
	uint64_t since_ns;

	reader->failed = false;
	if (key->question == ASK_METHOD)
		frames[0] = jvm_method_frame(reader, key->address, &proof);
	else
		jvm_site_read(&site, frames, key->code, reader, key->address,
			      key->question == ASK_INTERRUPTED_PC, &proof);
	since_ns = jvm_no_unloads_since(&key->code->unloads, reader);
	/* It may have been freed while we read. */
	if (reader->failed || proof_check(&proof, reader->pid) != PROOF_HOLDS)
		return NULL;

	if (entries.nr == MAX_ENTRIES)
		map_free(&entries, NULL);
	entry = map_add(&entries, key, sizeof(*key),
			sizeof(*entry) + site.nr_frames * sizeof(void *));
	*entry =
		(struct entry){ { site, entry->frames }, proof, since_ns, now };
	memcpy(entry->frames, frames, site.nr_frames * sizeof(void *));
	return entry;
}

static struct entry *check_entry(struct entry *entry, const struct key *key,
				 struct jvm_reader *reader, uint64_t time_ns)
{
	const bool recent = time_ns - entry->checked_ns < RECENT_NS;
	const uint64_t now = host_monotonic_ns();

	switch (proof_check(&entry->proof, reader->pid)) {
	case PROOF_HOLDS:
		entry->checked_ns = now;
		return entry;
	case PROOF_PROCESS_GONE:
		/* Or every JVM would lose the names of its last stacks. */
		return recent ? entry : NULL;
	case PROOF_BROKEN:
		break;
	}
	map_remove(&entries, entry);
	entry = read_entry(key, reader);
	/* The stacks that are on their way may be from either side of the change. */
	if (entry && recent)
		entry->since_ns = now;
	return entry;
}

const struct jvm_answer *jvm_ask(struct jvm_code *code,
				 struct jvm_reader *reader,
				 enum jvm_question question, uint64_t address,
				 uint64_t time_ns)
{
	const struct key key = { code, address, question };
	struct entry *entry = MAP_FIND(&entries, key);

	if (!entry)
		entry = read_entry(&key, reader);
	else if (time_ns > entry->checked_ns)
		entry = check_entry(entry, &key, reader, time_ns);
	return entry && time_ns >= entry->since_ns ? &entry->answer : NULL;
}

void jvm_forget(const struct jvm_code *code)
{
	for (size_t i = entries.nr; i--;) {
		const struct key *key = map_key(entries.values[i]);

		if (key->code == code)
			map_remove(&entries, entries.values[i]);
	}
}
