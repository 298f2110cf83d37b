# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# make run [O=BUILDDIR] [SEED=N] [CASE=PREFIX]

TOP := $(abspath ../..)
O ?= $(TOP)/build/unit

CC = gcc
CFLAGS ?= -O1 -g
FLAGS := -std=gnu11 -D_GNU_SOURCE -I$(TOP)/tools/shim -I$(TOP) \
	-Wall -Wextra -Werror -Wno-missing-field-initializers -Wno-sign-compare \
	-Wno-unused-parameter -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer

SOURCES := $(TOP)/getopt.c \
	$(sort $(wildcard $(addprefix $(TOP)/,lib/*.c lib/*/*.c tests/unit/*.c tests/unit/*/*.c)))
OBJECTS := $(SOURCES:$(TOP)/%.c=$(O)/%.o)

.PHONY: all run

all: $(O)/unit

run: $(O)/unit
	@$(O)/unit $(if $(SEED),-s $(SEED)) $(CASE)

$(O)/unit: $(OBJECTS)
	@$(CC) $(FLAGS) $(CFLAGS) -o $@ $^

$(O)/%.o: $(TOP)/%.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)
