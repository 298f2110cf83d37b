/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Terms and programs for the cases of test=explore. All last until the round ends. */
#ifndef KRPING_UNIT_PROGRAMS_H
#define KRPING_UNIT_PROGRAMS_H

#include "lib/explore/model.h"
#include "unit.h"

struct explore_terms ample_terms(bool iwarp);
struct explore_terms random_terms(void);
struct explore_model *model_on(struct explore_terms terms, enum explore_end end);

struct explore_program *parsed(const char *text);
char *text_of(const struct explore_program *program);
void random_step(struct explore_step *step);
struct explore_program *generated(struct explore_model *m);
struct explore_program *mutated(struct explore_model *m);
struct explore_program *arbitrary(struct explore_model *m);

#endif
