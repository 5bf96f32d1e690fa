# The tests, and the checks on the sources themselves. docs/contributing.md describes them.

# Tests may load the plugin through another command than $(CC).
TEST_CC = $(CC)

check: all
	@$(NEEDS) verify check
	@CC='$(TEST_CC)' CXX='$(CXX)' TOP='$(CURDIR)' BUILD='$(abspath $(BUILD))' \
		PLUGIN='$(abspath $(BUILD))/racetype.so' RACETYPE='$(abspath $(BUILD))/racetype' \
		HOST_CC='$(HOST_CC) -std=c11 -D_GNU_SOURCE -I$(CURDIR)/include $(CFLAGS) $(SANITIZE)' \
		LIBS='$(abspath $(BUILD))/core.a $(LIBS)' SANITIZE='$(SANITIZE)' testsuite/run $(TESTS)

.PHONY: check
