/* SPDX-License-Identifier: GPL-2.0 */
/* What has been read from JVMs, for as long as it is still true. */
#ifndef LOCKSTAT_TRACER_UNWIND_JVM_CACHE_H
#define LOCKSTAT_TRACER_UNWIND_JVM_CACHE_H

#include "tracer/unwind/jvm_code.h"

enum jvm_question {
	ASK_RETURN_ADDRESS,
	ASK_INTERRUPTED_PC,
	/* The answer has only the one frame. */
	ASK_METHOD,
};

struct jvm_answer {
	struct jvm_site site;
	const struct symbol **frames;
};

/*
 * What was at @address at @time_ns, or NULL if that cannot be told. The answer
 * lasts until the next call. A pc must be in one of @code's heaps.
 */
const struct jvm_answer *jvm_ask(struct jvm_code *code,
				 struct jvm_reader *reader,
				 enum jvm_question question, uint64_t address,
				 uint64_t time_ns);
void jvm_forget(const struct jvm_code *code);

#endif
