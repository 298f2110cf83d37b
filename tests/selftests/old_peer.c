// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A ping peer that speaks the old wire format (rping's) and misbehaves on
 * request. It prints what it sees, one line at a time, for the tests to check.
 *
 *   old_peer client|server ADDR PORT SIZE COUNT [FAULT [PING]]
 *   old_peer tcp ADDR PORT
 *
 * FAULT strikes in ping number PING, counted from 0. A server ignores COUNT and
 * serves until its client leaves. "tcp" accepts one connection and never speaks.
 *
 * Either role:
 *   die:STEP, silent:STEP  before a client's "source" or "sink" advertisement;
 *                          a server's "accept", "read", "go", "write" or "done"
 *   flip:OFFSET            invert one byte of the payload
 * Client:
 *   message:BYTES          send the source's advertisement with this length
 *   source:BYTES           claim that the source has this length
 *   sink:BYTES             claim that the sink has this length
 *   bad-key                advertise a key that was never registered
 * Server:
 *   reject                 refuse the connection
 *   no-write, short-write  leave the sink, or its last byte, unwritten
 *   stale                  write the previous ping's data
 *   read-past, read-before, write-past  reach one byte outside the buffer
 *   old-key                read through the previous ping's advertisement
 */
#include <endian.h>
#include <err.h>
#include <netdb.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <rdma/rdma_cma.h>

#define LIFE_SECONDS	60
#define QUEUE_DEPTH	4

struct advert {
	__be64 addr;
	__be32 rkey;
	__be32 length;
};

static struct rdma_event_channel *channel;
static struct rdma_cm_id *id;
static struct ibv_cq *send_cq, *recv_cq;

/* One region holds them all; each buffer has room for a byte too many. */
static struct ibv_mr *mr;
static struct advert *inbox, *outbox;
static char *source, *sink;

static unsigned int size, count, ping, fault_ping;
static const char *fault = "";

static bool strikes(const char *name)
{
	return ping == fault_ping && !strcmp(fault, name);
}

/* Returns what follows "NAME:" if that fault strikes now. */
static const char *strikes_with(const char *name)
{
	size_t n = strlen(name);

	if (ping != fault_ping || strncmp(fault, name, n) || fault[n] != ':')
		return NULL;
	return fault + n + 1;
}

static unsigned int fault_number(const char *name, unsigned int otherwise)
{
	const char *text = strikes_with(name);

	return text ? strtoul(text, NULL, 0) : otherwise;
}

static void fall_silent(void)
{
	puts("silent");
	for (;;)
		pause();
}

static void step(const char *name)
{
	const char *die = strikes_with("die"), *silent = strikes_with("silent");

	if (die && !strcmp(die, name)) {
		puts("dying");
		_exit(0);
	}
	if (silent && !strcmp(silent, name))
		fall_silent();
}

static void flip_on_request(char *data)
{
	unsigned int offset = fault_number("flip", size);

	if (offset >= size)
		return;
	printf("flipped %02x to %02x\n", data[offset] & 0xff, ~data[offset] & 0xff);
	data[offset] = ~data[offset];
}

static struct rdma_cm_id *await_event(enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;
	struct rdma_cm_id *subject;

	if (rdma_get_cm_event(channel, &event))
		err(1, "rdma_get_cm_event");
	if (event->event != type)
		errx(1, "%s, status %d", rdma_event_str(event->event), event->status);
	subject = event->id;
	rdma_ack_cm_event(event);
	return subject;
}

/* Once connected, any CM event means the end; completions that beat it still count. */
static enum ibv_wc_status await_completion(struct ibv_cq *cq, struct ibv_wc *wc)
{
	struct pollfd cm = { .fd = channel->fd, .events = POLLIN };
	bool ended = false;

	while (ibv_poll_cq(cq, 1, wc) < 1) {
		if (ended)
			return IBV_WC_WR_FLUSH_ERR;
		ended = poll(&cm, 1, 1) > 0;
	}
	return wc->status;
}

static void finish(void)
{
	printf("ended after %u pings\n", ping);
	rdma_disconnect(id);
	exit(0);
}

