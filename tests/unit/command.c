// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The command grammar, by example. table.c has what holds for every option. */
#include "parse.h"

struct krping_opts *accepted(const char *line)
{
	struct krping_opts *opts = scratch(sizeof(*opts));
	struct seq_buf *why = new_text(KRPING_LINE_LEN);
	int err;

	context("%s", line);
	err = krping_opts_parse(opts, format("%s", line), why);
	CHECK_STR(why->buffer, "");
	CHECK_INT(err, 0);
	return opts;
}

static void check_equal(struct krping_opts *got, struct krping_opts *want)
{
	got->lenient = want->lenient;
	CHECK_MEM(got, want, sizeof(*got));
}

char *refusal(const char *line)
{
	struct seq_buf *why = new_text(KRPING_LINE_LEN);
	struct krping_opts opts;

	context("%s", line);
	CHECK_INT(krping_opts_parse(&opts, format("%s", line), why), -EINVAL);
	CHECK(why->len && !text_is_full(why));
	return why->buffer;
}

char *formatted(const struct krping_opts *opts, enum krping_opt_group group)
{
	struct seq_buf *out = new_text(SZ_4K);

	krping_opts_format(opts, group, out);
	CHECK(!text_is_full(out));
	return out->buffer;
}

void check_same(const char *line, const char *clean)
{
	struct krping_opts *want = accepted(clean), *got = accepted(line);

	CHECK_STR(formatted(got, KRPING_OPTS_ALL), formatted(want, KRPING_OPTS_ALL));
	check_equal(got, want);
}

/* Each of the items in @list gets a reason that quotes it and holds @allowed. */
static void refused_items(const char *list, const char *allowed)
{
	char *rest = format("%s", list), *item;

	while ((item = strsep(&rest, "|"))) {
		char *why = refusal(format("server,%s,validate", item));

		CHECK_HAS(why, format("\"%s\"", item));
		CHECK_HAS(why, allowed);
		CHECK(!strstr(why, "\"server\""));
	}
}

TEST(command_connection_options)
{
	struct krping_opts *opts;

	opts = accepted("client,addr=192.0.2.1,port=9999,src=192.0.2.2,dev=Rxe-0,tos=96,reads=4");
	CHECK_INT(opts->verb, KRPING_CLIENT);
	CHECK_STR(opts->addr, "192.0.2.1");
	CHECK_STR(opts->src, "192.0.2.2");
	CHECK_STR(opts->dev, "Rxe-0");
	CHECK_INT(opts->port, 9999);
	CHECK_INT(opts->tos, 96);
	CHECK_INT(opts->reads, 4);
	opts = accepted("server,retry=3,rnr_retry=0,ack_timeout=14,wait=5,timeout=250ms");
	CHECK_INT(opts->retry, 3);
	CHECK_INT(opts->rnr_retry, 0);
	CHECK_INT(opts->ack_timeout, 14);
	CHECK_INT(opts->wait, 5000);
	CHECK_INT(opts->timeout, 250);
}

TEST(command_test_options)
{
	struct krping_opts *opts;

	opts = accepted("server,test=ping,count=5000000000,duration=2m,seed=7,txdepth=32");
	CHECK_STR(opts->test, "ping");
	CHECK_INT(opts->count, 5000000000);
	CHECK_INT(opts->duration, 120000);
	CHECK_INT(opts->seed, 7);
	CHECK_INT(opts->txdepth, 32);
	CHECK(accepted("server,validate")->validate);
	CHECK(accepted("server,verbose")->verbose);
	CHECK(accepted("server,server_inv")->server_inv);
	CHECK(accepted("server,read_inv")->read_inv);
	CHECK(accepted("server,local_dma_lkey")->local_dma_lkey);
	CHECK(accepted("server,background")->background);
	CHECK(accepted("server,poll")->poll);
	CHECK_INT(accepted("server,mem_mode=reg")->mem_mode, KRPING_MEM_REG);
	CHECK_INT(accepted("server,mem_mode=mr")->mem_mode, KRPING_MEM_MR);
	CHECK_INT(accepted("server,mem_mode=dma")->mem_mode, KRPING_MEM_DMA);
	CHECK_INT(accepted("server,mem_mode=mw")->mem_mode, KRPING_MEM_MW);
	CHECK_INT(accepted("server,cq=direct")->cq, KRPING_CQ_DIRECT);
	CHECK_INT(accepted("server,cq=softirq")->cq, KRPING_CQ_SOFTIRQ);
	CHECK_INT(accepted("server,cq=workqueue")->cq, KRPING_CQ_WORKQUEUE);
}

