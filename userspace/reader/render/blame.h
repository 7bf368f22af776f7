/* SPDX-License-Identifier: GPL-2.0 */
/* Who held the CPU while threads waited. */
#ifndef LOCKSTAT_READER_RENDER_BLAME_H
#define LOCKSTAT_READER_RENDER_BLAME_H

#include <stdio.h>

#include "reader/compute/blaming.h"

void blame_print(FILE *out, const struct blaming *blaming);
void blame_json(FILE *out, const struct blaming *blaming);

#endif
