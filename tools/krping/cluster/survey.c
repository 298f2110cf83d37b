// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What is usual for a command, and which pairs fall short of it. A quarter of the hosts are in
 * 44 % of the pairs, and a link between two halves in over 50 %, so the median will not do:
 * both the usual score and the noise come from the best quarter of the pairs.
 */
#include <math.h>

#include "tools/krping/cluster/survey.h"
#include "tools/krping/records/sample.h"

/* Between the 75th and the 95th percentile of a normal distribution. */
#define DEVIATIONS_APART	0.97f
#define SUSPECT_DEVIATIONS	3
/* Latency rightly grows with each switch on the way. */
#define LATENCY_FACTOR		2

static int by_score(const void *a, const void *b)
{
	return order_of(*(const float *)a, *(const float *)b);
}

/* Of the pairs that passed in the first pass, the slowest first. The caller frees them. */
float *scores_sorted(const struct cluster *cluster, const struct rail *rail,
		     const struct command *command, size_t *count)
{
	const struct cell *cell = cells_of(cluster, rail, command);
	const struct cell *end = cells_of(cluster, rail, command + 1);
	float *scores = must(calloc(end - cell, sizeof(*scores)));

	for (*count = 0; cell < end; cell++)
		if (cell->state && isfinite(cell->score))
			scores[(*count)++] = cell->score;
	qsort(scores, *count, sizeof(*scores), by_score);
	return scores;
}

float survey_margin(const struct survey *survey, float deviations)
{
	return fmaxf(survey->tolerance, fminf(deviations * survey->noise, WIDEST_MARGIN));
}

bool survey_doubts(const struct survey *survey, float score)
{
	return score == -INFINITY ||
	       survey->usual - score > survey_margin(survey, SUSPECT_DEVIATIONS);
}

/* Marks the suspects. */
void survey_init(struct survey *survey, struct cluster *cluster, struct rail *rail,
		 const struct command *command)
{
	size_t count;
	float *scores = scores_sorted(cluster, rail, command, &count);

	*survey = (struct survey){
		cluster, rail, command, cells_of(cluster, rail, command), cluster->fleet.count,
		.usual = NAN, .tolerance = -log1p(-cluster->threshold),
	};
	if (command->measure == MEASURE_LATENCY)
		survey->tolerance = fmaxf(survey->tolerance, logf(LATENCY_FACTOR));
	if (count) {
		survey->usual = scores[count * 75 / 100];
		/* Half of the hosts are in more than three quarters of the pairs. */
		if (scores[count * 7 / 8] - survey->usual > survey->tolerance)
			survey->usual = scores[count * 7 / 8];
		survey->noise = (scores[count * 95 / 100] - survey->usual) / DEVIATIONS_APART;
	}
	free(scores);
	for (struct cell *cell = survey->cells; cell < cells_of(cluster, rail, command + 1); cell++)
		if (cell->state && survey_doubts(survey, cell->score))
			cell->state = SUSPECT;
}

static bool pick_within(struct survey *survey, const bool *avoid, float margin, struct route *route)
{
	u64 start = hash_bytes(0, &survey->picks, sizeof(survey->picks));
	u32 hosts = survey->hosts;
	u32 first_client = start % hosts, first_server = (start >> 32) % hosts;

	for (u32 i = 0; i < hosts; i++) {
		u32 client = (first_client + i) % hosts;

		for (u32 j = 0; j < hosts && !(avoid && avoid[client]); j++) {
			u32 server = (first_server + j) % hosts;

			if (state_at(survey, client, server) != SOUND || (avoid && avoid[server]) ||
			    fabsf(cell_at(survey, client, server)->score - survey->usual) > margin)
				continue;
			*route = (struct route){ client, server };
			return true;
		}
	}
	return false;
}

/* A sound pair, at each call another and if possible a usual one, with no host to @avoid. */
bool survey_pick(struct survey *survey, const bool *avoid, struct route *route)
{
	survey->picks++;
	return pick_within(survey, avoid, survey_margin(survey, SUSPECT_DEVIATIONS) / 2, route) ||
	       pick_within(survey, avoid, INFINITY, route);
}

char *figure_text(const struct cluster *cluster, const struct command *command, float score)
{
	__autofree char *number = NULL;

	switch (command->measure) {
	case MEASURE_BYTES:
		number = text_number(exp(score) / bandwidth_unit(cluster->gbit));
		return text_new("%s %s", number, bandwidth_name(cluster->gbit));
	case MEASURE_LATENCY:
		number = text_number(exp(-score) / 1000);
		return text_new("%s us", number);
	default:
		number = text_number(exp(score));
		return text_new("%s/s", number);
	}
}
