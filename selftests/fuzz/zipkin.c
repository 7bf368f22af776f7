// SPDX-License-Identifier: GPL-2.0
/* The target for spans, starting from Zipkin's JSON. */
#define SAMPLE "fan-out-2.rec"
#include "spans.c" // NOLINT(bugprone-suspicious-include)
