// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A .tar.gz that appears whole or not at all. Its files gather in a directory beside it, where
 * tar(1) packs them. There is one at a time, since exit() must find it to clear it away.
 */
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/krping/util/archive.h"
#include "tools/krping/util/child.h"
#include "tools/krping/util/text.h"

#define PACKED		"packed"
#define LOST_WRITE	"a write has failed; is the disk full?"

static struct {
	const char *path;	/* as it was given */
	char *target;		/* past any symbolic link */
	char *stage, *folder;	/* the directory, and the one in it that is packed */
	char *trouble;		/* the first thing that went wrong */
	pid_t owner;
} archive;

static void note(const char *trouble)
{
	if (!archive.trouble)
		archive.trouble = must(strdup(trouble));
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *where)
{
	remove(path);
	return 0;
}

static void clear_away(void)
{
	if (archive.owner != getpid())
		return;
	nftw(archive.stage, remove_one, 4, FTW_DEPTH | FTW_PHYS);
	archive.owner = 0;
}

/* tar's own words for a failure go to standard error. */
static void run_tar(int out)
{
	const char * const argv[] = {
		"tar", "-C", archive.stage, "-czf", "-", archive.folder, NULL
	};
	int status = child_wait(child_start(argv, -1, out, -1));

	if (status)
		note(status == CHILD_NOT_FOUND ? "tar is not installed" : "tar or gzip has failed");
}

static void pack(const char *packed)
{
	int fd = open(packed, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	struct stat old;

	if (fd < 0)
		return note(strerror(errno));
	run_tar(fd);
	/* A file that was private stays so. */
	if (!stat(archive.target, &old))
		fchmod(fd, old.st_mode & ACCESSPERMS);
	if (fsync(fd))
		note(strerror(errno));
	close(fd);
}

static void refuse(const char *why)
{
	errx(EXIT_USAGE, "cannot write %s: %s", archive.path, why);
}

/* rename() would replace a link, a device or a read-only file without a word. */
static char *target_of(const char *path)
{
	struct stat status;

	if (lstat(path, &status) && errno == ENOENT)
		return must(strdup(path));
	if (stat(path, &status))
		refuse(strerror(errno));
	if (!S_ISREG(status.st_mode))
		refuse("it is not a regular file");
	if (eaccess(path, W_OK))
		refuse(strerror(errno));
	return must(realpath(path, NULL));
}

static char *make_stage(const char *target)
{
	__autofree char *copy = must(strdup(target));
	char *stage = text_new("%s/krping-partial.XXXXXX", dirname(copy));

	if (!mkdtemp(stage))
		refuse(strerror(errno));
	return stage;
}

/* The files will be in @folder. Ends the program unless an empty archive can be made now. */
void archive_begin(const char *path, const char *folder)
{
	__autofree char *inner = NULL, *packed = NULL;

	archive.path = path;
	archive.target = target_of(path);
	archive.folder = must(strdup(folder));
	archive.stage = make_stage(archive.target);
	archive.owner = getpid();
	atexit(clear_away);
	/* A limit on the size of files is then an error like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	inner = text_new("%s/%s", archive.stage, folder);
	packed = text_new("%s/" PACKED, archive.stage);
	if (mkdir(inner, 0777))
		refuse(strerror(errno));
	pack(packed);
	if (archive.trouble)
		refuse(archive.trouble);
}

static char *path_of(const char *name)
{
	return text_new("%s/%s/%s", archive.stage, archive.folder, name);
}

/* Always gives a stream: a failure is for archive_end() to report. */
FILE *archive_open(const char *name)
{
	__autofree char *path = path_of(name);
	FILE *file = fopen(path, "we");

	if (file)
		return file;
	note(strerror(errno));
	return must(fopen("/dev/null", "we"));
}

void archive_close(FILE *file)
{
	if (fflush(file))
		note(strerror(errno));
	if (ferror(file))
		note(LOST_WRITE);
	if (fclose(file))
		note(strerror(errno));
}

/* Adds a file with what @print writes to standard output. A child runs it, and so keeps ours. */
void archive_print(const char *name, void (*print)(const void *context), const void *context)
{
	__autofree char *path = path_of(name);
	pid_t pid;

	fflush(stdout);
	pid = child_fork();
	if (!pid) {
		if (!freopen(path, "w", stdout))
			_exit(EXIT_USAGE);
		print(context);
		_exit(fflush(stdout) || ferror(stdout));
	}
	if (child_wait(pid))
		note(LOST_WRITE);
}

/* Returns false, having said why, if the archive is not in its place. */
bool archive_end(void)
{
	__autofree char *packed = text_new("%s/" PACKED, archive.stage);

	if (!archive.trouble)
		pack(packed);
	if (!archive.trouble && rename(packed, archive.target))
		note(strerror(errno));
	if (archive.trouble)
		warnx("cannot write %s: %s", archive.path, archive.trouble);
	clear_away();
	return !archive.trouble;
}
