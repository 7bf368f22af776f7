// SPDX-License-Identifier: GPL-2.0
#include "common/table.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/utf8.h"

#define GAP 2
#define MIN_FIRST_WIDTH 12

struct column {
	size_t width;
	bool right;
};

struct cell {
	char *text;
	/* Equal to the number of columns for a note. */
	size_t column;
};

struct table {
	struct column *columns;
	size_t nr_columns, next_column;
	struct cell *cells;
	size_t nr_cells;
};

static void add(struct table *table, char *text, size_t column)
{
	struct cell *cell = APPEND(table->cells, table->nr_cells);

	cell->text = text;
	cell->column = column;
}

static void add_cell(struct table *table, char *text)
{
	add(table, text, table->next_column++);
	if (table->next_column == table->nr_columns)
		table->next_column = 0;
}

struct table *table_new(const char *const titles[])
{
	struct table *table = xcalloc(1, sizeof(*table));

	for (size_t i = 0; titles[i]; i++) {
		const bool right = titles[i][0] == '>';

		APPEND(table->columns, table->nr_columns)->right = right;
		add(table, xstrdup(titles[i] + right), i);
	}
	return table;
}

void table_cell(struct table *table, const char *format, ...)
{
	char *text;

	FORMAT_NEW(text, format);
	add_cell(table, text);
}

void table_text(struct table *table, const char *text)
{
	add_cell(table, xstrdup(text));
}

void table_end_row(struct table *table)
{
	while (table->next_column)
		table_text(table, "");
}

void table_name(struct table *table, const char *name)
{
	add_cell(table, escape_name(name));
}

void table_note(struct table *table, const char *format, ...)
{
	char *text;

	FORMAT_NEW(text, format);
	add(table, text, table->nr_columns);
}

/*
 * Where to end a line that could end at @space. A quoted command is there to be
 * copied, so it moves to the next line whole if @columns can hold it.
 */
static const char *before_quote(const char *text, const char *space,
				size_t columns)
{
	const char *open = memrchr(text, '\'', space - text), *close;

	if (!open || open <= text + strspn(text, " ") || open[-1] != ' ')
		return space;
	close = strchr(space, '\'');
	if (!close ||
	    close + strcspn(close, " ") > open + text_fit(open, columns))
		return space;
	return open - 1;
}

static void wrap_from(FILE *out, size_t first, size_t indent, const char *text)
{
	const size_t columns = PAGE_COLUMNS - indent;

	do {
		size_t len = text_fit(text, columns);

		if (text[len]) {
			const size_t margin = strspn(text, " ");
			const char *space = memrchr(text, ' ', len + 1);

			if (space && space > text + margin)
				len = before_quote(text, space, columns) - text;
		}
		fprintf(out, "%*s%.*s\n", len ? (int)first : 0, "", (int)len,
			text);
		text += len + (text[len] == ' ');
		first = indent;
	} while (*text);
}

static void wrap(FILE *out, size_t indent, const char *text)
{
	indent = min_u64(indent, PAGE_COLUMNS / 2);
	wrap_from(out, indent, indent, text);
}

void print_hanging(FILE *out, size_t indent, const char *text)
{
	wrap_from(out, 0, indent, text);
}

void print_wrapped(FILE *out, size_t indent, const char *format, ...)
{
	char *text;

	FORMAT_NEW(text, format);
	wrap(out, indent, text);
	free(text);
}

static void measure(struct table *table)
{
	size_t others = 0, room;

	for (size_t i = 0; i < table->nr_cells; i++) {
		const struct cell *cell = &table->cells[i];

		if (cell->column && cell->column < table->nr_columns) {
			size_t *width = &table->columns[cell->column].width;

			*width = max_u64(*width, text_width(cell->text));
		}
	}
	for (size_t i = 1; i < table->nr_columns; i++)
		others += GAP + table->columns[i].width;
	room = max_u64(sub_saturating(PAGE_COLUMNS, others), MIN_FIRST_WIDTH);

	for (size_t i = 0; i < table->nr_cells; i++) {
		const size_t width = text_width(table->cells[i].text);

		if (!table->cells[i].column && width <= room)
			table->columns->width =
				max_u64(table->columns->width, width);
	}
}

/* Spaces are owed in *@pending, not printed, so that no line ends in any. */
static void print_cell(const struct column *column, const char *text,
		       size_t *pending, FILE *out)
{
	const size_t width = text_width(text);
	size_t len = strlen(text), after = column->width - width;

	if (width > column->width) {
		wrap(out, 0, text);
		*pending = column->width + GAP;
		return;
	}
	if (column->right) {
		*pending += after;
		after = 0;
	}
	for (; len && text[len - 1] == ' '; len--)
		after++;
	if (len) {
		fprintf(out, "%*s%.*s", (int)*pending, "", (int)len, text);
		*pending = 0;
	}
	*pending += after + GAP;
}

/* A row that holds only a first cell, which has had lines of its own. */
static bool is_heading(const struct table *table, const struct cell *row)
{
	for (size_t i = 1; i < table->nr_columns; i++)
		if (*row[i].text)
			return false;
	return text_width(row->text) > table->columns->width;
}

static bool wants_colour(FILE *out)
{
	const char *term = getenv("TERM"), *refusal = getenv("NO_COLOR");

	return isatty(fileno(out)) && term && !streq(term, "dumb") &&
	       !(refusal && *refusal);
}

static void table_free(struct table *table)
{
	for (size_t i = 0; i < table->nr_cells; i++)
		free(table->cells[i].text);
	free(table->cells);
	free(table->columns);
	free(table);
}

void table_print(struct table *table, FILE *out)
{
	const bool bold = wants_colour(out);
	size_t pending = 0;

	measure(table);
	if (bold)
		fputs("\033[1m", out);
	for (size_t i = 0; i < table->nr_cells; i++) {
		const struct cell *cell = &table->cells[i];

		if (cell->column == table->nr_columns)
			wrap(out, table->columns->width + GAP, cell->text);
		else
			print_cell(&table->columns[cell->column], cell->text,
				   &pending, out);
		if (cell->column + 1 == table->nr_columns) {
			if (!is_heading(table, cell - cell->column))
				fputs(bold && i == cell->column ? "\033[m\n" :
								  "\n",
				      out);
			pending = 0;
		}
	}
	table_free(table);
}

void table_print_markdown(struct table *table, FILE *out)
{
	for (size_t i = 0; i < table->nr_cells; i++) {
		const struct cell *cell = &table->cells[i];

		fputs("| ", out);
		put_markdown(out, cell->text);
		fputs(cell->column + 1 == table->nr_columns ? " |\n" : " ",
		      out);
		if (i + 1 != table->nr_columns)
			continue;
		for (size_t c = 0; c < table->nr_columns; c++)
			fputs(table->columns[c].right ? "|--:" : "|---", out);
		fputs("|\n", out);
	}
	table_free(table);
}
