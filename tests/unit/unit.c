// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The runner: KTAP, checks, and memory that cases need not free. */
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"

#define CASE_SECONDS	60

static struct unit_case *cases, **last_case = &cases;
static char current[4096];
static void **blocks;
static size_t nr_blocks;
static u64 seed = 1;

void unit_register(struct unit_case *test)
{
	*last_case = test;
	last_case = &test->next;
}

void context(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(current, sizeof(current), fmt, args);
	va_end(args);
}

static __printf(3, 4) void fail(const char *file, int line, const char *fmt, ...)
{
	va_list args;

	fprintf(stderr, "%s:%d: ", basename(file), line);
	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	fprintf(stderr, *current ? "\ninput: %s\n" : "\n", current);
	_exit(1);
}

void unit_check(const char *file, int line, const char *what, bool ok)
{
	if (!ok)
		fail(file, line, "not true: %s", what);
}

void unit_int(const char *file, int line, const char *what, u64 got, u64 want)
{
	if (got != want)
		fail(file, line, "%s is %lld, not %lld", what, got, want);
}

void unit_str(const char *file, int line, const char *got, const char *want, bool part)
{
	if (!got || (part ? !strstr(got, want) : strcmp(got, want)))
		fail(file, line, "\n  got:  %s\n  %s: %s", got ?: "NULL", part ? "lacks" : "want",
		     want);
}

void unit_mem(const char *file, int line, const void *got, const void *want, size_t len)
{
	const u8 *a = got, *b = want;
	size_t i;

	for (i = 0; i < len; i++)
		if (a[i] != b[i])
			fail(file, line, "byte %zu is 0x%02x, not 0x%02x", i, a[i], b[i]);
}

static void *keep(void *block)
{
	static size_t room;

	if (nr_blocks == room) {
		room = 2 * room + 64;
		blocks = reallocarray(blocks, room, sizeof(*blocks));
	}
	CHECK(block && blocks);
	blocks[nr_blocks++] = block;
	return block;
}

void *scratch(size_t len)
{
	/* ASan lets the first byte of an empty block be read. */
	return len ? memset(keep(malloc(len)), 0xa5, len) : (u8 *)keep(malloc(8)) + 8;
}

void *copy(const void *buf, size_t len)
{
	return memcpy(scratch(len), buf, len);
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *s;

	va_start(args, fmt);
	CHECK(vasprintf(&s, fmt, args) >= 0);
	va_end(args);
	return keep(s);
}

struct seq_buf *new_text(size_t size)
{
	struct seq_buf text = krping_text(scratch(size), size);

	return copy(&text, sizeof(text));
}

char *repeat(const char *s, size_t times)
{
	size_t len = strlen(s), i;
	char *all = scratch(len * times + 1);

	for (i = 0; i < times; i++)
		memcpy(all + i * len, s, len);
	all[len * times] = '\0';
	return all;
}

static void run_rounds(const struct unit_case *test)
{
	unsigned int round;

	alarm(CASE_SECONDS);
	srandom(seed);
	for (round = 0; round < test->rounds; round++) {
		*current = '\0';
		test->run();
		while (nr_blocks)
			free(blocks[--nr_blocks]);
	}
}

/* Whatever a case or a sanitizer prints becomes a comment, so it cannot pass for a result. */
static void relay(int fd)
{
	FILE *from = fdopen(fd, "r");
	bool fresh = true;
	int c;

	CHECK(from);
	while ((c = getc(from)) != EOF) {
		if (fresh)
			fputs("# ", stdout);
		fresh = c == '\n';
		printf(fresh || (c >= ' ' && c <= '~') ? "%c" : "\\x%02x", c);
	}
	if (!fresh)
		putchar('\n');
	fclose(from);
}

static bool run_case(const struct unit_case *test)
{
	int ends[2], status;
	pid_t pid;

	fflush(stdout);
	CHECK(!pipe(ends));
	pid = fork();
	CHECK(pid >= 0);
	if (!pid) {
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		run_rounds(test);
		fflush(stdout);
		_exit(0);
	}
	close(ends[1]);
	relay(ends[0]);
	CHECK(waitpid(pid, &status, 0) == pid);
	if (WIFSIGNALED(status))
		printf("# ended by a signal: %s\n", strsignal(WTERMSIG(status)));
	if (status)
		printf("# to repeat: make -C tests/unit run SEED=%llu CASE=%s\n", seed, test->name);
	return !status;
}

static bool chosen(const struct unit_case *test, const char *prefix)
{
	return !strncmp(test->name, prefix, strlen(prefix));
}

int main(int argc, char **argv)
{
	unsigned int planned = 0, n = 0, failed = 0;
	const struct unit_case *test;
	const char *prefix;

	if (argc > 2 && !strcmp(argv[1], "-s")) {
		seed = strtoull(argv[2], NULL, 0);
		argv += 2;
	}
	prefix = argv[1] ?: "";
	for (test = cases; test; test = test->next)
		planned += chosen(test, prefix);
	if (!planned) {
		fprintf(stderr, "no case starts with \"%s\"; usage: unit [-s SEED] [PREFIX]\n",
			prefix);
		return 2;
	}
	printf("KTAP version 1\n1..%u\n# seed %llu\n", planned, seed);
	for (test = cases; test; test = test->next) {
		bool ok;

		if (!chosen(test, prefix))
			continue;
		ok = run_case(test);
		failed += !ok;
		printf("%s %u %s\n", ok ? "ok" : "not ok", ++n, test->name);
	}
	fflush(stdout);
	/* No leak check: the code under test allocates nothing, and the check needs ptrace. */
	_exit(!!failed);
}
