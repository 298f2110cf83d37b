/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/atomic.c. See lib/cases.h. */
CASE("atomic.sums", "A fetch-and-add returns the old value, and leaves the 64-bit sum.", VERBS_ADD,
     sums),
CASE("atomic.equal", "A compare-and-swap returns the old value, and swaps if it is equal.",
     VERBS_SWAP, swap_equal),
CASE("atomic.unequal", "A compare-and-swap changes nothing if any bit differs.", VERBS_SWAP,
     swap_unequal),
CASE("atomic.in_order", "Atomics that are outstanding together each run once, in order.", VERBS_ADD,
     counter, .arg = 1),
CASE("atomic.contended", "Atomics from several queue pairs do not disturb each other.", VERBS_ADD,
     counter, .arg = 3),
CASE("atomic.misaligned", "An atomic at a misaligned address is refused, and changes nothing.",
     VERBS_ATOMIC, off_the_word),
