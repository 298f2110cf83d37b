# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Builds krping at the top of the checkout, or as PROGRAM, with the module's own parser.

TOP := ../..
PROGRAM ?= $(TOP)/krping
O ?= $(TOP)/build/krping
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

RELEASE := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(TOP)/dkms.conf)
JSON_CFLAGS := $(shell $(PKG_CONFIG) --cflags json-c 2>/dev/null || echo -I/usr/include/json-c)
JSON_LIBS := $(shell $(PKG_CONFIG) --libs json-c 2>/dev/null || echo -ljson-c)
FLAGS := -std=gnu11 -D_GNU_SOURCE -DKRPING_RELEASE='"$(RELEASE)"' -I$(TOP)/tools/shim -I$(TOP) \
	$(JSON_CFLAGS) -Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare \
	-Wno-unused-parameter
SOURCES := $(addprefix tools/krping/,$(sort $(wildcard *.c */*.c))) getopt.c \
	$(patsubst %,lib/%.c,address cases errname explore/finding explore/program line number rate record text value)
OBJECTS := $(SOURCES:%.c=$(O)/%.o)
# The report's page. A script may use what those before it define.
STYLE := page/web/page.css
SCRIPTS := $(patsubst %,page/web/%.js,dom search matrix overview pair heatmap plots)

$(PROGRAM): $(OBJECTS) $(O)/web.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(JSON_LIBS) -lm

# c_string NAME,FILES
c_string = echo 'const char $(1)[] ='; od -An -v -tx1 $(2) | sed 's/ /\\x/g; s/.*/"&"/'; echo ';'

$(O)/web.o: $(STYLE) $(SCRIPTS) Makefile
	@mkdir -p $(@D)
	{ $(call c_string,page_style,$(STYLE)); $(call c_string,page_script,$(SCRIPTS)); } | \
		$(CC) $(CPPFLAGS) $(CFLAGS) -x c -c -o $@ -

$(O)/%.o: $(TOP)/%.c $(TOP)/dkms.conf Makefile | json-c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

.PHONY: json-c
json-c:
	@echo '#include <json.h>' | $(CC) $(JSON_CFLAGS) $(CPPFLAGS) -E - >/dev/null || { \
		echo "Install json-c's headers (Debian: apt install libjson-c-dev)."; \
		exit 1; } >&2

-include $(OBJECTS:.o=.d)
