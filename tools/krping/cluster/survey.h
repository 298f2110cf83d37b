/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_SURVEY_H
#define KRPING_CLI_SURVEY_H

#include "tools/krping/cluster/cluster.h"

/* One command's results on one rail. Scores are logarithms, so their differences are ratios. */
struct survey {
	struct cluster *cluster;
	struct rail *rail;
	const struct command *command;
	struct cell *cells;
	u32 hosts;
	float usual;		/* a sound pair's score, or NAN */
	float tolerance;	/* the least that counts as slower */
	float noise;		/* the standard deviation among sound pairs */
	u32 picks;
};

/* However noisy a cluster is, a third of the usual speed is too slow. */
#define WIDEST_MARGIN	1.1f

static inline struct cell *cell_at(const struct survey *survey, u32 client, u32 server)
{
	return &survey->cells[(size_t)client * survey->hosts + server];
}

/* Whether nothing has been found against it yet. */
static inline bool in_play(const struct survey *survey, u32 host)
{
	return is_present(survey->cluster, survey->rail, host) && !survey->rail->ends[host].blamed;
}

/* What a finding covers already counts as untested. */
static inline enum cell_state state_at(const struct survey *survey, u32 client, u32 server)
{
	enum cell_state state = cell_at(survey, client, server)->state;

	if (!state || survey->rail->explained[(size_t)client * survey->hosts + server] ||
	    !in_play(survey, client) || !in_play(survey, server))
		return UNTESTED;
	return state;
}

void survey_init(struct survey *survey, struct cluster *cluster, struct rail *rail,
		 const struct command *command);
float survey_margin(const struct survey *survey, float deviations);
bool survey_doubts(const struct survey *survey, float score);
bool survey_pick(struct survey *survey, const bool *avoid, struct route *route);
float *scores_sorted(const struct cluster *cluster, const struct rail *rail,
		     const struct command *command, size_t *count);
char *figure_text(const struct cluster *cluster, const struct command *command, float score);

#endif
