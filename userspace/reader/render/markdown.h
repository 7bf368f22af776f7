/* SPDX-License-Identifier: GPL-2.0 */
/* A diagnosis as a page for an incident report. */
#ifndef LOCKSTAT_READER_RENDER_MARKDOWN_H
#define LOCKSTAT_READER_RENDER_MARKDOWN_H

#include <stdio.h>

#include "reader/compute/conclusion.h"

void diagnosis_markdown(FILE *out, const struct conclusion *conclusion);

#endif
