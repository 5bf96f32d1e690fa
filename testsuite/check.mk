# The tests, and the checks on the sources themselves. docs/contributing.md describes them.

# Tests may load the plugin through other commands than $(CC) and $(CXX).
TEST_CC = $(CC)
TEST_CXX = $(CXX)

check: all | $(filter deps,$(MAKECMDGOALS))
	@$(NEEDS) verify check
	@CC='$(TEST_CC)' CXX='$(TEST_CXX)' TOP='$(CURDIR)' BUILD='$(abspath $(BUILD))' \
		PLUGIN='$(abspath $(BUILD))/racetype.so' RACETYPE='$(abspath $(BUILD))/racetype' \
		HOST_CC='$(HOST_CC) -std=c11 -D_GNU_SOURCE -I$(CURDIR)/include $(CFLAGS) $(SANITIZE)' \
		LIBS='$(abspath $(BUILD))/core.a $(LIBS)' SANITIZE='$(SANITIZE)' testsuite/run $(TESTS)

OTHER_GCCS = 11 13 14 15 16 aarch64

check-gcc-%:
	+testsuite/with-gcc $* check

check-all: check $(addprefix check-gcc-,$(OTHER_GCCS))

# A sanitized plugin needs the sanitizer's run-time library in cc1 from its start. Nothing frees
# the lasting arena, and GCC frees little, so leaks are not looked for. One test preloads a
# library ahead of the sanitizer's.
SANITIZED = $(abspath $(BUILD))-sanitized
with_sanitizer = printf '\#!/bin/sh\nLD_PRELOAD=%s exec %s "$$@"\n' \
	"$$($(CC) -print-file-name=libasan.so)" '$(1)' >$(2) && chmod +x $(2)
check-sanitized:
	@mkdir -p $(SANITIZED)
	$(call with_sanitizer,$(CC),$(SANITIZED)/gcc)
	$(call with_sanitizer,$(CXX),$(SANITIZED)/g++)
	ASAN_OPTIONS=detect_leaks=0:abort_on_error=1:verify_asan_link_order=0 \
		UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1 \
		$(MAKE) check BUILD=$(SANITIZED) TEST_CC=$(SANITIZED)/gcc TEST_CXX=$(SANITIZED)/g++ \
		CFLAGS='-O1 -g' SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all'

kernel: all | $(filter deps,$(MAKECMDGOALS))
	@$(NEEDS) verify kernel
	CC='$(CC)' testsuite/stress/kernel $(abspath $(BUILD))/racetype.so $(BUILD)/kernel

lint: $(addprefix $(BUILD)/include/racetype/,$(notdir $(HEADERS))) | $(filter deps,$(MAKECMDGOALS))
	@$(NEEDS) verify build lint
	@C_OPTIONS='$(C_OPTIONS)' CXX_OPTIONS='$(CXX_OPTIONS)' HEADERS='$(BUILD)/include' .ci/lint

.PHONY: check check-all check-sanitized kernel lint
