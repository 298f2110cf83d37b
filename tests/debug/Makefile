# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The programs that run in the guest.

OUTPUT := ../../build/debug-tests
CFLAGS ?= -O2 -g
FLAGS := -D_GNU_SOURCE -I../../tools/shim \
	-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers

all: $(OUTPUT)/inject $(OUTPUT)/chaos

$(OUTPUT)/%: %.c common.c common.h
	@mkdir -p $(OUTPUT)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< common.c
