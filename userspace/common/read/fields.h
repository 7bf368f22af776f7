/* SPDX-License-Identifier: GPL-2.0 */
/* The syntax of cgroupfs's files. */
#ifndef LOCKSTAT_COMMON_READ_FIELDS_H
#define LOCKSTAT_COMMON_READ_FIELDS_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Find a number in a file's text. *@value is zero if it is not there.
 *
 *   @field         the number
 *   "1"            the word at that position, counted from 0
 *   "oom"          the word after this one
 *   "some total="  this key's value, on the line that starts with that word
 *   "rios="        the sum of this key's values; each line is a device
 *   "#"            how many CPUs a list such as "0-3,8" holds
 *   "$"            the last CPU of such a list
 */
bool find_field(const char *text, const char *field, uint64_t *value);

#endif
