// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Running a suspect again while nothing else runs, in turns with a sound pair, so that both meet
 * the same conditions. Four slow turns or two that fail make it guilty, and two others clear it.
 */
#include <math.h>

#include "tools/krping/cluster/findings.h"
#include "tools/krping/cluster/retest.h"
#include "tools/krping/cluster/trials.h"
#include "tools/krping/records/sample.h"

#define GUILTY_TURNS	4
#define CLEARING_TURNS	2
/* Some are void, if hosts are lost meanwhile. */
#define MOST_TURNS	8
#define SLOW_DEVIATIONS	2
#define MOST_ROUNDS	32

struct hearing {
	struct survey *survey;
	struct proof *proof;
	unsigned int against, in_favour, slow;
	float scores[MOST_TURNS], sound_scores[MOST_TURNS];	/* of the slow turns */
};

static struct trial run_alone(struct survey *survey, struct route route)
{
	struct trial trial = { route };

	trials_run(survey->cluster, survey->rail, survey->command, &trial, 1, TRIALS_RETEST);
	survey->cluster->retests++;
	return trial;
}

static void take_turn(struct hearing *h, struct route suspect, struct route sound)
{
	struct survey *survey = h->survey;
	struct trial trial = run_alone(survey, suspect), reference;
	float margin = survey_margin(survey, SLOW_DEVIATIONS), gap;

	if (!trial.valid)
		return;
	if (trial.score == -INFINITY) {
		h->against += GUILTY_TURNS / 2;
		*h->proof = (struct proof){ suspect, sound };
		h->proof->failure = survey->cluster->failures.texts[trial.why];
		return;
	}
	if (isnan(trial.score) || sound.client == NO_HOST) {
		h->in_favour++;
		return;
	}
	reference = run_alone(survey, sound);
	if (!reference.valid || !isfinite(reference.score))
		return;
	gap = reference.score - trial.score;
	if (gap <= margin) {
		/* Most suspects are noise, and show it at once. */
		h->in_favour += gap < margin / 2 && !h->against ? CLEARING_TURNS : 1;
		return;
	}
	h->against++;
	h->scores[h->slow] = trial.score;
	h->sound_scores[h->slow++] = reference.score;
	if (!h->proof->failure)
		*h->proof = (struct proof){ suspect, sound };
}

static bool is_open(const struct hearing *h, unsigned int turn)
{
	return h->against < GUILTY_TURNS && h->in_favour < CLEARING_TURNS && turn < MOST_TURNS &&
	       !cluster_stopped(h->survey->cluster);
}

/* A small cluster has too few pairs to know its noise, so the sound pair's own counts too. */
static bool is_guilty(struct hearing *h)
{
	struct sample own = sample_of(h->scores, h->slow, sizeof(float));
	struct sample sound = sample_of(h->sound_scores, h->slow, sizeof(float));
	bool guilty = h->against >= GUILTY_TURNS &&
		      (h->proof->failure ||
		       sound.median - own.median > fmin(sound.most - sound.least, WIDEST_MARGIN));

	h->proof->score = own.median;
	h->proof->sound_score = sound.median;
	h->survey->cluster->cleared += !guilty;
	return guilty;
}

/* One of the cut's hosts takes the place of one of a sound pair's, so nothing else differs. */
bool retest_cut(struct survey *survey, const struct cut *cut, struct proof *proof)
{
	struct hearing h = { survey, proof };
	struct route sound, route;

	*proof = (struct proof){};
	for (unsigned int turn = 0; is_open(&h, turn); turn++) {
		u32 host = cut->hosts[(turn * cut->count / GUILTY_TURNS + turn / GUILTY_TURNS) %
				      cut->count];

		if (!survey_pick(survey, cut->inside, &sound))
			return false;
		route = sound;
		*(cut->role == AS_CLIENT ? &route.client : &route.server) = host;
		if (in_play(survey, host))
			take_turn(&h, route, sound);
	}
	return is_guilty(&h);
}

bool retest_pair(struct survey *survey, struct route route, struct proof *proof)
{
	bool *avoid = must(calloc(survey->hosts, sizeof(*avoid)));
	struct hearing h = { survey, proof };

	*proof = (struct proof){};
	avoid[route.client] = true;
	avoid[route.server] = true;
	for (unsigned int turn = 0; is_open(&h, turn); turn++) {
		struct route sound = NO_ROUTE;

		if (!survey_pick(survey, avoid, &sound))
			survey_pick(survey, NULL, &sound);
		if (in_play(survey, route.client) && in_play(survey, route.server))
			take_turn(&h, route, sound);
	}
	free(avoid);
	return is_guilty(&h);
}

/* Sifts more suspects than could each be run alone, in rounds of disjoint pairs. */
void retest_together(struct survey *survey, const struct route *routes, size_t count)
{
	struct trial *trials = must(calloc(survey->hosts, sizeof(*trials)));
	u32 *last_round = must(calloc(survey->hosts, sizeof(*last_round)));
	bool *done = must(calloc(count, sizeof(*done)));

	for (u32 round = 1; round <= MOST_ROUNDS; round++) {
		u32 nr_trials = 0;

		for (size_t i = 0; i < count; i++) {
			const struct route route = routes[i];

			if (done[i] || last_round[route.client] == round ||
			    last_round[route.server] == round ||
			    state_at(survey, route.client, route.server) != SUSPECT)
				continue;
			done[i] = true;
			last_round[route.client] = round;
			last_round[route.server] = round;
			trials[nr_trials++].route = route;
		}
		trials_run(survey->cluster, survey->rail, survey->command, trials, nr_trials,
			   TRIALS_RETEST);
		survey->cluster->retests += nr_trials;
		for (struct trial *trial = trials; trial < trials + nr_trials; trial++) {
			if (!trial->valid || survey_doubts(survey, trial->score))
				continue;
			cell_at(survey, trial->route.client, trial->route.server)->state = SOUND;
			survey->cluster->cleared++;
		}
	}
	free(done);
	free(last_round);
	free(trials);
}
