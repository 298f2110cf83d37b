# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Builds krping-mw-peer at the top of the checkout, with the module's own wire code.

TOP := ../..
CFLAGS ?= -O2 -g
FLAGS := -std=gnu11 -D_GNU_SOURCE -I$(TOP)/tools/shim -I$(TOP) \
	-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare -Wno-unused-parameter
SOURCES := $(wildcard *.c) $(patsubst %,$(TOP)/lib/%.c,address wire window pattern text errname)
HEADERS := $(wildcard *.h $(TOP)/*.h $(TOP)/lib/*.h $(TOP)/tools/shim/*/*.h)

$(TOP)/krping-mw-peer: $(SOURCES) $(HEADERS) Makefile
	@echo '#include <rdma/rdma_cma.h>' | $(CC) $(CPPFLAGS) -E - >/dev/null || { \
		echo "Install the RDMA headers (Debian: apt install librdmacm-dev libibverbs-dev)."; \
		exit 1; } >&2
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(SOURCES) -lrdmacm -libverbs