static void post_receive(void)
{
	struct ibv_sge sge = { (uintptr_t)inbox, sizeof(*inbox), mr->lkey };
	struct ibv_recv_wr wr = { .sg_list = &sge, .num_sge = 1 }, *bad;

	if (ibv_post_recv(id->qp, &wr, &bad))
		errx(1, "cannot post a receive");
}

static struct advert receive(void)
{
	struct advert message;
	struct ibv_wc wc;

	if (await_completion(recv_cq, &wc))
		finish();
	if (wc.byte_len != sizeof(message))
		errx(1, "a message of %u bytes", wc.byte_len);
	if (wc.wc_flags & IBV_WC_WITH_INV)
		printf("invalidated %08x\n", wc.invalidated_rkey);
	message = *inbox;
	post_receive();
	return message;
}

static void transfer(enum ibv_wr_opcode opcode, void *data, unsigned int length,
		     const struct advert *remote)
{
	struct ibv_sge sge = { (uintptr_t)data, length, mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED,
	};
	enum ibv_wc_status status;
	struct ibv_wc wc;

	if (remote) {
		wr.wr.rdma.remote_addr = be64toh(remote->addr);
		wr.wr.rdma.rkey = be32toh(remote->rkey);
	}
	if (ibv_post_send(id->qp, &wr, &bad))
		finish();
	status = await_completion(send_cq, &wc);
	if (!status)
		return;
	printf("%s refused: %s\n", opcode == IBV_WR_RDMA_READ ? "read" : "request",
	       ibv_wc_status_str(status));
	finish();
}

static void create_queues(void)
{
	size_t total = 4 * sizeof(struct advert) + 2 * (size + 1);
	struct ibv_pd *pd = ibv_alloc_pd(id->verbs);
	struct ibv_qp_init_attr attr = {
		.cap = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1 },
		.qp_type = IBV_QPT_RC,
	};

	send_cq = ibv_create_cq(id->verbs, QUEUE_DEPTH, NULL, NULL, 0);
	recv_cq = ibv_create_cq(id->verbs, QUEUE_DEPTH, NULL, NULL, 0);
	inbox = calloc(1, total);
	if (!pd || !send_cq || !recv_cq || !inbox)
		err(1, "allocating");
	outbox = inbox + 1;
	source = (char *)(inbox + 4);
	sink = source + size + 1;

	mr = ibv_reg_mr(pd, inbox, total, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ |
			IBV_ACCESS_REMOTE_WRITE);
	attr.send_cq = send_cq;
	attr.recv_cq = recv_cq;
	if (!mr || rdma_create_qp(id, pd, &attr))
		err(1, "creating the queue pair");
	post_receive();
}

static void write_payload(char *data)
{
	unsigned int i, head = snprintf(data, size, "rdma-ping-%u: ", ping);

	for (i = head; i < size; i++)
		data[i] = 'A' + (ping + i - head) % ('z' - 'A' + 1);
	data[size - 1] = 0;
}

static void advertise(char *data, unsigned int length, unsigned int message_length)
{
	outbox->addr = htobe64((uintptr_t)data);
	outbox->rkey = htobe32(strikes("bad-key") ? mr->rkey ^ 0x5500 : mr->rkey);
	outbox->length = htobe32(length);
	transfer(IBV_WR_SEND, outbox, message_length, NULL);
	receive();
}

static void client_ping(void)
{
	write_payload(source);
	flip_on_request(source);
	memset(sink, 0xee, size);

	step("source");
	advertise(source, fault_number("source", size), fault_number("message", sizeof(*outbox)));
	step("sink");
	advertise(sink, fault_number("sink", size), sizeof(*outbox));
	printf("echo %u %s\n", ping, memcmp(source, sink, size) ? "differs" : "matches");
}

static struct advert receive_advert(const char *what)
{
	struct advert advert = receive();

	printf("%s addr=%016llx rkey=%08x length=%u\n", what,
	       (unsigned long long)be64toh(advert.addr), be32toh(advert.rkey),
	       be32toh(advert.length));
	if (be32toh(advert.length) != size)
		errx(1, "expected a length of %u", size);
	return advert;
}

