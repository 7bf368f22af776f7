/* SPDX-License-Identifier: GPL-2.0 */
/* A diagnosis, as text and as JSON. */
#ifndef LOCKSTAT_READER_RENDER_DIAGNOSIS_H
#define LOCKSTAT_READER_RENDER_DIAGNOSIS_H

#include <stdio.h>

#include "reader/compute/conclusion.h"

void diagnosis_print(FILE *out, const struct conclusion *conclusion);
void diagnosis_json(FILE *out, const struct conclusion *conclusion);

#endif
