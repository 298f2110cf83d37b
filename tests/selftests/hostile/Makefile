# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Builds hostile_peer in OUTPUT, with the module's wire code and krping-mw-peer's connections.

TOP := $(abspath ../../..)
OUTPUT ?= $(TOP)/build/selftests
CFLAGS ?= -O2 -g
FLAGS := -std=gnu11 -D_GNU_SOURCE -pthread -I$(TOP)/tools/shim -I$(TOP) \
	-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare -Wno-unused-parameter
SOURCES := $(wildcard *.c) $(patsubst %,$(TOP)/tools/mw-peer/%.c,allow conn device listen) \
	$(patsubst %,$(TOP)/lib/%.c,address wire window pattern text errname)
HEADERS := $(wildcard *.h $(TOP)/lib/*.h $(TOP)/tools/mw-peer/*.h $(TOP)/tools/shim/*/*.h)

$(OUTPUT)/hostile_peer: $(SOURCES) $(HEADERS) Makefile
	@mkdir -p $(OUTPUT)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(SOURCES) -lrdmacm -libverbs
