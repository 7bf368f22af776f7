// SPDX-License-Identifier: GPL-2.0
/* The counter is one of those that jstat shows. -XX:-UsePerfData turns them off. */
#include "tracer/unwind/jvm_unloads.h"

#include "tracer/host_clock.h"

struct jvm_unloads jvm_unloads_find(struct jvm_reader reader)
{
	const uint64_t head = jvm_get(&reader, 0, JVM_COUNTERS, NULL);
	uint64_t entry =
		head + jvm_get(&reader, head, JVM_COUNTERS_FIRST, NULL);
	uint64_t left = jvm_get(&reader, head, JVM_COUNTERS_NR, NULL);
	char name[32];

	for (; left && !reader.failed; left--) {
		jvm_text(&reader,
			 entry + jvm_get(&reader, entry, JVM_COUNTER_NAME,
					 NULL),
			 name, sizeof(name));
		if (streq(name, "java.cls.unloadedClasses")) {
			const uint64_t address =
				entry + jvm_get(&reader, entry,
						JVM_COUNTER_VALUE, NULL);

			return (struct jvm_unloads){
				address, jvm_word(&reader, address, NULL)
			};
		}
		entry += jvm_get(&reader, entry, JVM_COUNTER_SIZE, NULL);
	}
	return (struct jvm_unloads){ 0 };
}

uint64_t jvm_no_unloads_since(struct jvm_unloads *unloads,
			      struct jvm_reader *reader)
{
	const uint64_t count =
		unloads->address ? jvm_word(reader, unloads->address, NULL) : 0;

	if (count != unloads->count && !reader->failed) {
		unloads->count = count;
		unloads->changed_ns = host_monotonic_ns();
	}
	return unloads->changed_ns;
}
