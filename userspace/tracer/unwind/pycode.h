/* SPDX-License-Identifier: GPL-2.0 */
/* CPython's code objects, read from the memory of a 64-bit process. */
#ifndef LOCKSTAT_TRACER_UNWIND_PYCODE_H
#define LOCKSTAT_TRACER_UNWIND_PYCODE_H

#include "tracer/recording/model.h"

struct interpreter {
	uint32_t pid;
	/* Py_Version, and the addresses of PyCode_Type and PyUnicode_Type. */
	uint64_t version, code_type, string_type;
};

bool pycode_knows(uint64_t version);
/*
 * "py::QUALNAME:FILE" for the function whose bytecode holds @address now, or NULL.
 * Equal names are one symbol, which lasts until exit.
 */
const struct symbol *pycode_function(const struct interpreter *interpreter,
				     uint64_t address);

#endif
