// SPDX-License-Identifier: GPL-2.0
#include "reader/render/doctor.h"

#include <stdlib.h>

#include "common/json.h"
#include "common/table.h"
#include "common/utf8.h"

#define TEXT_COLUMN 25

/* The cursor is at TEXT_COLUMN, where each further line starts too. */
static void print_text(FILE *out, const char *message)
{
	char *text = xcalloc(ESCAPED_SIZE(strlen(message)), 1);

	utf8_escape(text, message, true);
	print_hanging(out, TEXT_COLUMN, text);
	free(text);
}

void checkup_print(FILE *out, const struct checkup *checkup)
{
	for (size_t i = 0; i < checkup->nr; i++) {
		const struct check_result *finding = &checkup->findings[i];

		fprintf(out, "%-9s%-16s", severity_names[finding->severity],
			finding->check);
		print_text(out, finding->text);
		if (finding->remedy) {
			fprintf(out, "%*s", TEXT_COLUMN, "remedy: ");
			print_text(out, finding->remedy);
		}
	}
}

void checkup_json(FILE *out, const struct checkup *checkup)
{
	struct json json = { .out = out };

	json_begin_document(&json, "doctor");
	json_string(&json, "status", severity_names[checkup->worst]);
	json_array(&json, "findings");
	for (size_t i = 0; i < checkup->nr; i++) {
		const struct check_result *finding = &checkup->findings[i];

		json_object(&json, NULL);
		json_string(&json, "check", finding->check);
		json_string(&json, "status", severity_names[finding->severity]);
		json_string(&json, "finding", finding->text);
		json_string(&json, "remedy", finding->remedy);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}
