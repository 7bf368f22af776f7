// SPDX-License-Identifier: GPL-2.0
/* The CSV span log: its header, and each row checked by itself. */
#include "tracer/import/importers.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "common/units.h"
#include "tracer/import/csv.h"
#include "tracer/import/wall_time.h"
#include "tracer/progress.h"

#define HEADER "request,stage,tid,queued_ns,start_ns,end_ns"
#define SEPARATORS ",;\t| "
/* A title or comments may come before the header. */
#define MAX_HEADER_ROW 50
#define SHOWN(field) (int)min_u64((field)->len, 60), (field)->text

enum column {
	COLUMN_REQUEST,
	COLUMN_STAGE,
	COLUMN_TID,
	COLUMN_FIRST_STAMP,
	NR_COLUMNS = COLUMN_FIRST_STAMP + NR_STAMPS
};

static const char *const column_names[NR_COLUMNS] = {
	"request", "stage", "tid", "queued_ns", "start_ns", "end_ns",
};

struct header {
	/* Just after the header's row. */
	struct csv csv;
	/* Counted from 1; 0 if the column is missing. */
	size_t positions[NR_COLUMNS];
	size_t nr_found, nr_fields;
	const char *repeated;
	/* One such as "start_us". */
	struct csv_field other_unit;
};

/* "Queued ns", "queuedNs" and "# queued_ns" are all one name. */
static bool is_named(const struct csv_field *field, const char *name)
{
	for (size_t i = 0; i < field->len; i++) {
		const unsigned char byte = field->text[i];

		name += *name == '_';
		if (byte < 0x80 && !isalnum(byte))
			continue;
		if (tolower(byte) != *name++)
			return false;
	}
	return !*name;
}

static bool names_other_unit(const struct csv_field *field)
{
	static const char *const stems[] = { "queued", "start", "end" };
	static const char *const units[] = { "us", "\u00b5s", "ms", "s",
					     "sec" };
	char name[16];

	for (size_t s = 0; s < ARRAY_SIZE(stems); s++) {
		for (size_t u = 0; u < ARRAY_SIZE(units); u++) {
			snprintf(name, sizeof(name), "%s%s", stems[s],
				 units[u]);
			if (is_named(field, name))
				return true;
		}
	}
	return false;
}

static struct header read_header(struct csv csv, char separator)
{
	struct header header = { 0 };
	struct csv_field field;

	csv.separator = separator;
	while (csv_next_field(&csv, &field)) {
		header.nr_fields++;
		if (names_other_unit(&field))
			header.other_unit = field;
		for (size_t c = 0; c < NR_COLUMNS; c++) {
			if (!is_named(&field, column_names[c]))
				continue;
			if (header.positions[c])
				header.repeated = column_names[c];
			else
				header.nr_found++;
			header.positions[c] = header.nr_fields;
		}
	}
	header.csv = csv;
	return csv.fault ? (struct header){ 0 } : header;
}

static void skip_line(struct csv *csv)
{
	csv->next += strcspn(csv->next, "\r\n");
}

/* The header is the first row that, by some separator, names the most columns. */
static struct header likeliest_header(struct csv csv)
{
	struct header best = { 0 };

	for (size_t row = 0; row < MAX_HEADER_ROW &&
			     best.nr_found < NR_COLUMNS && csv_next_row(&csv);
	     row++) {
		for (const char *separator = SEPARATORS; *separator;
		     separator++) {
			const struct header header =
				read_header(csv, *separator);

			if (header.nr_found > best.nr_found)
				best = header;
		}
		skip_line(&csv);
	}
	return best;
}

