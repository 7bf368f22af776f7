/* SPDX-License-Identifier: GPL-2.0 */
/* Running the lockstat program, which must be in PATH, as must jq. */
#ifndef KSELFTEST_READER_H
#define KSELFTEST_READER_H

/* What a shell command prints, less a final newline. It must succeed. */
const char *output_of(const char *command);
/* What jq's @filter makes of the output of "@command --json". */
const char *json_query(const char *command, const char *filter);
/* The same, for "lockstat @arguments" on the test's cgroup. */
const char *reader_query(const char *arguments, const char *filter);
/* The path of a new empty file. Both last as long as the test. */
const char *scratch_file(void);

#endif