TEST(command_zero_is_not_absent)
{
	CHECK(!krping_given(accepted("server")->count));
	CHECK(!krping_given(accepted("server")->tos));
	CHECK(krping_given(accepted("server,count=0")->count));
	CHECK(krping_given(accepted("server,tos=0")->tos));
}

TEST(command_verbs)
{
	CHECK_INT(accepted("server")->verb, KRPING_SERVER);
	CHECK_INT(accepted("loopback,addr=192.0.2.1")->verb, KRPING_LOOPBACK);
	CHECK_INT(accepted("clear")->verb, KRPING_CLEAR);
	CHECK_INT(accepted("help")->verb, KRPING_HELP);
	CHECK_INT(accepted("stop=all")->verb, KRPING_STOP);
	CHECK_INT(accepted("await=a")->verb, KRPING_AWAIT);
	CHECK_STR(accepted("stop=My-Run")->name, "My-Run");
	CHECK_STR(accepted("await=My-Run")->name, "My-Run");
}

TEST(command_needs_exactly_one_role)
{
	CHECK_HAS(refusal("addr=192.0.2.1"), "no role");
	CHECK_HAS(refusal("client,server,addr=192.0.2.1"), "exactly one");
	CHECK_HAS(refusal("stop=a,await=a"), "exactly one");
	CHECK_HAS(refusal("stop=a,name=b"), "no options");
	CHECK_HAS(refusal("client"), "addr=");
	CHECK_HAS(refusal("loopback"), "addr=");
}

TEST(command_blank_lines_and_comments)
{
	static const char * const lines[] = {
		"", " \t", "\r", ",, ,", "# client", "\t#,x", "\xef\xbb\xbf", "\xef\xbb\xbf# x\r",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(lines); i++)
		CHECK_INT(accepted(lines[i])->verb, KRPING_NOTHING);
}

TEST(command_equivalent_spellings)
{
	static const char * const pairs[][2] = {
		{ "server,port=80\r", "server,port=80" },
		{ "\xef\xbb\xbfserver", "server" },
		{ ",server,,port=80,", "server,port=80" },
		{ " server\t, port \t= 80 ", "server,port=80" },
		{ "port=80,server,server", "server,port=80" },
		{ "SERVER,Mem-Mode=DMA", "server,mem_mode=dma" },
		{ "server,tx-depth=8", "server,txdepth=8" },
		{ "server,addr6=2001:db8::1", "server,addr=2001:db8::1" },
		{ "server,mem_mode=fastreg", "server,mem_mode=reg" },
		{ "server,mem_mode=window", "server,mem_mode=mw" },
		{ "server,test=Send-Lat", "server,test=send_lat" },
		{ "server,wlat", "server,test=write_lat" },
		{ "server,rlat", "server,test=read_lat" },
		{ "server,bw", "server,test=write_bw" },
		{ "server,fr", "server,test=fr" },
		{ "server,test=WLAT", "server,test=write_lat" },
		{ "server,wlat,test=Write-Lat", "server,test=write_lat" },
		{ "server,write_bw", "server,test=write_bw" },
		{ "server,iters=10", "server,count=10" },
		{ "server,count=007,size=08", "server,count=7,size=8" },
		{ "server,size=1.5k,duration=0.5", "server,size=1536,duration=500ms" },
		{ "server,size=0.5k..1.0k,duration=1.010", "server,size=512:1k,duration=1010ms" },
		{ "client 192.0.2.1", "client,addr=192.0.2.1" },
		{ "client,2001:db8::1", "client,addr=2001:db8::1" },
		{ "client 192.0.2.1:9 name=a count = 3",
		  "client,addr=192.0.2.1,port=9,name=a,count=3" },
		{ "server,addr=192.0.2.1:9999,port=9999", "server,addr=192.0.2.1,port=9999" },
		{ "server,addr=[2001:db8::1]", "server,addr=2001:db8::1" },
		{ "server,addr=[fe80::1%eth0]:9", "server,addr=fe80::1%eth0,port=9" },
		{ "server,port=80 # a comment, with count=1", "server,port=80" },
		{ "server,port=80,#comment", "server,port=80" },
		{ "await=my run #3 # a comment", "await=my run #3" },
		{ "server,case=verbs.error.full", "server,test=verbs,case=error.full" },
		{ "server,test=mw,case=mw.fastreg", "server,test=mw,case=fastreg" },
		{ "server,case=verbs", "server,test=verbs" },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(pairs); i++)
		check_same(pairs[i][0], pairs[i][1]);
}