static int check_header(const struct span_log *log, const struct header *header)
{
	const struct place line = { header->csv.line };

	if (header->nr_found < 2)
		return span_log_fail(
			log, (struct place){ 1 },
			"there is no header, and this is not JSON from the start; begin CSV with " HEADER);
	if (header->repeated)
		return span_log_fail(log, line,
				     "two columns are named %s; rename one",
				     header->repeated);
	for (size_t c = 0; c < NR_COLUMNS; c++) {
		if (header->positions[c])
			continue;
		if (c >= COLUMN_FIRST_STAMP && header->other_unit.len)
			return span_log_fail(
				log, line,
				"the column %.*s is in another unit; write nanoseconds, under " HEADER,
				SHOWN(&header->other_unit));
		return span_log_fail(
			log, line,
			"there is no column %s; a span log has " HEADER,
			column_names[c]);
	}
	return 0;
}

struct parser {
	struct drafts *drafts;
	struct origin *origin;
	struct header header;
	struct csv csv;
	struct csv_field fields[NR_COLUMNS];
};

#define row_fail(parser, ...)                                                  \
	span_log_fail((parser)->drafts->log,                                   \
		      (struct place){ (parser)->csv.line }, __VA_ARGS__)

/* Returns how many fields there are up to the last that is not empty. */
static size_t split_row(struct parser *parser)
{
	struct csv_field field;
	size_t position = 0, used = 0;

	for (size_t c = 0; c < NR_COLUMNS; c++)
		parser->fields[c] = (struct csv_field){ "" };
	while (csv_next_field(&parser->csv, &field)) {
		position++;
		used = field.len ? position : used;
		for (size_t c = 0; c < NR_COLUMNS; c++)
			if (parser->header.positions[c] == position)
				parser->fields[c] = field;
	}
	return used;
}

static int parse_number(struct parser *parser, enum column column, uint64_t max,
			uint64_t *value)
{
	const struct csv_field *field = &parser->fields[column];
	const char *rest = field->text, *end = rest + field->len;
	const char *why = "is not a whole number; write digits alone";

	if (scan_u64(&rest, value)) {
		/* Data frames turn a column of integers into "123.0". */
		if (rest != end && *rest == '.' &&
		    rest + 1 + strspn(rest + 1, "0") == end)
			rest = end;
		if (rest == end && *value <= max)
			return 0;
	}
	if (column == COLUMN_TID)
		why = "is no thread id; write what gettid() returns";
	else if (rest == end)
		why = "is too large; write nanoseconds";
	else if (memmem(rest, end - rest, "E+", 2) ||
		 memmem(rest, end - rest, "e+", 2))
		why = "has lost digits to a spreadsheet or a float; write whole nanoseconds";
	else if (memchr(rest, ':', end - rest))
		why = "is a time of day without its date or zone; write it as 2026-01-31T12:00:00.123456Z";
	else if (*rest == '.' && !memchr(rest + 1, '.', end - rest - 1))
		why = "has a fraction, as seconds would; write whole nanoseconds";
	return row_fail(parser, "%s '%.*s' %s", column_names[column],
			SHOWN(field), why);
}

static int parse_stamp(struct parser *parser, enum stamp stamp, uint64_t *ns)
{
	const enum column column = COLUMN_FIRST_STAMP + stamp;
	const struct csv_field *field = &parser->fields[column];
	const char *point = memchr(field->text, '.', field->len);
	const size_t decimals = point ? field->text + field->len - point - 1 :
					0;

	/* A data frame's ".0" follows nanoseconds. */
	if (decimals && (decimals > 1 || point[1] != '0') &&
	    parse_seconds(field->text, field->len, ns) &&
	    *ns >= LEAST_WALL_NS && (*ns % NSEC_PER_SEC || decimals > 2))
		return 0;
	if (memchr(field->text, ':', field->len) &&
	    parse_date(field->text, field->len, ns))
		return 0;
	return parse_number(parser, column, INT64_MAX, ns);
}

