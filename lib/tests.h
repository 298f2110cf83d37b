/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The list of tests, for the module and for the command. Whoever includes it defines
 * KRPING_TEST(name, help). Each is a struct krping_mode called krping_name, and the first
 * is the default.
 */
KRPING_TEST(ping, "the server READs a buffer and WRITEs it back, as with rping"),
KRPING_TEST(send_lat, "latency of a SEND"),
KRPING_TEST(write_lat, "latency of a WRITE"),
KRPING_TEST(read_lat, "latency of a READ"),
KRPING_TEST(atomic_lat, "latency of a fetch-and-add"),
KRPING_TEST(send_bw, "bandwidth of SENDs"),
KRPING_TEST(write_bw, "bandwidth of WRITEs"),
KRPING_TEST(read_bw, "bandwidth of READs"),
KRPING_TEST(atomic_bw, "rate of fetch-and-adds"),
KRPING_TEST(fr, "rate of fast registrations"),
KRPING_TEST(txn, "rate and latency of transactions like a storage command"),
KRPING_TEST(io, "the load of an NVMe-oF host and target, without the disks"),
KRPING_TEST(conn, "rate and latency of connecting"),
KRPING_TEST(explore, "random programs of verbs, checked against a model"),
KRPING_TEST(mw, "a suite: are the bounds, rights and lives of keys enforced?"),
KRPING_TEST(verbs, "a suite: do the verbs do what they must?")
