// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Linked with --wrap for each of these, this gives "krping check" a host that is made of files in
 * the directory where it runs. The script "module" there gets each command, and prints its records.
 */
#include <unistd.h>

#include "tools/krping/host/command.h"
#include "tools/krping/host/devices.h"
#include "tools/krping/host/mw_peer.h"

const struct host __wrap_local_host = {
	.devices_dir	= "sys/infiniband/",
	.interfaces_dir	= "sys/net/",
	.modules_dir	= "sys/module/",
	.log_file	= "kmsg",
	.taint_file	= "sys/tainted",
};

typeof(host_list_ports) __real_host_list_ports;

/* The addresses are only ever written into commands. */
struct ports __wrap_host_list_ports(const struct host *host)
{
	struct ports ports = __real_host_list_ports(host);

	for (size_t i = 0; i < ports.count; i++) {
		strtab_add(&ports.all[i].interfaces, "net0");
		strtab_add(&ports.all[i].addresses, "192.0.2.1");
	}
	return ports;
}

void __wrap_host_need_module(const struct host *host)
{
}

char *__wrap_host_start_mw_peer(const struct host *host, struct mw_peer *peer, const char *address)
{
	peer->port = 23000;
	return NULL;
}

int __wrap_mw_peer_stop(struct mw_peer *peer)
{
	return 0;
}

struct outcome __wrap_host_send(const struct host *host, const char *text, const struct sink *sink)
{
	__autofree char *word = text_for_shell(text), *line = NULL;
	__autofree char *command = text_new("KRPING_PID=%d bash module %s", getpid(), word);
	FILE *records = must(popen(command, "r"));
	struct outcome outcome = {};
	size_t size;

	while (getline(&line, &size, records) > 0) {
		struct json_object *record = must(json_tokener_parse(line));

		outcome.records++;
		if (verdict_of(record) == KRPING_FAIL)
			outcome.err = EIO;
		sink->take(sink->context, record);
		json_object_put(record);
	}
	pclose(records);
	return outcome;
}
