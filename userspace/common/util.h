/* SPDX-License-Identifier: GPL-2.0 */
/* Errors, memory and small arithmetic. */
#ifndef LOCKSTAT_COMMON_UTIL_H
#define LOCKSTAT_COMMON_UTIL_H

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define EXIT_CHECK_FAILED 1
#define EXIT_ERROR 2

/* A script saved on Windows leaves a CR on the last word of each line. */
#define BLANKS " \t\r\n"
#define HEX_DIGITS "0123456789abcdef"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

/*
 * A message is one line, "cause; remedy". Whatever bytes its arguments hold,
 * it reaches the terminal as text.
 */
PRINTF_LIKE(1) void warning(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void die(const char *format, ...);

/* For errors that a caller may survive: keep the message and return -1. */
PRINTF_LIKE(1) void set_error(const char *format, ...);
#define fail(...) (set_error(__VA_ARGS__), -1)
const char *last_error(void);
/* Exit with the kept message if @result is negative. */
void or_die(int result);
void flush_output(void);

_Noreturn void out_of_memory(void);
/* These exit when memory runs out. */
void *xcalloc(size_t nr, size_t size);
char *xstrdup(const char *text);
PRINTF_LIKE(1) char *xasprintf(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *xvasprintf(const char *format,
						       va_list args);
/* Set @text to what xasprintf() makes of the calling function's arguments. */
#define FORMAT_NEW(text, format)                                               \
	do {                                                                   \
		va_list args;                                                  \
		va_start(args, format);                                        \
		(text) = xvasprintf(format, args);                             \
		va_end(args);                                                  \
	} while (0)
/* Make room for a zeroed element at index @nr of an array grown only by this. */
void *grow(void *array, size_t nr, size_t size);
#define APPEND(array, nr)                                                      \
	((array) = grow(array, nr, sizeof(*(array))), &(array)[(nr)++])

static inline bool streq(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* Return what follows @prefix, or NULL if @text does not start with it. */
static inline const char *skip_prefix(const char *text, const char *prefix)
{
	const size_t len = strlen(prefix);

	return strncmp(text, prefix, len) != 0 ? NULL : text + len;
}

static inline bool has_suffix(const char *text, const char *suffix)
{
	const size_t len = strlen(text), tail = strlen(suffix);

	return len >= tail && streq(text + len - tail, suffix);
}

/* Return the index of @name among @nr names, or -1. */
int find_name(const char *const names[], size_t nr, const char *name);

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t sub_saturating(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* The nearest that fits; 0 for NAN. */
static inline uint64_t round_u64(double value)
{
	return value >= 0x1p64 ? UINT64_MAX :
	       value > 0       ? (uint64_t)(value + 0.5) :
				 0;
}

static inline double ratio(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

#endif
