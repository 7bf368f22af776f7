// SPDX-License-Identifier: GPL-2.0
/* Each block starts with the blank line that sets it apart from the last. */
#include "reader/render/markdown.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/snapshot/names.h"
#include "reader/compute/caveats.h"
#include "reader/render/common_text.h"
#include "reader/render/figures.h"

static void put_line(FILE *out, const char *markup, const char *text)
{
	fputs(markup, out);
	put_markdown(out, text);
	putc('\n', out);
}

static void put_list(FILE *out, const char *lead, const struct texts *texts)
{
	if (texts->nr)
		fprintf(out, "%s\n", lead);
	for (size_t i = 0; i < texts->nr; i++)
		put_line(out, "- ", texts->list[i].words);
}

/* No command starts with a backtick, so none can end the block. */
static void put_command(FILE *out, const char *lead, const char *command)
{
	if (command)
		fprintf(out, "\n%s\n\n```sh\n%s\n```\n", lead, command);
}

static void put_remedy(FILE *out, const struct remedy *remedy, bool is_first)
{
	put_line(out, is_first ? "\n**Change:** " : "\n**Or:** ",
		 remedy->text.list->words);
	if (!remedy->commands.nr)
		return;
	fputs("\n```sh\n", out);
	print_texts(out, 0, &remedy->commands);
	fputs("```\n", out);
}

static void put_finding(FILE *out, const struct conclusion *c, size_t i)
{
	const struct finding *finding = &c->findings[i];
	char *title = finding_title(c, i);

	put_line(out, "\n## ", title);
	free(title);
	put_list(out, "", &finding->evidence);
	put_list(out, "\nDoubts:\n", &finding->doubts);
	for (size_t j = 0; j < finding->remedies.nr; j++)
		put_remedy(out, &finding->remedies.list[j], !j);
	put_command(out, "Next:", finding->next_command);
}

static void put_heading(FILE *out, const struct conclusion *c)
{
	const struct snapshot *snapshot = c->diagnosis->snapshot;
	char *window = describe_window(snapshot);
	struct texts facts = { 0 };

	put_line(out, "# Waits of ",
		 shown_at(snapshot, c->diagnosis->cgroup->path));
	say(&facts, "Host: %s", window);
	say(&facts, "From: %s",
	    format_moment(snapshot_start_time(snapshot)).text);
	say(&facts, "Linux %s, lockstat %s", shown(snapshot->kernel),
	    shown(snapshot->module_version));
	describe_peak(&facts, snapshot, c->diagnosis->cgroup, c->peak);
	put_list(out, "", &facts);
	texts_free(&facts);
	free(window);
}

void diagnosis_markdown(FILE *out, const struct conclusion *conclusion)
{
	struct texts notes = list_waiting(conclusion->diagnosis), spots = { 0 };
	struct marks marks = { 0 };

	put_heading(out, conclusion);
	for (size_t i = 0; i < conclusion->nr; i++) {
		put_finding(out, conclusion, i);
		marks.rough_share |= conclusion->findings[i].is_rough;
	}

	fputs("\n## Measurements\n\n", out);
	table_print_markdown(tabulate_resources(conclusion), out);
	putc('\n', out);
	table_print_markdown(tabulate_waits(conclusion, &marks), out);
	explain_marks(&notes, &marks);
	put_list(out, "", &notes);

	for (size_t i = 0; i < conclusion->blind_spots.nr; i++)
		say(&spots, "%s", conclusion->blind_spots.list[i].words);
	list_caveats(&spots, conclusion->diagnosis->snapshot);
	put_list(out, "\n## Blind spots\n", &spots);
	put_command(out, "To see this again:", conclusion->same_command);
	texts_free(&notes);
	texts_free(&spots);
}