static void server_read(void)
{
	static struct advert previous;
	struct advert advert = receive_advert("source");

	step("read");
	if (strikes("old-key"))
		advert = previous;
	previous = advert;
	if (strikes("read-before"))
		advert.addr = htobe64(be64toh(advert.addr) - 1);
	transfer(IBV_WR_RDMA_READ, sink, size + strikes("read-past"), &advert);
	write_payload(source);
	printf("payload %u %s\n", ping, memcmp(source, sink, size) ? "differs" : "matches");
}

static void server_write(void)
{
	struct advert advert = receive_advert("sink");

	step("write");
	flip_on_request(sink);
	if (strikes("stale")) {
		ping--;
		write_payload(sink);
		ping++;
	}
	if (!strikes("no-write"))
		transfer(IBV_WR_RDMA_WRITE, sink,
			 size + strikes("write-past") - strikes("short-write"), &advert);
}

static void server_ping(void)
{
	server_read();
	step("go");
	transfer(IBV_WR_SEND, outbox, sizeof(*outbox), NULL);
	server_write();
	step("done");
	transfer(IBV_WR_SEND, outbox, sizeof(*outbox), NULL);
}

static struct rdma_conn_param parameters = {
	.responder_resources = 1,
	.initiator_depth = 1,
	.retry_count = 6,
	.rnr_retry_count = 6,
};

static void run_client(struct sockaddr *address)
{
	if (rdma_resolve_addr(id, NULL, address, 5000))
		err(1, "rdma_resolve_addr");
	await_event(RDMA_CM_EVENT_ADDR_RESOLVED);
	if (rdma_resolve_route(id, 5000))
		err(1, "rdma_resolve_route");
	await_event(RDMA_CM_EVENT_ROUTE_RESOLVED);
	create_queues();
	if (rdma_connect(id, &parameters))
		err(1, "rdma_connect");
	await_event(RDMA_CM_EVENT_ESTABLISHED);
	/* siw misses a message that comes before siw_accept() has returned. */
	if (id->verbs->device->transport_type == IBV_TRANSPORT_IWARP)
		usleep(50000);
	for (; ping < count; ping++)
		client_ping();
	finish();
}

static void run_server(struct sockaddr *address)
{
	if (rdma_bind_addr(id, address) || rdma_listen(id, 1))
		err(1, "listening");
	puts("listening");
	id = await_event(RDMA_CM_EVENT_CONNECT_REQUEST);
	step("accept");
	if (strikes("reject")) {
		rdma_reject(id, NULL, 0);
		fall_silent();
	}
	create_queues();
	if (rdma_accept(id, &parameters))
		err(1, "rdma_accept");
	await_event(RDMA_CM_EVENT_ESTABLISHED);
	for (;; ping++)
		server_ping();
}

static void run_tcp(const struct addrinfo *address)
{
	int fd = socket(address->ai_family, SOCK_STREAM, 0), on = 1;

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    bind(fd, address->ai_addr, address->ai_addrlen) || listen(fd, 1))
		err(1, "listening");
	puts("listening");
	if (accept(fd, NULL, NULL) < 0)
		err(1, "accept");
	fall_silent();
}

int main(int argc, char **argv)
{
	struct addrinfo *address, hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };

	setlinebuf(stdout);
	alarm(LIFE_SECONDS);
	if (argc < 4 || getaddrinfo(argv[2], argv[3], &hints, &address))
		errx(2, "usage: old_peer client|server|tcp ADDR PORT [SIZE COUNT [FAULT [PING]]]");
	if (!strcmp(argv[1], "tcp"))
		run_tcp(address);

	if (argc < 6 || atoi(argv[4]) < 1)
		errx(2, "a client or server needs SIZE and COUNT");
	size = atoi(argv[4]);
	count = atoi(argv[5]);
	if (argc > 6)
		fault = argv[6];
	if (argc > 7)
		fault_ping = atoi(argv[7]);

	channel = rdma_create_event_channel();
	if (!channel || rdma_create_id(channel, &id, NULL, RDMA_PS_TCP))
		err(1, "opening the connection manager");
	if (!strcmp(argv[1], "client"))
		run_client(address->ai_addr);
	else if (!strcmp(argv[1], "server"))
		run_server(address->ai_addr);
	errx(2, "no role is called '%s'", argv[1]);
}
