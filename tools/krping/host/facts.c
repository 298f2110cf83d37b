// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a bug report says of a host: its versions, and its devices' attributes. */
#include <glob.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "tools/krping/host/facts.h"
#include "tools/krping/util/file.h"
#include "tools/krping/util/text.h"

#define DEVICE_FILES	"{*,hw_counters/*,device/{vendor,device,revision,numa_node,current_link_*}}"
#define PORT_FILES	"{*,gids/*,gid_attrs/*/*,counters/*,hw_counters/*}"
#define INTERFACE_FILES	"{mtu,address,operstate,speed,statistics/*}"
#define UNUSED_GID	"0000:0000:0000:0000:0000:0000:0000:0000"

static bool opens_device(const struct ports *ports, const struct port *port)
{
	return port == ports->all || strcmp(port->device, port[-1].device);
}

/* Most modules have no version, and this is all that tells one build from another. */
static void add_build_id(char **text, const char *dir)
{
	__autofree char *path = text_new("%snotes/.note.gnu.build-id", dir);
	/* Past the note's three words and its owner. */
	const size_t start = 3 * sizeof(u32) + sizeof("GNU");
	FILE *file = fopen(path, "re");
	unsigned char note[64];
	size_t len;

	if (!file)
		return;
	len = fread(note, 1, sizeof(note), file);
	fclose(file);
	if (len > start)
		text_add(text, ", ", "build id ");
	for (size_t i = start; i < len; i++)
		text_add(text, "", "%02x", note[i]);
}

static void write_module(const struct host *host, const char *name, FILE *out)
{
	static const char * const files[] = { "version", "srcversion", "taint" };
	__autofree char *dir = text_new("%s%s/", host->modules_dir, name), *text = NULL;

	if (access(dir, F_OK))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		__autofree char *value = file_line(dir, files[i]);

		if (*value)
			text_add(&text, ", ", "%s %s", files[i], value);
	}
	add_build_id(&text, dir);
	fprintf(out, "module %s: %s\n", name, text ?: "no version");
}

/* The users of ib_core are all the drivers, unless it is built in. */
static void write_modules(const struct host *host, const struct strtab *drivers, FILE *out)
{
	__autofree char *pattern = text_new("%sib_core/holders/*", host->modules_dir);
	struct strtab names = {};
	glob_t users = {};
	size_t i;

	for (i = 0; i < drivers->count; i++) {
		strtab_add(&names, drivers->texts[i]);
		strtab_take(&names, text_new("rdma_%s", drivers->texts[i]));
	}
	strtab_add(&names, "rdma_krping");
	strtab_add(&names, "ib_core");
	glob(pattern, 0, NULL, &users);
	for (i = 0; i < users.gl_pathc; i++)
		strtab_add(&names, strrchr(users.gl_pathv[i], '/') + 1);
	globfree(&users);
	for (i = 0; i < names.count; i++)
		write_module(host, names.texts[i], out);
	strtab_free(&names);
}

/* @drivers are as records name them. */
void host_write_versions(const struct host *host, const struct ports *ports,
			 const struct strtab *drivers, FILE *out)
{
	__autofree char *taint = file_line(host->taint_file, "");
	struct utsname kernel;

	uname(&kernel);
	fprintf(out, "krping: %s\n", KRPING_RELEASE);
	fprintf(out, "kernel: %s %s %s\n", kernel.release, kernel.version, kernel.machine);
	fprintf(out, "kernel taint: %s\n", *taint ? taint : "unknown");
	write_modules(host, drivers, out);
	for (size_t i = 0; i < ports->count; i++) {
		const struct port *port = &ports->all[i];
		__autofree char *firmware = file_line(port->dir, "/../../fw_ver");

		if (opens_device(ports, port))
			fprintf(out, "firmware of %s: %s\n", port->device,
				*firmware ? firmware : "none");
	}
}

/* As "grep ." would. What cannot be read, such as a directory, is left out. */
static void write_files(const char *dir, const char *files, FILE *out)
{
	__autofree char *pattern = text_new("%s/%s", dir, files);
	glob_t found = {};

	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		__autofree char *value = file_line(found.gl_pathv[i], "");

		if (*value && strcmp(value, UNUSED_GID))
			fprintf(out, "%s: %s\n", found.gl_pathv[i], value);
	}
	globfree(&found);
}

static void write_port(const struct host *host, const struct port *port, FILE *out)
{
	size_t i;

	write_files(port->dir, PORT_FILES, out);
	for (i = 0; i < port->interfaces.count; i++) {
		const char *name = port->interfaces.texts[i];
		__autofree char *dir = text_new("%s%s", host->interfaces_dir, name);

		fprintf(out, "netdev of %s: %s\n", port->name, name);
		write_files(dir, INTERFACE_FILES, out);
	}
	for (i = 0; i < port->addresses.count; i++)
		fprintf(out, "address of %s: %s\n", port->name, port->addresses.texts[i]);
}

void host_write_attributes(const struct host *host, const struct ports *ports, FILE *out)
{
	for (size_t i = 0; i < ports->count; i++) {
		const struct port *port = &ports->all[i];
		__autofree char *dir = text_new("%s%s", host->devices_dir, port->device);

		if (opens_device(ports, port))
			write_files(dir, DEVICE_FILES, out);
		write_port(host, port, out);
	}
}
