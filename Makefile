# Builds the plugin and the command into $(BUILD), for the GCC that $(CC) names.
BUILD ?= build
$(if $(word 2,$(BUILD)),$(error BUILD cannot have a space in it))
ifeq ($(origin CC),default)
CC = gcc
endif
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Werror
VERSION := $(file <VERSION)

all: $(BUILD)/racetype.so $(BUILD)/racetype $(BUILD)/libracetype-run.so

include packaging/toolchain.mk

COMMON = -Iinclude -D_GNU_SOURCE -DRACETYPE_VERSION=\"$(VERSION)\" -fPIC -fvisibility=hidden \
	$(WARNINGS) $(CPPFLAGS)
C_OPTIONS = -std=c11 $(COMMON) $(CFLAGS)
CXX_OPTIONS = -fno-exceptions -fno-rtti -isystem $(PLUGIN_HEADERS) $(COMMON) $(CXXFLAGS)
# Spelt with the variable, so that it holds whether $(BUILD) is given as absolute or relative.
DEPENDENCIES = -MMD -MP -MT '$$(BUILD)/obj/$*.o'
LIBS = -l:libiberty.a -ldw -lelf -ljansson

# Each step says what it makes; V=1 shows the commands.
say = $(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),,@echo '  $(1) $@';)

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(wildcard $(1))))
CORE = $(call objects,base/*.c ir/*.c plugin/*.c plugin/*/*.c program/*.c program/*/*.c)
ADAPTER = $(call objects,plugin/gcc/*.cc)
TOOL = $(call objects,tool/*.c tool/run/*.c)
RUNTIME = $(call objects,runtime/*.c)

# The checker is small functions on small records. x86's string instructions are slow to start.
BY_VECTORS = strategy=vector_loop:512:noalign,libcall:-1:noalign
$(CORE) $(ADAPTER): TUNING = -fno-plt -finline-limit=200 \
	$(if $(filter x86_64,$(shell uname -m)),-mmemset-$(BY_VECTORS) -mmemcpy-$(BY_VECTORS))

$(BUILD)/obj/%.o: %.c $(BUILD)/toolchain
	@mkdir -p $(@D)
	$(call say,CC )$(HOST_CC) $(C_OPTIONS) $(TUNING) $(SANITIZE) $(DEPENDENCIES) -c $< -o $@

$(BUILD)/obj/%.o: %.cc $(BUILD)/toolchain
	@mkdir -p $(@D)
	$(call say,CXX)$(HOST_CXX) $(CXX_OPTIONS) $(TUNING) $(DEPENDENCIES) -c $< -o $@

$(BUILD)/core.a: $(CORE)
	$(call say,AR )rm -f $@ && $(AR) rcs $@ $^

# Linked as C: GCC has all of the C++ library that the adapter uses, and a second would be slow.
# Every reference is made weak. GCC binds them all on loading, and lto1, cc1plus or the wrong
# release would otherwise refuse the plugin before it could look around.
$(BUILD)/obj/racetype.o: $(ADAPTER) $(BUILD)/core.a
	$(call say,LD )$(HOST_CC) -r -nostdlib $^ -l:libiberty.a -o $@ && \
		objcopy --weaken $@

$(BUILD)/racetype.so: $(BUILD)/obj/racetype.o plugin/gcc/exports.map
	$(call say,LD )$(HOST_CC) -shared $(SANITIZE) $(LDFLAGS) \
		-Wl,--no-as-needed,--version-script=plugin/gcc/exports.map $< -o $@

$(BUILD)/racetype: $(TOOL) $(BUILD)/core.a
	$(call say,LD )$(HOST_CC) $(SANITIZE) $(LDFLAGS) $^ $(LIBS) -o $@

# Loaded into other people's programs: never sanitized, bound at once, and with its own unwinder.
$(RUNTIME): private override SANITIZE =
$(BUILD)/libracetype-run.so: $(RUNTIME)
	$(call say,LD )$(HOST_CC) -shared -static-libgcc $(LDFLAGS) -Wl,-z,now,-z,defs,--exclude-libs,ALL $^ -o $@

demo: all
	@samples/demo '$(CC)' $(BUILD)

clean:
	rm -rf $(BUILD)

include packaging/install.mk
include testsuite/check.mk
include bench/bench.mk

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
.PHONY: all demo clean
.DELETE_ON_ERROR:
