// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Starting krping-mw-peer, which owns real memory windows, on this host. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "tools/krping/host/mw_peer.h"
#include "tools/krping/util/child.h"
#include "tools/krping/util/text.h"

#define PROGRAM		"krping-mw-peer"
#define START_MS	30000
/* Below the kernel's ephemeral ports. */
#define FIRST_PORT	23000
#define PORTS		8000
#define TRIES		5

/* Returns its status. */
int mw_peer_stop(struct mw_peer *mw_peer)
{
	kill(mw_peer->pid, SIGKILL);
	fclose(mw_peer->output);
	return child_wait(mw_peer->pid);
}

static char *try_port(struct mw_peer *mw_peer, const char *program, const char *address)
{
	__autofree char *at = text_new("--addr=%s", address);
	__autofree char *on = text_new("--port=%u", mw_peer->port);
	const char * const argv[] = { program, at, on, "--once", NULL };
	char line[256] = PROGRAM " did not start";
	struct pollfd output = { .events = POLLIN };
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		err(EXIT_USAGE, "cannot make a pipe");
	mw_peer->pid = child_start(argv, -1, ends[1], ends[1]);
	close(ends[1]);
	mw_peer->output = must(fdopen(ends[0], "r"));
	setvbuf(mw_peer->output, NULL, _IONBF, 0);
	output.fd = ends[0];
	/* libibverbs may warn first. */
	while (poll(&output, 1, START_MS) > 0 && fgets(line, sizeof(line), mw_peer->output))
		if (starts_with(line, "listening"))
			return NULL;
	if (mw_peer_stop(mw_peer) == CHILD_NOT_FOUND)
		return text_new(PROGRAM " is not installed, or lacks its libraries");
	return must(strndup(line, strcspn(line, "\n")));
}

/* Returns NULL once it listens, or else why it does not. */
char *host_start_mw_peer(const struct host *host, struct mw_peer *mw_peer, const char *address)
{
	__autofree char *program = path_beside_us(PROGRAM);
	char *why = NULL;

	if (access(host->rdma_cm_file, F_OK))
		modprobe("rdma_ucm");
	for (int try = 0; try < TRIES; try++) {
		mw_peer->port = FIRST_PORT + (getpid() * TRIES + try) % PORTS;
		free(why);
		why = try_port(mw_peer, program ?: PROGRAM, address);
		/* The CM says either for a port that is taken. */
		if (!why || !(strstr(why, strerror(EADDRINUSE)) ||
			      strstr(why, strerror(EADDRNOTAVAIL))))
			break;
	}
	return why;
}
