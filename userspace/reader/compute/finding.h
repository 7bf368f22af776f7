/* SPDX-License-Identifier: GPL-2.0 */
/* One cause of a diagnosis, ready to print. */
#ifndef LOCKSTAT_READER_COMPUTE_FINDING_H
#define LOCKSTAT_READER_COMPUTE_FINDING_H

#include "reader/compute/diagnosis.h"
#include "reader/compute/remedy.h"

enum confidence {
	CONFIDENCE_HIGH,
	CONFIDENCE_MEDIUM,
	CONFIDENCE_LOW,
	NR_CONFIDENCES
};

struct finding {
	enum verdict verdict;
	/* The mean number that it held; 0 if it is no cause. */
	double threads;
	struct texts evidence;
	/* A share in that has a mark for too few samples. */
	bool is_rough;
	enum confidence confidence;
	/* Why it is not high. */
	struct texts doubts;
	struct remedies remedies;
	/* For a shell; NULL if there is none. */
	char *next_command;
};

#endif
