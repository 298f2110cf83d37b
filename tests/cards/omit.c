// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Linked into a copy of the module, whose DMA calls are numbered: see omit.h. */
#include <linux/module.h>

unsigned int omit;
module_param(omit, uint, 0644);
MODULE_PARM_DESC(omit, "The DMA call to leave out, by its number; 0 for none");
