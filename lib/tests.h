/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The list of tests, for the module and for the command: TEST(name, what it does).
 * Each is a struct krping_mode called krping_name. The first is the default.
 */
#ifndef KRPING_LIB_TESTS_H
#define KRPING_LIB_TESTS_H

#define KRPING_TESTS(TEST)								\
	TEST(ping, "the server READs a buffer and WRITEs it back, as with rping")	\
	TEST(send_lat, "latency of a SEND")						\
	TEST(write_lat, "latency of a WRITE")						\
	TEST(read_lat, "latency of a READ")						\
	TEST(atomic_lat, "latency of a fetch-and-add")					\
	TEST(send_bw, "bandwidth of SENDs")						\
	TEST(write_bw, "bandwidth of WRITEs")						\
	TEST(read_bw, "bandwidth of READs")						\
	TEST(atomic_bw, "rate of fetch-and-adds")					\
	TEST(fr, "rate of fast registrations")						\
	TEST(txn, "rate and latency of transactions like a storage command")		\
	TEST(conn, "rate and latency of connecting")					\
	TEST(mw, "a suite: are the bounds, rights and lives of keys enforced?")		\
	TEST(verbs, "a suite: do the verbs do what they must?")

#endif
