/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The ways in which cards differ from rxe and siw. Each is a parameter of the driver, to be
 * set while it has no device, and 0 turns it off. tests/cards/profiles.sh says who has which.
 */

/* Memory */
WAY(bounce, "Map memory through swiotlb's bounce buffers, and check each sync");
WAY(node, "Be on this NUMA node, and complain of memory and threads on another");
WAY(mapped_lkey, "Keep a local key at the address that it was mapped at (rxe)");
WAY(small_pages, "Take pages of half the CPU's size, and no whole ones (rxe)");
WAY(wild_pages, "Complain of a page list that is longer than this");
WAY(rereads_source, "Need a request's source key until its completion is polled");

/* Timing */
WAY(polled_slots, "Free a send queue's slots only when a completion is polled");
WAY(hardirq, "Raise completion events in hard-interrupt context");
WAY(no_missed, "Report no missed completions when armed, but raise an event");
WAY(late_fetch, "Fetch a request this many microseconds after its post");
WAY(late_flush, "Flush this many milliseconds after an error");

/* What is advertised */
WAY(depth, "Requests in a queue");
WAY(send_sge, "Segments in a request");
WAY(recv_sge, "Segments in a receive");
WAY(read_sge, "Segments in a READ");
WAY(pages, "Pages in a fast registration");
WAY(no_atomics, "Have no atomics");
WAY(no_srq, "Have no shared receive queues");
WAY(no_mcast, "Have no multicast");
WAY(agent, "Have a performance agent, whose PortXmitWait grows by this at each question");
WAY(opa_mtu, "Carry datagrams of twice InfiniBand's largest MTU (rxe)");

/* What is refused, although it is advertised or taken for granted */
WAY(user_only, "Have no verbs for the kernel");
WAY(no_rc, "Have no fast registration, and answer EINVAL to the kernel's RC queue pairs");
WAY(no_ud, "Refuse datagram queue pairs");
WAY(user_atomics, "Refuse the kernel's atomics, and their right in a fast registration");
WAY(no_local_inv, "Refuse LOCAL_INV");
WAY(ipv4_only, "Refuse to listen and to connect on IPv6 (siw)");
WAY(cq_memory, "Have no memory for a completion queue that is deeper than this");
WAY(most_qps, "Have no memory for more queue pairs than this");
WAY(wqe_room, "Have no memory for a full depth of requests with more inline data than this");

/* What is granted */
WAY(no_inline, "Grant no inline data, and ignore IB_SEND_INLINE");
WAY(inline_most, "Grant no more inline data than this, without an error");
WAY(spare_sges, "Take this many segments more than were reported, as a query shows");
WAY(cq_one_short, "Advertise 2^n completions, and report 2^n - 1 for such a queue");

/* Posting and polling */
WAY(checks_lkey, "Refuse a bad local key at the post");
WAY(inv_needs_write, "With checks_lkey, want LOCAL_WRITE for a SEND_WITH_INV's source");
WAY(read_inv_key, "Take a READ_WITH_INV's key from ex.invalidate_rkey (siw)");
WAY(stale_entries, "Complain if a destroyed queue pair's completion is polled");

/* No card's ways but faults, which a careless use of the bus would hide */
WAY(flat_list, "Take a page list for one run of pages");
WAY(stray_write, "Damage the last byte of each registration, in its bounce buffer");
