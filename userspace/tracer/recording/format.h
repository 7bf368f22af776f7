/* SPDX-License-Identifier: GPL-2.0 */
/* The constants of docs/formats.md. */
#ifndef LOCKSTAT_TRACER_RECORDING_FORMAT_H
#define LOCKSTAT_TRACER_RECORDING_FORMAT_H

#define RECORDING_MAGIC "lockstat-recording"
#define RECORDING_VERSION 2

#define RECORD_MAX_BYTES (1 << 16)
/* The writer cuts longer text, so that any record fits. */
#define RECORD_MAX_TEXT 4096
/* Leaves room to add and subtract times as signed numbers. */
#define RECORD_MAX_TIME (UINT64_C(1) << 62)

enum record_type {
	RECORD_HEAD = 1,
	RECORD_CGROUP,
	RECORD_THREAD,
	RECORD_SYMBOL,
	RECORD_STACK,
	RECORD_WAIT,
	RECORD_PROGRESS,
	RECORD_END,
	RECORD_CLOCKS,
};

#endif