TEST(command_sizes)
{
	struct krping_list want = { 3, { 4096, 1, 1073741824 } };

	CHECK_MEM(&accepted("server,size=4k:1:1G")->size, &want, sizeof(want));
	check_same("server,size=64..512", "server,size=64:128:256:512");
	check_same("server,size=3..20", "server,size=3:6:12");
	check_same("server,size=1G..1G", "server,size=1G");
	CHECK_INT(accepted("server,size=1..1G")->size.n, 31);
	CHECK_INT(accepted(format("server,size=1%s", repeat(":1", 63)))->size.n, 64);
	CHECK_HAS(refusal(format("server,size=1%s", repeat(":1", 64))), "up to 64");
	refused_items("size=0|size=1073741825|size=4G|size=0..8|size=8..4|size=1..2G", "1 to 1G");
	refused_items("size=..8|size=8..|size=1..2..4|size=1:|size=1::2|size=1:2..4", "A..B");
}

TEST(command_addresses)
{
	static const char * const good[] = {
		"0.0.0.0", "192.0.2.255", "::", "2001:DB8::1", "2001:db8:0:0:0:0:0:1",
		"::ffff:192.0.2.1", "fe80::1%Eth-0.5", "febf::1%fifteen_letters",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(good); i++)
		CHECK_STR(accepted(format("server,addr=%s", good[i]))->addr, good[i]);
	refused_items("addr=host|addr=192.0.2|addr=192.0.2.256|addr=192.0.2.1.1", "IPv4");
	refused_items("addr=192.0.2.1x|addr=192.0.2.1/24", "IPv4");
	refused_items("addr=2001:db8|addr=2001::db8::1|addr=[::1|addr=[::1]x", "IPv6");
	refused_items("addr=fe80::1|addr=fe80::1%|addr=fe80::1%sixteen_letters_", "%ifname");
	refused_items("addr=192.0.2.1%eth0|addr=2001:db8::1%eth0", "%ifname");
	CHECK_HAS(refusal("client,addr=192.0.2.1,src=2001:db8::1"), "both IPv4 or both IPv6");
}

TEST(command_says_what_to_type)
{
	refused_items("count=010|size=1:010|size=1..010|cpu=1-010|ops=send/010|addr=192.0.2.010",
		      "010 is 10 in decimal and 8 in octal");
	refused_items("addr=localhost|localhost", "loopback,dev=");
	refused_items("-d rxe0|-drxe0", "write dev=rxe0");
	refused_items("--verbose|-x 3", "no dashes");
	refused_items("ib_write_bw|write_bandw", "did you mean \"write_bw\"");
	refused_items("addr=192.0.2.1:0|addr=[::1]:http", "port takes");
	refused_items("src=192.0.2.1:9", "src takes no port");
	refused_items("name=x count=10|name=a b Iters=1", "put a comma between the label and");
	refused_items("128|4k", "size=64:4k");
	CHECK_HAS(refusal("server,addr=192.0.2.1:9,port=10"), "port 9 and port= names 10");
	CHECK_HAS(refusal("client 192.0.2.1 192.0.2.2"), "already has addr=192.0.2.1");
}

