/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The compiler puts this ahead of each file of rxe and siw, which then register as a card. */
#ifndef CARD_HOOKS_H
#define CARD_HOOKS_H

#include <rdma/ib_verbs.h>

struct rxe_task;
struct siw_qp;

int card_register_device(struct ib_device *ib, const char *name, struct device *dma_device);
u64 card_local_address(const struct ib_mr *mr, u64 addr);
void card_rxe_doorbell(struct rxe_task *task);
int card_siw_doorbell(struct siw_qp *qp);

/* A bus address is a physical one. Without bounce buffers, and inline, it is a pointer. */
static inline void *card_dma_to_ptr(u64 addr)
{
	return addr < PAGE_OFFSET ? __va(addr) : (void *)addr;
}

#define ib_register_device(...)				card_register_device(__VA_ARGS__)
#define ib_virt_dma_to_ptr(addr)			card_dma_to_ptr(addr)
#define ib_virt_dma_to_page(addr)			virt_to_page(card_dma_to_ptr(addr))

#endif
