# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Faults after real bugs: connection management.
# table.sh says how to read an entry. Words in quotes are from the subject of the fix.

# cxgb4 reported a failed connection as the wrong event: "Fix RDMA_CM_EVENT_UNREACHABLE error for iWARP".
fault siw.cm.reject_unreachable "${V}life.reject.odd" ETIMEDOUT \
	'CM event "unreachable", status -110' \
	siw_cm.c 'event.event = reason;' \
	'@ if (FAULT && reason == IW_CM_EVENT_CONNECT_REPLY && status == -ECONNRESET) { event.status = -ETIMEDOUT; }'
# siw could not connect an end that answers READs but sends none, or the reverse.
fault siw.cm.one_way_reads "${V}life.connect.one_way" EIO \
	'cannot accept the connection: the call returned -EINVAL' \
	siw_cm.c 'if (params->ord > sdev->attrs.max_ord ||' '@ (FAULT && !params->ord != !params->ird) ||'
# siw leaked a reference when a connection failed: "Fix connection failure handling". This lasts 15 s.
fault siw.cm.rejected_stalls "${V}life.reject.odd" ETIMEDOUT 'a verb blocked for *siw_destroy_qp' \
	siw.h 'int irq_burst;' '@ bool leaked;' \
	siw_cm.c 'siw_dbg_cep(cep, "got mpa reject\n");' \
	'@ if (FAULT && !qp->leaked) { qp->leaked = true; siw_qp_get(qp); }' \
	siw_verbs.c 'wait_for_completion(&qp->qp_free);' \
	'if (qp->leaked) { if (FAULT) { msleep(15000); } siw_qp_put(qp); } @'
