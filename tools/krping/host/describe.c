// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A host's kernel and RDMA ports, as it tells them to "krping cluster". */
#include <sys/utsname.h>

#include "tools/krping/host/describe.h"
#include "tools/krping/host/devices.h"
#include "tools/krping/util/file.h"

static void set_line(struct json_object *object, const char *key, const char *dir, const char *name)
{
	__autofree char *line = file_line(dir, name);

	set_string(object, key, line);
}

/* The number that a file starts with, in @units; nothing if it has none. */
static void set_amount(struct json_object *object, const char *key, const char *dir,
		       const char *name, double units)
{
	__autofree char *line = file_line(dir, name);
	double amount = strtod(line, NULL) * units;

	if (amount > 0)
		json_object_object_add(object, key, must(json_object_new_int64(amount)));
}

/* A soft device has no driver on a bus. */
static void set_driver(struct json_object *object, const struct port *port)
{
	__autofree char *link = text_new("%s/../../device/driver", port->dir);
	__autofree char *description = file_line(port->dir, "/../../node_desc");
	__autofree char *driver = realpath(link, NULL);

	if (!strcmp(description, "rxe"))
		set_string(object, "driver", "rxe");
	else if (starts_with(description, "Software iWARP"))
		set_string(object, "driver", "siw");
	else
		set_string(object, "driver", driver ? strrchr(driver, '/') + 1 : "");
}

/* Link-local addresses are left out: every port has one, even if it was never set up. */
static struct json_object *addresses_of(const struct host *host, const struct port *port)
{
	struct json_object *all = must(json_object_new_array()), *one;

	for (u32 i = 0; i < port->addresses.count; i++) {
		const char *interface = port->interfaces.texts[port->subnets[i].interface];
		__autofree char *dir = text_new("%s%s", host->interfaces_dir, interface);

		if (strchr(port->addresses.texts[i], '%'))
			continue;
		one = must(json_object_new_object());
		set_string(one, "address", port->addresses.texts[i]);
		json_object_object_add(one, "bits", json_object_new_int(port->subnets[i].bits));
		set_amount(one, "mtu", dir, "/mtu", 1);
		json_object_array_add(all, one);
	}
	return all;
}

static struct json_object *describe_port(const struct host *host, const struct port *port)
{
	struct json_object *object = must(json_object_new_object());
	int number = strtol(strrchr(port->dir, '/') + 1, NULL, 10);

	set_string(object, "name", port->name);
	set_string(object, "device", port->device);
	json_object_object_add(object, "port", json_object_new_int(number));
	json_object_object_add(object, "active", json_object_new_boolean(port->active));
	set_driver(object, port);
	set_line(object, "firmware", port->dir, "/../../fw_ver");
	set_line(object, "link_layer", port->dir, "/link_layer");
	set_amount(object, "link_bits_per_s", port->dir, "/rate", 1e9);
	json_object_object_add(object, "addresses", addresses_of(host, port));
	return object;
}

/* Every network namespace sees all ports. Another's has no interface here, or only a namesake. */
static bool is_ours(const struct host *host, const struct ports *ports, const struct port *port)
{
	const char *interface = port->interfaces.count ? port->interfaces.texts[0] : NULL;
	__autofree char *layer = file_line(port->dir, "/link_layer");

	/* InfiniBand has none without IPoIB, and the user must hear that it goes untested. */
	if (!interface)
		return !strcmp(layer, "InfiniBand");
	if (port_owns(host, port, interface))
		return true;
	for (const struct port *other = ports->all; other < ports->all + ports->count; other++)
		if (strtab_has(&other->interfaces, interface) && port_owns(host, other, interface))
			return false;
	return true;
}

struct json_object *host_describe(const struct host *host)
{
	struct json_object *facts = must(json_object_new_object());
	struct json_object *all = must(json_object_new_array());
	struct ports ports = host_list_ports(host);
	struct utsname kernel;

	uname(&kernel);
	set_string(facts, "kernel", kernel.release);
	for (size_t i = 0; i < ports.count; i++)
		if (is_ours(host, &ports, &ports.all[i]))
			json_object_array_add(all, describe_port(host, &ports.all[i]));
	json_object_object_add(facts, "ports", all);
	ports_free(&ports);
	return facts;
}