static int parse_draft(struct parser *parser)
{
	const size_t prefix = strlen(LOCK_PREFIX);
	char name[MAX_NAME + 1];
	size_t len = csv_unquote(&parser->fields[COLUMN_REQUEST], name);
	struct draft *draft = drafts_add(parser->drafts, name, len,
					 (struct place){ parser->csv.line });
	size_t skipped = 0;
	uint64_t tid;

	if (parse_number(parser, COLUMN_TID, INT32_MAX, &tid))
		return -1;
	draft->tid = tid;
	draft->origin = parser->origin;
	for (size_t s = 0; s < NR_STAMPS; s++)
		if (parse_stamp(parser, s, &draft->ns[s]))
			return -1;

	len = csv_unquote(&parser->fields[COLUMN_STAGE], name);
	name[len] = '\0';
	if (!strncasecmp(name, LOCK_PREFIX, prefix)) {
		draft->role = ROLE_SECTION;
		skipped = prefix + strspn(name + prefix, " ");
	}
	draft->name =
		drafts_text(parser->drafts, name + skipped, len - skipped);
	if (!draft->name)
		return row_fail(parser,
				"the lock has no name; write " LOCK_PREFIX
				"NAME");
	return 0;
}

static int check_fields(struct parser *parser, size_t used)
{
	if (parser->csv.fault)
		return row_fail(
			parser,
			"%s; quote whole fields, and double the quotes inside them",
			parser->csv.fault);
	if (used > parser->header.nr_fields)
		return row_fail(
			parser,
			"there are %zu fields, and the header has %zu; quote a field that holds the separator",
			used, parser->header.nr_fields);
	for (size_t c = 0; c < NR_COLUMNS; c++) {
		if (!parser->fields[c].len)
			return row_fail(
				parser,
				"%s is missing; fill it in, or remove a row that was cut short",
				column_names[c]);
		if (parser->fields[c].len > MAX_NAME)
			return row_fail(parser,
					"%s is over %d bytes long; shorten it",
					column_names[c], MAX_NAME);
	}
	return 0;
}

/* Logs that were joined with cat have a header each. */
static bool repeats_header(const struct parser *parser)
{
	for (size_t c = NR_COLUMNS; c--;)
		if (!is_named(&parser->fields[c], column_names[c]))
			return false;
	return true;
}

/* An id may start with '#' too, but then a row's worth of separators follow. */
static bool at_comment(const struct csv *csv)
{
	size_t nr = 0;

	if (*csv->next != '#')
		return false;
	for (size_t i = strcspn(csv->next, "\r\n"); i--;)
		nr += csv->next[i] == csv->separator;
	return csv->next[1] == ' ' ||
	       (nr < NR_COLUMNS - 1 && csv->separator != ' ');
}

static int parse_row(struct parser *parser)
{
	size_t used;

	if (at_comment(&parser->csv))
		skip_line(&parser->csv);
	used = split_row(parser);
	if (!parser->csv.fault && (!used || repeats_header(parser)))
		return 0;
	return check_fields(parser, used) ?: parse_draft(parser);
}

int import_csv(struct drafts *drafts, struct input *input)
{
	struct parser parser = {
		drafts, drafts_origin(drafts, (struct identity){ 0 })
	};
	const struct span_log *log = drafts->log;
	size_t size;
	char *text = csv_load(input, &size);
	int err;

	if (!text)
		return -1;
	drafts->stamp_names = &column_names[COLUMN_FIRST_STAMP];
	parser.header = likeliest_header(
		(struct csv){ text, text + size, .next_line = 1 });
	parser.csv = parser.header.csv;
	if (!size)
		err = fail("%s is empty; a span log starts with " HEADER,
			   log->name);
	else if (parser.header.nr_found < 2 && looks_like_json(text))
		err = fail("%s is JSON in UTF-16; save it as UTF-8", log->name);
	else
		err = check_header(log, &parser.header);
	while (!err && csv_next_row(&parser.csv)) {
		err = parse_row(&parser);
		progress_tick(parser.csv.next - text, size);
	}
	if (!err && !drafts->nr)
		err = span_log_fail(
			log, (struct place){ parser.header.csv.line },
			"no row follows the header; check that the program flushed its log");
	free(text);
	return err;
}
