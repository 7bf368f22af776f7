// SPDX-License-Identifier: GPL-2.0
#include "tracer/import/csv.h"

#include <iconv.h>
#include <stdlib.h>

#include "common/util.h"

#define MAX_BYTES (UINT64_C(1) << 31)

/* The result ends in a NUL, which *@size does not count. */
static char *read_all(struct input *input, size_t *size)
{
	char *text;
	FILE *copy = open_memstream(&text, size);
	size_t nr;

	if (!copy)
		out_of_memory();
	while (input->nr_taken < MAX_BYTES && (nr = input_fill(input))) {
		if (fwrite(input->next, 1, nr, copy) != nr)
			out_of_memory();
		input_take(input, nr);
	}
	if (fclose(copy))
		out_of_memory();
	return text;
}

/* Leaves the text as it is if it cannot be converted. */
static void convert_utf16(char **text, size_t *size)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	size_t left = *size, room = 2 * *size;
	char *in = *text, *converted, *out;

	if ((intptr_t)converter == -1)
		return;
	out = converted = xcalloc(room + 1, 1);
	if (iconv(converter, &in, &left, &out, &room) == (size_t)-1) {
		free(converted);
	} else {
		free(*text);
		*text = converted;
		*size = out - converted;
	}
	iconv_close(converter);
}

static int check_text(const char *text, size_t size, const char *name)
{
	uint64_t line = 1;

	if (skip_prefix(text, "\x1f\x8b") || skip_prefix(text, "\xfd\x37zXZ") ||
	    skip_prefix(text, "\x28\xb5\x2f\xfd"))
		return fail(
			"%s is compressed, and not just with gzip; unpack it first",
			name);
	if (skip_prefix(text, "PK\3\4"))
		return fail("%s is a workbook or an archive; save it as CSV",
			    name);
	if (skip_prefix(text, "lockstat-recording"))
		return fail(
			"%s is a recording, not a span log; name it with --input",
			name);
	if (strlen(text) == size)
		return 0;
	for (; *text; text++)
		line += *text == '\n';
	return fail(
		"%s, line %" PRIu64
		": there is a NUL byte; a span log is CSV or JSON in UTF-8, and not protobuf",
		name, line);
}

char *csv_load(struct input *input, size_t *size)
{
	const char *name = input->log->name;
	char *text = read_all(input, size);
	int err = -1;

	if (*size >= MAX_BYTES) {
		set_error("%s is 2 GiB of CSV or more; split it", name);
	} else if (!input->failed) {
		if (skip_prefix(text, "\xff\xfe") ||
		    skip_prefix(text, "\xfe\xff"))
			convert_utf16(&text, size);
		err = check_text(text, *size, name);
	}
	if (!err)
		return text;
	free(text);
	return NULL;
}

static bool at_line_end(const struct csv *csv)
{
	return csv->next == csv->end || *csv->next == '\n' ||
	       *csv->next == '\r';
}

/* Steps over one byte. LF, CRLF and a lone CR each end a line. */
static void advance(struct csv *csv)
{
	const char byte = *csv->next++;

	csv->next_line += byte == '\n' || (byte == '\r' && *csv->next != '\n');
}

static bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t';
}

static bool is_separator(const struct csv *csv, char byte)
{
	return csv->separator == ' ' ? is_blank(byte) : byte == csv->separator;
}

static void skip_padding(struct csv *csv)
{
	while (is_blank(*csv->next) &&
	       (csv->separator == ' ' || *csv->next != csv->separator))
		csv->next++;
}

bool csv_next_row(struct csv *csv)
{
	while (csv->next != csv->end && at_line_end(csv))
		advance(csv);
	/* Logs that were joined with cat have a mark each. */
	csv->next = skip_prefix(csv->next, UTF8_MARK) ?: csv->next;
	csv->line = csv->next_line;
	csv->row_ended = false;
	csv->fault = NULL;
	return csv->next != csv->end;
}

static void take_quoted(struct csv *csv, struct csv_field *field)
{
	field->text = ++csv->next;
	while (csv->next != csv->end &&
	       (*csv->next != '"' || csv->next[1] == '"')) {
		csv->next += *csv->next == '"';
		advance(csv);
	}
	field->len = csv->next - field->text;
	if (csv->next == csv->end)
		csv->fault = "a quote is never closed";
	else
		csv->next++;
}

static void take_bare(struct csv *csv, struct csv_field *field)
{
	field->text = csv->next;
	while (!at_line_end(csv) && !is_separator(csv, *csv->next))
		csv->next++;
	field->len = csv->next - field->text;
}

static void trim(struct csv_field *field)
{
	for (; field->len && is_blank(*field->text); field->len--)
		field->text++;
	while (field->len && is_blank(field->text[field->len - 1]))
		field->len--;
}

bool csv_next_field(struct csv *csv, struct csv_field *field)
{
	if (csv->row_ended || csv->fault)
		return false;
	skip_padding(csv);
	field->quoted = *csv->next == '"';
	(field->quoted ? take_quoted : take_bare)(csv, field);
	trim(field);
	skip_padding(csv);

	if (at_line_end(csv))
		csv->row_ended = true;
	else if (*csv->next == csv->separator)
		csv->next++;
	else if (csv->separator != ' ')
		csv->fault = "text follows a closing quote";
	return !csv->fault;
}

size_t csv_unquote(const struct csv_field *field, char *out)
{
	size_t len = 0;

	for (size_t i = 0; i < field->len; i++) {
		out[len++] = field->text[i];
		i += field->quoted && field->text[i] == '"';
	}
	return len;
}
