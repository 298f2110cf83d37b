# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# kselftest's variables and targets, without needing a kernel tree for lib.mk.

# run.sh reads this list, and runs the scripts in its order.
TEST_PROGS := grammar.sh reports.sh ping.sh addresses.sh admission.sh rping.sh
TEST_PROGS += old_peers.sh endings.sh privilege.sh lifecycle.sh host.sh
TEST_PROGS += latency.sh bandwidth.sh perf_faults.sh
TEST_PROGS += windows.sh verbs.sh explore.sh fr.sh
TEST_PROGS += clients.sh datagrams.sh txn.sh io.sh load.sh
TEST_PROGS += hostile.sh
TEST_FILES := lib.sh perf.sh crowd.sh far.sh suite.sh memory.sh runner.sh run.sh
TEST_FILES += known-faults config settings Makefile
TEST_GEN_FILES := old_peer write_once hostile_peer

OUTPUT ?= $(abspath ../../build/selftests)
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
BUILT := $(addprefix $(OUTPUT)/,$(TEST_GEN_FILES))

.PHONY: all run_tests emit_tests install clean FORCE

all: $(BUILT)

$(OUTPUT)/old_peer: LDLIBS += -lrdmacm -libverbs

# Its own Makefile knows what it is made of.
$(OUTPUT)/hostile_peer: FORCE
	@$(MAKE) --no-print-directory -C hostile OUTPUT=$(abspath $(OUTPUT))

$(OUTPUT)/%: %.c
	@mkdir -p $(OUTPUT)
	$(CC) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LDLIBS)

run_tests: all
	@KRPING_BIN=$(abspath $(OUTPUT)) ./run.sh

emit_tests:
	@printf 'krping:%s\n' $(TEST_PROGS)

install: all
	$(if $(INSTALL_PATH),,$(error set INSTALL_PATH to the directory to install into))
	mkdir -p $(INSTALL_PATH)
	cp $(TEST_PROGS) $(TEST_FILES) $(BUILT) $(INSTALL_PATH)

clean:
	rm -f $(BUILT)
