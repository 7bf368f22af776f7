/* SPDX-License-Identifier: GPL-2.0 */
/* Pieces of made-up commands whose critical paths and fixes can be worked out by hand. */
#ifndef LOCKSTAT_SCENES_PLAYS_H
#define LOCKSTAT_SCENES_PLAYS_H

#include "frames.h"
#include "scene.h"

#define SAMPLED (RECORDING_STACKS | RECORDING_CPU)
/* A program's function, as its threads' stacks have it. */
#define IN(name) STACK(APP(name), APP("work"), LIBC("start_thread"))

/* Adds a sleep in @stack that @waker ends, or with a @waker of 0 a timer. */
void play_sleep(uint32_t tid, double from, double to, uint32_t waker,
		const struct stack *stack);
/* Adds a wait for the lock "ledger". */
void play_lock_wait(uint32_t tid, double from, double to, uint32_t waker);

#endif
