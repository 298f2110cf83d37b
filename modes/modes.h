/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_H
#define KRPING_MODES_H

#include "core/mode.h"

extern const struct krping_mode krping_ping;
extern const struct krping_mode krping_send_lat, krping_write_lat, krping_read_lat;
extern const struct krping_mode krping_atomic_lat;
extern const struct krping_mode krping_send_bw, krping_write_bw, krping_read_bw, krping_atomic_bw;
extern const struct krping_mode krping_fr, krping_txn, krping_conn, krping_mw, krping_verbs;

#endif
