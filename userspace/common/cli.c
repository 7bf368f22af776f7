// SPDX-License-Identifier: GPL-2.0
#include "common/cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "common/units.h"
#include "common/util.h"

#define for_each_option(option, command)                                       \
	for (const struct cli_option *const *group = (command)->options;       \
	     group && *group; group++)                                         \
		for (const struct cli_option *(option) = *group;               \
		     (option)->name; (option)++)

static void print_options(const struct cli_command *command)
{
	for_each_option(option, command)
	{
		const char letter[] = { '-', option->letter, ',', ' ', '\0' };
		const int len = printf("  %s--%s %s",
				       option->letter ? letter : "",
				       option->name,
				       option->value ? option->value : "");

		printf("%*s %s\n", len < 24 ? 24 - len : 0, "", option->help);
	}
	printf("  %-22s %s\n", "-h, --help", "show this help");
}

static void print_command_help(const struct cli_program *program,
			       const struct cli_command *command)
{
	printf("Usage: %s %s [OPTION...]%s%s\n\n%s.\n\nOptions:\n",
	       program->name, command->name, command->operands ? " " : "",
	       command->operands ? command->operands : "", command->summary);
	print_options(command);
}

static void print_program_help(const struct cli_program *program)
{
	printf("Usage: %s %s [OPTION...]\n\n%s.\n\nCommands:\n", program->name,
	       program->fallback ? "[COMMAND]" : "COMMAND", program->summary);
	for (size_t i = 0; program->commands[i]; i++)
		printf("  %-10s %s\n", program->commands[i]->name,
		       program->commands[i]->summary);
	if (program->fallback) {
		printf("\nOptions of %s, the default command:\n",
		       program->fallback->name);
		print_options(program->fallback);
	}
	printf("\n'%s COMMAND --help' lists a command's options; --version shows the release.\n",
	       program->name);
}

static const struct cli_command *find_command(const struct cli_program *program,
					      const char *name)
{
	for (size_t i = 0; program->commands[i]; i++)
		if (streq(program->commands[i]->name, name))
			return program->commands[i];
	die("'%s' is not a command; see '%s --help'", name, program->name);
}

/*
 * Sets *@value if @word holds one too. Unlike getopt_long(), this takes no
 * abbreviations, which each new option could break.
 */
static const struct cli_option *find_option(const struct cli_command *command,
					    const char *word,
					    const char **value)
{
	for_each_option(option, command)
	{
		const char *rest = word[1] == '-' ?
					   skip_prefix(word + 2, option->name) :
					   NULL;

		if (rest && (!*rest || *rest == '=')) {
			*value = *rest ? rest + 1 : NULL;
			return option;
		}
		if (word[1] == option->letter) {
			*value = word[2] ? word + 2 : NULL;
			return option;
		}
	}
	return NULL;
}

uint64_t parse_size(const char *option, const char *text, uint64_t unit,
		    uint64_t least, uint64_t most, const char *range)
{
	static const char prefixes[] = "kKmMgG";
	const char *rest = text, *prefix;
	uint64_t number = 0;

	if (scan_u64(&rest, &number) && *rest &&
	    (prefix = strchr(prefixes, *rest))) {
		unit = KIB << 10 * ((prefix - prefixes) / 2);
		rest++;
		if (!strcasecmp(rest, "B") || !strcasecmp(rest, "iB"))
			rest = "";
	}
	if (*rest || number > most / unit || number * unit < least)
		die("--%s cannot be '%s'; give a size from %s", option, text,
		    range);
	return number * unit;
}

static void set_option(const struct cli_option *option, const char *value)
{
	if (option->flag) {
		if (value)
			die("--%s takes no value; leave out '%s'", option->name,
			    value);
		*option->flag = true;
	} else if (!value || !*value) {
		die("--%s needs a value; write --%s %s", option->name,
		    option->name, option->value);
	} else if (option->string) {
		*option->string = value;
	} else if (option->number) {
		if (!parse_u64(value, option->number))
			die("--%s cannot be '%s'; give a whole number",
			    option->name, value);
	} else if (option->duration) {
		if (!parse_duration(value, option->duration) ||
		    !*option->duration)
			die("--%s cannot be '%s'; give a duration above zero, such as 500ms, 5s or 1m",
			    option->name, value);
	} else {
		option->parse(value);
	}
}

static bool is_help(const char *word)
{
	return streq(word, "--help") || streq(word, "-h");
}

static int run(const struct cli_program *program,
	       const struct cli_command *command, char **words)
{
	bool options_ended = false;
	char **operands = words;
	int nr_operands = 0;

	while (*words) {
		char *word = *words++;
		const struct cli_option *option;
		const char *value = NULL;

		if (options_ended || word[0] != '-' || !word[1]) {
			if (!command->operands)
				die("%s does not take '%s'; see '%s %s --help'",
				    command->name, word, program->name,
				    command->name);
			operands[nr_operands++] = word;
		} else if (streq(word, "--")) {
			options_ended = true;
		} else if (is_help(word)) {
			print_command_help(program, command);
			return EXIT_SUCCESS;
		} else if ((option = find_option(command, word, &value))) {
			if (!value && !option->flag && *words)
				value = *words++;
			set_option(option, value);
		} else {
			die("%s has no option '%s'; see '%s %s --help'",
			    command->name, word, program->name, command->name);
		}
	}
	operands[nr_operands] = NULL;
	return command->run(nr_operands, operands);
}

int cli_main(const struct cli_program *program, int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "";
	int status = EXIT_SUCCESS;

	if (streq(first, "--version") || streq(first, "-V"))
		printf("%s %s\n", program->name, LOCKSTAT_VERSION);
	else if (streq(first, "help") && argc > 2)
		print_command_help(program, find_command(program, argv[2]));
	else if (streq(first, "help") || is_help(first))
		print_program_help(program);
	else if (argc > 1 && first[0] != '-')
		status = run(program, find_command(program, first), argv + 2);
	else if (program->fallback)
		status = run(program, program->fallback, argv + (argc > 0));
	else
		die("no command was given; see '%s --help'", program->name);
	flush_output();
	return status;
}
