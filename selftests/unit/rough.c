// SPDX-License-Identifier: GPL-2.0
/* When blame rests on too few samples to be taken as a fact. */
#include "unit.h"

TEST(rough_means_an_error_of_over_a_tenth)
{
	assert_false(blame_is_rough((struct blame){ 327680, 1 }));
	assert_true(blame_is_rough((struct blame){ 327679, 1 }));
}
