// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What holds for every option. Commands are made from the text of "help", so a
 * new option is covered as it is. A new kind of value needs a branch in
 * random_value(), or help that ends in "such as EXAMPLE".
 */
#include <linux/ctype.h>

#include "parse.h"
#include "lib/number.h"
#include "lib/wire.h"

#define MAX_OPTIONS	128

struct option_help {
	char name[KRPING_WORD_LEN];
	char text[KRPING_LINE_LEN];
	bool has_value;
	bool is_number;
	enum krping_unit unit;
	u64 min, max;
};

/* Two spellings of one thing. */
struct spelling {
	char *clean, *odd;
};

static struct option_help table[MAX_OPTIONS];
static size_t nr_options;

static const char *after(const char *text, const char *mark)
{
	const char *at = strstr(text, mark);

	return at ? at + strlen(mark) : NULL;
}

static char *first_word(const char *s)
{
	return format("%.*s", (int)strcspn(s, " ,;"), s);
}

static void read_range(struct option_help *opt)
{
	static const char * const marks[] = {
		[KRPING_PLAIN] = ": a number from ",
		[KRPING_BYTES] = ": a size (k, M, G) of whole bytes from ",
		[KRPING_MSECS] = ": a time (ms, s, m, h) of whole milliseconds from ",
		[KRPING_PERCENT] = ": a percentage from ",
	};
	size_t unit;

	for (unit = 0; unit < ARRAY_SIZE(marks); unit++) {
		const char *range = after(opt->text, marks[unit]);

		if (!range)
			continue;
		opt->is_number = true;
		opt->unit = unit;
		CHECK(krping_number_parse(first_word(range), unit, &opt->min));
		CHECK(krping_number_parse(first_word(after(range, " to ")), unit, &opt->max));
	}
}

static bool is_verb(const struct option_help *opt)
{
	char *item = format("%s%s", opt->name, opt->has_value ? "=x" : "");
	struct krping_opts opts;

	krping_opts_parse(&opts, item, new_text(KRPING_LINE_LEN));
	return opts.verb;
}

static void read_help(void)
{
	unsigned int index;

	if (nr_options)
		return;
	for (index = 0; index < MAX_OPTIONS; index++) {
		struct option_help *opt = memset(&table[nr_options], 0, sizeof(*opt));
		struct seq_buf text = krping_text(opt->text, sizeof(opt->text));
		size_t len;

		if (!krping_opts_help(index, &text))
			break;
		context("%s", opt->text);
		CHECK(!text_is_full(&text));
		len = strcspn(opt->text, "= ");
		memcpy(opt->name, opt->text, len);
		opt->has_value = opt->text[len] == '=';
		read_range(opt);
		nr_options += !is_verb(opt);
	}
	CHECK(nr_options >= 27 && index < MAX_OPTIONS);
}

static const char *blanks(void)
{
	static const char * const kinds[] = { "", "", " ", "\t", " \t " };

	return kinds[random_in(0, ARRAY_SIZE(kinds) - 1)];
}

static char *odd_word(const char *word)
{
	char *odd = format("%s", word), *c;

	for (c = odd; *c; c++)
		if (one_in(2))
			*c = *c == '_' ? '-' : toupper(*c);
	return odd;
}

static char *clean_number(const struct option_help *opt, u64 n)
{
	if (opt->unit == KRPING_PERCENT)
		return format("%llu.%04llu", n / KRPING_ONE_PERCENT, n % KRPING_ONE_PERCENT);
	return format("%llu%s", n, opt->unit == KRPING_MSECS ? "ms" : "");
}

static struct spelling random_number(const struct option_help *opt)
{
	static const struct {
		enum krping_unit unit;
		const char *suffix;
		u64 factor;
	} units[] = {
		{ KRPING_BYTES, "k", 1024 }, { KRPING_BYTES, "kB", 1024 },
		{ KRPING_BYTES, "MiB", 1048576 }, { KRPING_BYTES, "G", 1073741824 },
		{ KRPING_MSECS, "", 1000 }, { KRPING_MSECS, "s", 1000 },
		{ KRPING_MSECS, "m", 60000 }, { KRPING_MSECS, "h", 3600000 },
	};
	u64 n = one_in(4) ? opt->max : opt->min + random_magnitude() % (opt->max - opt->min + 1);
	const char *suffix = opt->unit == KRPING_MSECS ? "ms" : "";
	size_t i = random_in(0, ARRAY_SIZE(units) - 1);
	u64 factor = 1;

