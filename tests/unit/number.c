// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/number.h"
#include "unit.h"

static u64 number(const char *s, enum krping_unit unit)
{
	u64 n;

	context("%s", s);
	CHECK(krping_number_parse(format("%s", s), unit, &n));
	return n;
}

static void refused(enum krping_unit unit, const char *list)
{
	char *rest = format("%s", list), *s;
	u64 n;

	while ((s = strsep(&rest, "|"))) {
		context("%s", s);
		CHECK(!krping_number_parse(format("%s", s), unit, &n));
	}
}

static char *written(enum krping_unit unit, u64 n)
{
	struct seq_buf *out = new_text(32);

	krping_number_format(out, unit, n);
	return out->buffer;
}

TEST(number_bases)
{
	CHECK_INT(number("0", KRPING_PLAIN), 0);
	CHECK_INT(number("7174", KRPING_PLAIN), 7174);
	CHECK_INT(number("0x1f", KRPING_PLAIN), 31);
	CHECK_INT(number("0X1F", KRPING_PLAIN), 31);
	CHECK_INT(number("08", KRPING_PLAIN), 8);
	CHECK_INT(number("18446744073709551615", KRPING_PLAIN), U64_MAX);
}

TEST(number_sizes_are_binary)
{
	static const char * const tails[] = { "", "B", "iB", "b", "IB" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(tails); i++) {
		CHECK_INT(number(format("4k%s", tails[i]), KRPING_BYTES), 4096);
		CHECK_INT(number(format("4K%s", tails[i]), KRPING_BYTES), 4096);
		CHECK_INT(number(format("8M%s", tails[i]), KRPING_BYTES), 8388608);
		CHECK_INT(number(format("5G%s", tails[i]), KRPING_BYTES), 5368709120);
	}
	CHECK_INT(number("65", KRPING_BYTES), 65);
	CHECK_INT(number("0x10k", KRPING_BYTES), 16384);
	CHECK_INT(number("0x1B", KRPING_BYTES), 27);
}

TEST(number_times)
{
	CHECK_INT(number("250ms", KRPING_MSECS), 250);
	CHECK_INT(number("2", KRPING_MSECS), 2000);
	CHECK_INT(number("2s", KRPING_MSECS), 2000);
	CHECK_INT(number("2m", KRPING_MSECS), 120000);
	CHECK_INT(number("2h", KRPING_MSECS), 7200000);
}

TEST(number_fractions)
{
	CHECK_INT(number("1.5k", KRPING_BYTES), 1536);
	CHECK_INT(number(".25G", KRPING_BYTES), 268435456);
	CHECK_INT(number("0.5", KRPING_MSECS), 500);
	CHECK_INT(number("1.005s", KRPING_MSECS), 1005);
	CHECK_INT(number("1.5h", KRPING_MSECS), 5400000);
	CHECK_INT(number("0.01%", KRPING_PERCENT), 100);
	CHECK_STR(written(KRPING_PERCENT, 100), "0.01");
	CHECK_STR(written(KRPING_PERCENT, 20000), "2");
	refused(KRPING_BYTES, "17179869184.5G");
}

TEST(number_refuses_malformed)
{
	refused(KRPING_PLAIN, "|-1|+1|0x|0xg|0x1.8|1a|1e3|1.5|1.000|1 2|1k|1s|x|\xb2");
	refused(KRPING_BYTES, "|k|1T|1kk|1ki|1iB|1.3k|1.5|1.000|1.k|.k|1.5.5k|1s");
	refused(KRPING_MSECS, "|s|1d|1us|1k|1.5ms|0.0001|1m30s");
}

TEST(number_never_wraps)
{
	refused(KRPING_PLAIN, "18446744073709551616|18446744073709551620|0x10000000000000000");
	refused(KRPING_BYTES, "17179869184G|18014398509481985k");
	refused(KRPING_MSECS, "18446744073709552|5124095576031h");
}

TEST(number_written_in_largest_unit)
{
	CHECK_STR(written(KRPING_PLAIN, 1024), "1024");
	CHECK_STR(written(KRPING_BYTES, 1025), "1025");
	CHECK_STR(written(KRPING_BYTES, 65536), "64k");
	CHECK_STR(written(KRPING_BYTES, 1073741824), "1G");
	CHECK_STR(written(KRPING_MSECS, 0), "0");
	CHECK_STR(written(KRPING_MSECS, 1500), "1500ms");
	CHECK_STR(written(KRPING_MSECS, 90000), "90s");
	CHECK_STR(written(KRPING_MSECS, 3600000), "1h");
}

PROPERTY(number_round_trip, 5000)
{
	static const u32 factors[] = { 1, 1000, 1024, 60000, 1048576, 3600000, 1073741824 };
	enum krping_unit unit = random_in(KRPING_PLAIN, KRPING_MSECS);
	u64 n = random_magnitude();

	n -= n % factors[random_in(0, ARRAY_SIZE(factors) - 1)];
	CHECK_INT(number(written(unit, n), unit), n);
	CHECK_INT(number(format("%#llx", n), KRPING_PLAIN), n);
}
