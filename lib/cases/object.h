/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/object.c. See lib/cases.h. */
CASE("object.too_large",
     "An object past the device's limits is refused or whole, and leaves nothing behind.", 0,
     too_large),
CASE("object.churn", "Objects that live at the same time have different numbers and keys.",
     VERBS_WRITE, churn),
CASE("object.deregistered", "A key ends when its memory region is deregistered.",
     VERBS_WRITE | VERBS_READ, key_gone),
CASE("object.port",
     "A port that is in use says that it is active, and has an MTU, a GID and a P_Key.", 0,
     port_attrs),