	if (opt->unit == KRPING_PERCENT)
		return (struct spelling){ clean_number(opt, n),
					  format("%s%%", clean_number(opt, n)) };
	if (units[i].unit == opt->unit && n - n % units[i].factor >= opt->min) {
		factor = units[i].factor;
		suffix = units[i].suffix;
		n -= n % factor;
	}
	return (struct spelling) {
		clean_number(opt, n),
		format(one_in(2) ? "%llu%s" : "%#llx%s", n / factor, suffix)
	};
}

static struct spelling random_numbers(const struct option_help *opt)
{
	const char *most = after(opt->text, "A:B:C of up to ");
	u64 more = most && one_in(2) ? random_in(0, atoi(most) - 1) : 0;
	struct spelling all = random_number(opt);

	while (more--) {
		struct spelling next = random_number(opt);

		all.clean = format("%s:%s", all.clean, next.clean);
		all.odd = format("%s:%s", all.odd, next.odd);
	}
	return all;
}

static char *random_keyword(const char *list)
{
	char *rest = format("%.*s", (int)strcspn(list, ";"), list), *word, *choice = NULL;
	unsigned int n = 0;

	while ((word = strsep(&rest, " ")))
		if (one_in(++n))
			choice = word;
	return choice;
}

static char *random_word(size_t most)
{
	char *word = repeat("x", one_in(4) ? most : random_in(1, most)), *c;

	for (c = word; *c; c++)
		*c = random_in('a', 'z');
	return word;
}

static char *random_address(bool v6)
{
	if (!v6)
		return format("192.0.2.%llu", random_in(0, 255));
	if (one_in(2))
		return format("2001:db8::%llx", random_in(0, 0xffff));
	return format("fe80::1%%%s", random_word(15));
}

static struct spelling random_value(const struct option_help *opt, bool v6)
{
	const char *text = opt->text;
	char *value = NULL;

	if (opt->is_number)
		return random_numbers(opt);
	if (after(text, ": one of ")) {
		value = random_keyword(after(text, ": one of "));
		return (struct spelling){ value, odd_word(value) };
	}
	if (after(text, "printable characters"))
		value = random_label(atoi(after(text, ": 1 to ")));
	else if (after(text, ": a name of 1 to "))
		value = random_word(atoi(after(text, ": a name of 1 to ")));
	else if (after(text, "IPv4 or IPv6 address"))
		value = random_address(v6);
	else if (after(text, "such as "))
		value = first_word(after(text, "such as "));
	context("help that gives no way to make a value: %s", text);
	CHECK(value);
	return (struct spelling){ value, value };
}

static struct spelling random_item(const struct option_help *opt, bool v6)
{
	struct spelling value;

	if (!opt->has_value)
		return (struct spelling){ format("%s", opt->name), odd_word(opt->name) };
	value = random_value(opt, v6);
	return (struct spelling) {
		format("%s=%s", opt->name, value.clean),
		format("%s%s=%s%s", odd_word(opt->name), blanks(), blanks(), value.odd)
	};
}

static bool may_repeat(const struct option_help *opt)
{
	return !strstr(" test case dev mcast allow ", format(" %s ", opt->name));
}

/* The odd spelling is in another order, and has repeats that must lose. */
static struct spelling any_command(void)
{
	static const char * const roles[] = { "client", "server", "loopback" };
	const char *role = roles[random_in(0, 2)], *losers = "";
	struct spelling line = { format("%s", role), odd_word(role) };
	unsigned int sparse = random_in(1, 5);
	bool v6 = one_in(2);
	size_t i;

	read_help();
	for (i = 0; i < nr_options; i++) {
		struct spelling item;
		char *odd;

		if (!one_in(sparse) && strcmp(table[i].name, "addr"))
			continue;
		if (one_in(4) && may_repeat(&table[i]))
			losers = format("%s%s,", losers, random_item(&table[i], v6).odd);
		item = random_item(&table[i], v6);
		odd = format("%s%s%s%s", blanks(), item.odd, blanks(), one_in(8) ? "," : "");
		line.clean = format("%s,%s", line.clean, item.clean);
		if (one_in(2))
			line.odd = format("%s,%s", line.odd, odd);
		else
			line.odd = format("%s,%s", odd, line.odd);
	}
	line.odd = format("%s%s%s%s", one_in(4) ? "\xef\xbb\xbf" : "", losers, line.odd,
			  one_in(4) ? "\r" : "");
	return line;
}