TEST(command_takes_one_test_and_one_case)
{
	CHECK_HAS(refusal("server,test=write_bw,size=1,test=read_bw"), "already has test=write_bw");
	CHECK_HAS(refusal("server,bw,rlat"), "already has test=write_bw");
	CHECK_HAS(refusal("server,case=data,case=life"), "already has case=data");
	CHECK_HAS(refusal("server,dev=rxe0,dev=rxe1"), "already has dev=rxe0");
	CHECK_HAS(refusal("server,test=mw,case=verbs.data"), "belongs to test=verbs");
	CHECK_HAS(refusal("server,allow=10.0.0.0/8,allow=::1"), "join them with +");
}

TEST(command_networks)
{
	CHECK_STR(accepted("server,allow=10.0.0.0/8+2001:db8::/32+192.0.2.7")->allow,
		  "10.0.0.0/8+2001:db8::/32+192.0.2.7");
	refused_items("allow=|allow=any|allow=10.0.0.0/33|allow=::/129|allow=10/8|allow=::1+",
		      "10.0.0.0/8+2001:db8::/32");
	refused_items("allow=all+::1|allow=10.0.0.0/|allow=10.0.0.0/8x|allow=+::1", "networks");
}

TEST(command_names)
{
	char *widest = repeat("\U0001f600", 64);

	CHECK_STR(accepted("server,name= A \"b\"=#c-d ")->name, "A \"b\"=#c-d");
	CHECK_STR(accepted("server,name=voil\u00e0")->name, "voil\u00e0");
	CHECK_STR(accepted(format("server,name=%s", widest))->name, widest);
	CHECK_HAS(refusal(format("server,name=%s", repeat("x", 65))), "64 printable");
	CHECK_HAS(refusal("server,name=a\x1b[2J"), "\"name=a\\x1b[2J\"");
	CHECK_HAS(refusal("server,name=a\xff"), "printable");
}

TEST(command_refusal_says_what_is_allowed)
{
	refused_items("port=0|port=65536|port=4294967297|port=-1|port=80x|port=|port", "65535");
	refused_items("retry=8|rnr_retry=8", "0 to 7");
	refused_items("mem_mode=x|mem_mode=re|mem_mode", "reg fastreg mr dma mw window");
	refused_items("timeout=0|timeout=1d", "ms, s, m, h");
	refused_items("verbose=0|verbose=|wlat=1", "no value");
}

TEST(command_offers_nearest_name)
{
	refused_items("valdiate|validat|VALIDATED", "did you mean \"validate\"");
	refused_items("cuont=1|counts=1", "did you mean \"count\"");
	refused_items("memmode=dma", "did you mean \"mem_mode\"");
	refused_items("prot=1", "did you mean \"port\"");
	CHECK_HAS(refusal(repeat("\x01", KRPING_MAX_WRITE)), "did you mean");
}

TEST(command_formats_as_typed)
{
	const char *line = "client,addr=192.0.2.1,port=7174,test=send_lat,size=64,count=1000";

	CHECK_STR(formatted(accepted(line), KRPING_OPTS_ALL), line);
}

static int from_peer(struct krping_opts *opts, enum krping_opt_group group, const char *line)
{
	context("%s", line);
	return krping_opts_parse_peer(opts, group, format("%s", line), new_text(KRPING_LINE_LEN));
}

TEST(command_client_decides_the_settings)
{
	struct krping_opts *opts = accepted("server,size=1M,count=5,validate,timeout=3,name=s");

	CHECK_INT(from_peer(opts, KRPING_OPTS_SETTINGS, "size=128,read_inv"), 0);
	check_equal(opts, accepted("server,size=128,validate,read_inv,timeout=3,name=s"));
	CHECK_INT(from_peer(opts, KRPING_OPTS_SETTINGS, "size=2G"), -EINVAL);
	CHECK_INT(from_peer(opts, KRPING_OPTS_SETTINGS, "from_a_later_release"), -ENOENT);
}

