// SPDX-License-Identifier: GPL-2.0
#include "common/util.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/utf8.h"

#define MESSAGE_MAX 8192

#define FORMAT_INTO(buffer, format)                                            \
	do {                                                                   \
		va_list args;                                                  \
		va_start(args, format);                                        \
		vsnprintf(buffer, sizeof(buffer), format, args);               \
		va_end(args);                                                  \
	} while (0)

static char kept_error[MESSAGE_MAX];

static void say(const char *message)
{
	static char text[ESCAPED_SIZE(MESSAGE_MAX)];

	utf8_escape(text, message, true);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
}

void warning(const char *format, ...)
{
	char message[MESSAGE_MAX];

	FORMAT_INTO(message, format);
	say(message);
}

void die(const char *format, ...)
{
	char message[MESSAGE_MAX];

	FORMAT_INTO(message, format);
	say(message);
	exit(EXIT_ERROR);
}

void set_error(const char *format, ...)
{
	/* An argument may be the message that this one replaces. */
	char message[MESSAGE_MAX];

	FORMAT_INTO(message, format);
	memcpy(kept_error, message, strlen(message) + 1);
}

const char *last_error(void)
{
	return kept_error;
}

void or_die(int result)
{
	if (result < 0)
		die("%s", kept_error);
}

void flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %s; send it somewhere else",
		    strerror(errno));
}

void out_of_memory(void)
{
	die("out of memory; free some, or raise this process's limit");
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t nr, size_t size)
{
	return checked(calloc(nr ? nr : 1, size));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	return text;
}

char *xasprintf(const char *format, ...)
{
	char *text;

	FORMAT_NEW(text, format);
	return text;
}

void *grow(void *array, size_t nr, size_t size)
{
	/* The room is at least the next power of two, so it need not be kept. */
	if (!(nr & (nr - 1)))
		array = checked(reallocarray(array, nr ? 2 * nr : 1, size));
	memset((char *)array + nr * size, 0, size);
	return array;
}

int find_name(const char *const names[], size_t nr, const char *name)
{
	for (size_t i = 0; i < nr; i++)
		if (streq(names[i], name))
			return (int)i;
	return -1;
}
