/* SPDX-License-Identifier: GPL-2.0 */
/* Following the advice that the lockstat program prints. */
#ifndef KSELFTEST_ADVICE_H
#define KSELFTEST_ADVICE_H

#include <stdint.h>

/*
 * Measures a window, and returns "lockstat @report" on it for @cgroup, as a
 * command. It lasts until the next call.
 */
const char *advice_ask(const char *report, const char *cgroup, uint64_t ns);
/* The kinds of remedy in that command's JSON, with spaces between them. */
const char *advice_kinds(const char *command);
/* Runs the lines that its text prints for the remedy of that kind. */
void advice_follow(const char *command, const char *kind);

#endif /* KSELFTEST_ADVICE_H */
