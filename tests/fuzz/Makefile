# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Builds the libFuzzer targets in O; run.sh runs them.

TOP := $(abspath ../..)
O ?= $(TOP)/build/fuzz

CC = clang
CFLAGS ?= -O1 -g
FLAGS := -std=gnu11 -D_GNU_SOURCE -I$(TOP)/tools/shim -I$(TOP) -funsigned-char \
	-Wall -Wextra -Werror -Wno-missing-field-initializers -Wno-sign-compare \
	-Wno-unused-parameter -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

TARGETS := command program wire
SHARED := $(TOP)/getopt.c $(sort $(wildcard $(TOP)/lib/*.c $(TOP)/lib/*/*.c)) \
	$(TOP)/tests/fuzz/fuzz.c
OBJECTS := $(SHARED:$(TOP)/%.c=$(O)/%.o)

.PHONY: all

all: $(TARGETS:%=$(O)/%)

$(TARGETS:%=$(O)/%): $(O)/%: $(O)/tests/fuzz/%.o $(OBJECTS)
	@$(CC) $(FLAGS) $(CFLAGS) -o $@ $^

# Its loops over characters would take most of the time, and hold nothing to guess.
$(O)/lib/text.o: FLAGS += -fno-sanitize-coverage=trace-cmp

$(O)/%.o: $(TOP)/%.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d) $(TARGETS:%=$(O)/tests/fuzz/%.d)
