/* SPDX-License-Identifier: GPL-2.0 */
/* Leaves the machine as the tests found it, however they end. */
#ifndef KSELFTEST_SANDBOX_H
#define KSELFTEST_SANDBOX_H

#include <stdbool.h>

/* Once in each program, before its first test. */
void sandbox_init(void);
void sandbox_enter(void);
void sandbox_leave(void);

/* Writes @text to @path now and, if that works, @undo after the test. */
bool sandbox_override(const char *path, const char *text, const char *undo);
/*
 * For this test, nothing runs starved tasks ahead of real-time ones on @cpu.
 * Returns false if the kernel has no fair server.
 */
bool sandbox_stop_fair_server(int cpu);

void module_unload(void);
bool module_try_load(const char *parameters);
void module_reload(const char *parameters);
/* After any of those, loads it with the parameters that it had at first. */
void module_restore(void);

#endif /* KSELFTEST_SANDBOX_H */