/* Help does not tell which options exclude each other, so try until none do. */
static struct spelling random_command(void)
{
	int tries;

	for (tries = 0;; tries++) {
		struct seq_buf *why = new_text(KRPING_LINE_LEN);
		struct spelling line = any_command();
		struct krping_opts opts;

		if (!krping_opts_parse(&opts, format("%s", line.clean), why))
			return line;
		context("%s, refused with: %s", line.clean, why->buffer);
		/* A reason that starts by quoting an item is about that item alone. */
		CHECK(why->buffer[0] != '"' && tries < 50);
	}
}

PROPERTY(table_each_option_sets_itself_alone, 50)
{
	size_t i;

	read_help();
	for (i = 0; i < nr_options; i++) {
		char *line = format("server,%s", random_item(&table[i], one_in(2)).clean);
		char *back = formatted(accepted(line), KRPING_OPTS_ALL);

		check_same(back, line);
		/* A program also chooses the test that runs it. */
		if (!strcmp(table[i].name, "program")) {
			CHECK_HAS(back, "server,test=explore,program=");
			back = format("server,%s", after(back, "test=explore,"));
		}
		CHECK(!strchr(back + strlen("server,"), ','));
		CHECK_STR(strsep(&back, "="), format("server,%s", table[i].name));
	}
}

static void check_limit(const struct option_help *opt, u64 inside, u64 outside)
{
	char *line = format("server,%s=%s", opt->name, clean_number(opt, inside));
	const char *kept = after(formatted(accepted(line), KRPING_OPTS_ALL), "=");
	u64 n;

	CHECK(kept && krping_number_parse(kept, opt->unit, &n));
	CHECK_INT(n, inside);
	CHECK_HAS(refusal(format("server,%s=%s", opt->name, clean_number(opt, outside))), " from ");
}

TEST(table_ranges_are_as_help_says)
{
	size_t i, numbers = 0;

	read_help();
	for (i = 0; i < nr_options; i++) {
		if (!table[i].is_number)
			continue;
		check_limit(&table[i], table[i].min, table[i].min - 1);
		check_limit(&table[i], table[i].max, table[i].max + 1);
		numbers++;
	}
	CHECK(numbers >= 13);
}

TEST(table_help_does_not_look_like_a_failure)
{
	size_t i;

	read_help();
	for (i = 0; i < nr_options; i++) {
		context("%s", table[i].text);
		CHECK(!strcasestr(table[i].text, " error"));
		CHECK(!strcasestr(table[i].text, " failed"));
	}
}

PROPERTY(table_options_parse_back, 1000)
{
	char *line = random_command().clean;

	check_same(formatted(accepted(line), KRPING_OPTS_ALL), line);
}

PROPERTY(table_spelling_does_not_matter, 1000)
{
	struct spelling line = random_command();

	check_same(line.odd, line.clean);
}

PROPERTY(table_settings_reach_the_server, 1000)
{
	struct krping_opts *client = accepted(random_command().clean), *server = accepted("server");
	struct krping_msg msg;
	char *sent;

	/* The settings of a round hold one size and one depth. */
	client->size.n = !!client->size.n;
	client->iodepth.n = !!client->iodepth.n;
	sent = formatted(client, KRPING_OPTS_SETTINGS);
	context("%s", sent);
	krping_msg_put_text(&msg, KRPING_MSG_SETTINGS, sent);
	CHECK_INT(krping_opts_parse_peer(server, KRPING_OPTS_SETTINGS, krping_msg_get_text(&msg),
					 new_text(KRPING_LINE_LEN)), 0);
	CHECK_STR(formatted(server, KRPING_OPTS_SETTINGS), sent);
}

PROPERTY(table_damaged_command_is_refused_or_sound, 2000)
{
	struct seq_buf *why = new_text(KRPING_LINE_LEN);
	char *line = any_command().odd;
	size_t len = strlen(line), i;
	struct krping_opts opts;
	int err;

	for (i = random_in(1, 3); i; i--)
		line[random_in(0, len - 1)] = random_in(0, 255);
	context("%s", line);
	err = krping_opts_parse(&opts, format("%s", line), why);
	if (!err) {
		check_same(formatted(&opts, KRPING_OPTS_ALL), line);
		return;
	}
	CHECK_INT(err, -EINVAL);
	CHECK(why->len && !text_is_full(why));
	for (i = 0; i < why->len; i++)
		CHECK(why->buffer[i] >= ' ' && why->buffer[i] <= '~');
}
