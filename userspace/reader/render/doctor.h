/* SPDX-License-Identifier: GPL-2.0 */
/* The doctor's findings, as text and as JSON. */
#ifndef LOCKSTAT_READER_RENDER_DOCTOR_H
#define LOCKSTAT_READER_RENDER_DOCTOR_H

#include <stdio.h>

#include "reader/compute/doctor.h"

void checkup_print(FILE *out, const struct checkup *checkup);
void checkup_json(FILE *out, const struct checkup *checkup);

#endif
