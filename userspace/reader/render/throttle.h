/* SPDX-License-Identifier: GPL-2.0 */
/* The throttling report. */
#ifndef LOCKSTAT_READER_RENDER_THROTTLE_H
#define LOCKSTAT_READER_RENDER_THROTTLE_H

#include <stdio.h>

#include "reader/compute/throttling.h"

void throttle_print(FILE *out, const struct throttling *throttling);
void throttle_json(FILE *out, const struct throttling *throttling);

#endif