TEST(command_either_end_may_ask)
{
	const char *four = "validate,server_inv,read_inv,local_dma_lkey";
	struct krping_opts *opts = accepted("client,addr=::1,size=8");

	CHECK_STR(formatted(accepted(format("server,size=9,poll,%s", four)), KRPING_OPTS_EITHER),
		  four);
	CHECK_INT(from_peer(opts, KRPING_OPTS_EITHER, four), 0);
	check_equal(opts, accepted(format("client,addr=::1,size=8,%s", four)));
	CHECK_INT(from_peer(opts, KRPING_OPTS_EITHER, "size=1G"), -EINVAL);
}

TEST(command_peer_cannot_set_our_own)
{
	static const char * const own[] = {
		"verbose", "timeout=1", "wait=1", "poll", "cq=direct", "dev=x", "name=x",
		"addr=::1", "addr6=::1", "src=::1", "port=1", "background", "server", "stop=all",
		"allow=all", "max_loss=100", "192.0.2.1", "[::1]:9",
	};
	struct krping_opts *opts = accepted("server");
	size_t i;

	for (i = 0; i < ARRAY_SIZE(own); i++) {
		CHECK_INT(from_peer(opts, KRPING_OPTS_SETTINGS, own[i]), -EINVAL);
		CHECK_STR(formatted(opts, KRPING_OPTS_ALL), "server");
	}
}

TEST(command_of_the_old_krping_drops_what_its_test_ignores)
{
	struct krping_opts *opts = accepted("server,port=1,fr,count=2,read_inv,duplex,verbose");

	CHECK_INT(krping_opts_restrict(opts, "duplexes account verbose count", new_text(99)), 0);
	CHECK_STR(formatted(opts, KRPING_OPTS_ALL), "server,port=1,test=fr,count=2,verbose");
	CHECK_INT(krping_opts_restrict(accepted("server,fr,imm"), "count", new_text(99)), -EINVAL);
}

TEST(command_lists_of_cpus_and_steps)
{
	CHECK_STR(formatted(accepted("server,cpu=0-3:8:0x10-16"), KRPING_OPTS_ALL),
		  "server,cpu=0-3:8:16");
	CHECK_STR(formatted(accepted("server,ops=SEND/64:read/4k:reply/1"), KRPING_OPTS_ALL),
		  "server,ops=send/64:read/4096:reply/1");
	CHECK_HAS(refusal("server,cpu=3-1"), "\"cpu=3-1\"");
	CHECK_HAS(refusal("server,cpu=1:"), "\"cpu=1:\"");
	CHECK_HAS(refusal("server,ops=send"), "\"ops=send\"");
	CHECK_HAS(refusal("server,ops=recv/1"), "\"ops=recv/1\"");
	CHECK_HAS(refusal(format("server,ops=%ssend/1", repeat("send/1:", 16))), "up to 16 steps");
}

TEST(command_refuses_what_its_test_cannot_honour)
{
	struct seq_buf *why = new_text(KRPING_LINE_LEN);
	struct krping_opts *opts = accepted("server,test=ping,qps=1,warmup=0,count=2");
	char *rest = format("size=8 txdepth=8 batch=4 duration=1 warmup=1 duplex read_inv"), *item;

	while ((item = strsep(&rest, " ")))
		CHECK_INT(krping_opts_restrict(accepted(format("server,%s", item)), "count",
					       new_text(99)), -EINVAL);
	CHECK_INT(krping_opts_restrict(opts, "count", why), 0);
	CHECK_STR(formatted(opts, KRPING_OPTS_ALL), "server,test=ping,count=2");
	CHECK_INT(krping_opts_restrict(accepted("server,test=ping,qps=2"), "count", why), -EINVAL);
	CHECK_HAS(why->buffer, "\"qps\" does not apply to test=ping");
}
