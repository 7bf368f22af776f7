/* SPDX-License-Identifier: GPL-2.0 */
/* Subcommands, options and --help, from tables. */
#ifndef LOCKSTAT_COMMON_CLI_H
#define LOCKSTAT_COMMON_CLI_H

#include <stdbool.h>
#include <stdint.h>

/* Set one of the last four: it gives the type, and where the value goes. */
struct cli_option {
	const char *name;
	/* The value's name in --help; NULL for a flag. */
	const char *value;
	const char *help;
	char letter;
	bool *flag;
	const char **string;
	uint64_t *number;
	/* In nanoseconds, and never zero. */
	uint64_t *duration;
	/* Or this, for an option that may be repeated or has its own syntax. */
	void (*parse)(const char *value);
};

struct cli_command {
	const char *name;
	const char *summary;
	/* As --help shows them; NULL if the command takes none. */
	const char *operands;
	/* Groups, up to a NULL. Each ends with an option that has no name. */
	const struct cli_option *const *options;
	/* Gets the operands alone. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

#define CLI_OPTIONS(...)                                                       \
	((const struct cli_option *const[]){ __VA_ARGS__, NULL })

struct cli_program {
	const char *name;
	const char *summary;
	/* Up to a NULL. */
	const struct cli_command *const *commands;
	/* What runs when no command is named, if anything. */
	const struct cli_command *fallback;
};

int cli_main(const struct cli_program *program, int argc, char **argv);

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

/* "64M", "64MB", "64MiB", "512k" or "1G". A bare number is in @unit. Exits on a bad one. */
uint64_t parse_size(const char *option, const char *text, uint64_t unit,
		    uint64_t least, uint64_t most, const char *range);

#endif
