// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The module's side of a trial: starting its client, and learning its verdict. */
#include <err.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "hostile.h"
#include "lib/errname.h"

#define POLL_US		10000

struct record {
	struct record *next;
	char *json;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;	/* for all three */
static FILE *results;
static struct record *unclaimed;
static unsigned int clients;

static void read_records(void)
{
	struct record *record;
	char *line = NULL;
	size_t size;

	for (clearerr(results); getline(&line, &size, results) > 0; unclaimed = record) {
		record = malloc(sizeof(*record));
		if (!record)
			errx(1, "out of memory");
		*record = (struct record){ unclaimed, line };
		line = NULL;
	}
	free(line);
}

void module_open(void)
{
	results = fopen("/proc/krping_results", "r");
	if (!results)
		err(1, "/proc/krping_results");
	/* Those of earlier runs are not ours. */
	while (getc(results) != EOF)
		;
}

/* Returns the write's errno. */
static int command(const char *text)
{
	int fd = open("/proc/krping", O_WRONLY), error;

	if (fd < 0)
		err(1, "/proc/krping");
	error = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return error;
}

void module_start_client(struct trial *t)
{
	char host[NI_MAXHOST], text[2 * NI_MAXHOST];

	pthread_mutex_lock(&lock);
	snprintf(t->key, sizeof(t->key), "hostile%u", ++clients);
	pthread_mutex_unlock(&lock);
	getnameinfo((struct sockaddr *)&t->addr, sizeof(t->addr), host, sizeof(host), NULL, 0,
		    NI_NUMERICHOST);
	snprintf(text, sizeof(text), "client,background,name=%s,addr=%s,port=%u,timeout=%ums,%s",
		 t->key, host, ntohs(*port_of(&t->addr)), timeout_of(t), t->kind->settings);
	if (command(text))
		errx(1, "the module refused \"%s\"", text);
}

/* Whether the string @field of @json ends in @tail. */
static bool field_ends(const char *json, const char *field, const char *tail)
{
	const char *value = strstr(json, field), *end;
	size_t len = strlen(tail);

	end = value ? strchr(value + strlen(field), '"') : NULL;
	return end && !strncmp(end - len, tail, len);
}

/* Adds the trial's records to what it has heard, and returns whether there were any. */
static bool claim_records(struct trial *t, const char *field)
{
	struct record **at = &unclaimed, *record;
	bool found = false;

	pthread_mutex_lock(&lock);
	read_records();
	while ((record = *at)) {
		if (!field_ends(record->json, field, t->key)) {
			at = &record->next;
			continue;
		}
		seq_buf_printf(&t->log, " %.*s", (int)strlen(record->json) - 1, record->json);
		*at = record->next;
		free(record->json);
		free(record);
		found = true;
	}
	pthread_mutex_unlock(&lock);
	return found;
}

static const char *servers_verdict(struct trial *t)
{
	static const char field[] = ",\"errno\":\"";
	size_t start = t->log.len;
	const char *at;
	char name[16];

	while (!claim_records(t, "\"peer\":\"")) {
		if (now() > t->deadline)
			return "no record";
		usleep(POLL_US);
	}
	at = strstr(t->heard + start, field);
	if (!at)
		return "OK";
	return sscanf(at + strlen(field), "%15[^\"]", name) == 1 ?
	       krping_errname(krping_errno(name)) : "no errno";
}

/* The name of its errno, or "OK". */
const char *module_verdict(struct trial *t)
{
	char text[sizeof(t->key) + 8];
	int error;

	if (t->client)
		return servers_verdict(t);
	snprintf(text, sizeof(text), "await=%s", t->key);
	error = command(text);
	if (!claim_records(t, "\"name\":\""))
		return "no record";
	return error ? krping_errname(-error) ?: "an unknown errno" : "OK";
}
