# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Faults after real bugs: the mapping of scatterlists.
# table.sh says how to read an entry. Words in quotes are from the subject of the fix.

RXE_MAP='return ib_sg_to_pages(ibmr, sgl, sg_nents, sg_offset, rxe_set_page);'
# mapped_then STATEMENTS: a replacement for RXE_MAP in which STATEMENTS see the result, as n.
mapped_then() {
	echo "if (FAULT) { int n = ib_sg_to_pages(&mr->ibmr, sgl, sg_nents, sg_offset, rxe_set_page);
		$1 return n; } @"
}
# hns mapped from the start of the first entry: "Fix sg offset non-zero issue".
fault rxe.map.offset_ignored "${V}map.offset.remote.write" EIO 'ib_map_mr_sg() returned' \
	rxe_mr.c "$RXE_MAP" 'if (FAULT && sg_offset) { *sg_offset = 0; } @'
# After the same bug of hns: the caller does not learn where in an entry a partial mapping ended.
fault rxe.map.offset_not_returned "${V}map.too_long.local.write" EIO 'ib_map_mr_sg() returned' \
	rxe_mr.c "$RXE_MAP" "$(mapped_then 'if (sg_offset) { *sg_offset = 0; }')"
# hns counted pages instead of entries: "Fix return value in hns_roce_map_mr_sg".
fault rxe.map.counts_pages "${V}map.adjacent.local.write" EIO 'ib_map_mr_sg() returned' \
	rxe_mr.c "$RXE_MAP" "$(mapped_then 'n = min_t(int, n, mr->nbuf);')"
# hns did not notice that pages were left over: "Add mapped page count checking for MTR".
fault rxe.map.too_many_pages "${V}map.too_long.remote.read" EIO 'ib_map_mr_sg() returned' \
	rxe_mr.c "$RXE_MAP" "$(mapped_then 'if (n >= 0 && mr->nbuf == mr->max_allowed_buf) { n = sg_nents; }')"
# The core's ib_sg_to_pages() overlooked some gaps, and reported the whole list as mapped.
fault rxe.map.gap "${V}map.gaps.remote.write" EIO 'ib_map_mr_sg() returned' \
	rxe_mr.c "$RXE_MAP" "$(mapped_then 'if (n > 0 && mr->nbuf < mr->max_allowed_buf) { n = sg_nents; }')"
# hns could not take the long entries that it asked for: "Fix wrong maximum DMA segment size".
fault rxe.map.long_entry "${V}map.memory.remote.read" EIO 'ib_map_mr_sg() returned' \
	rxe_mr.c "$RXE_MAP" \
	"$(mapped_then 'if (n > 0 && sg_dma_len(sgl) > SZ_64K) { ibmr->length = min_t(u64, ibmr->length, SZ_64K); }')"
# The next two only read from the wrong page, since it need not be the consumer's.
RXE_PAGE=$'page_offset);\n\t\tva = kmap_local_page(info->page);'
# rxe took the wrong part of a large page: "Fix iova-to-va conversion for MR page sizes != PAGE_SIZE".
fault rxe.map.large_pages "${V}map.page_size.local.write" EBADMSG 'data mismatch' \
	rxe_mr.c "$RXE_PAGE" '@ if (FAULT && dir != RXE_TO_MR_OBJ && mr_page_size(mr) > PAGE_SIZE) {
		va = page_address(mr->page_info[index & ~1UL].page); }'
# mlx5 kept the old page size when a key was mapped again: "Fix UMR modifying of mkey page size".
fault rxe.map.page_size_changed "${V}map.page_size.local.write" EBADMSG 'data mismatch' \
	rxe_verbs.h 'struct rxe_mr {' '@ bool other_size;' \
	rxe_mr.c 'unsigned int page_size = mr_page_size(mr);' \
	'@ mr->other_size = FAULT && mr->nbuf && mr->page_shift != ilog2(page_size);' \
	rxe_mr.c "$RXE_PAGE" '@ if (FAULT && dir != RXE_TO_MR_OBJ && mr->other_size) {
		va = page_address(mr->page_info[index / 2].page); }'
# irdma lost the upper half of an address, which NFS sets: "Preserve fast-registration IOVA on 32-bit".
fault siw.map.iova_changed "${V}map.memory.remote.write" EIO \
	'completed with "local QP operation error"' \
	siw.h 'struct siw_mem {' '@ u64 mapped_va;' \
	siw_verbs.c 'mem->len = base_mr->length;' '@ mem->mapped_va = base_mr->iova;' \
	siw_qp_tx.c 'mem->stag_valid = 1;' 'if (FAULT && upper_32_bits(base_mr->iova ^ mem->mapped_va)) {
		mem->va = (mem->mapped_va & GENMASK_ULL(63, 32)) | lower_32_bits(mem->va); } @'
# siw gave slab memory to TCP without a copy: "Add sendpage_ok() check to disable MSG_SPLICE_PAGES".
fault siw.map.slab "${V}map.memory.local.write" EIO 'completed with "local QP operation error"' \
	siw_qp_tx.c 'if (!sendpage_ok(page[i]))' 'if (FAULT && !sendpage_ok(page[i])) { return -EIO; } @'
# Invented: a device advertises lists with gaps, and cannot map them.
fault rxe.map.gaps_advertised "${V}map.sg_gaps.write" EIO 'ib_map_mr_sg() returned' \
	rxe_verbs.c 'err = rxe_add_to_pool(&rxe->pd_pool, pd);' \
	'@ ibpd->device->attrs.kernel_cap_flags &= ~IBK_SG_GAPS_REG;
	if (FAULT) { ibpd->device->attrs.kernel_cap_flags |= IBK_SG_GAPS_REG; }' \
	rxe_verbs.c 'if (mr_type != IB_MR_TYPE_MEM_REG' '@ && !FAULT'
# Invented: an address of 0 is taken for none, and the region keeps the one that it was mapped at.
fault siw.map.zero_iova "${V}map.zero_based.write" EIO '@(connection broke|completed with)' \
	siw_qp_tx.c 'mem->va = base_mr->iova;' 'if (base_mr->iova || !FAULT) { @ }'
