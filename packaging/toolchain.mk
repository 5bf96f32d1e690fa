# Which compilers build racetype, and whether what they need is there.
#
# $(CC) is the GCC that will load the plugin. HOST_CC and HOST_CXX build it. They are $(CC) and
# $(CXX) themselves, unless $(CC) is a cross compiler, whose plugins still run on this machine.
# The questions to $(CC) are asked at each use, because `make deps` may change the answers.
GCC_TARGET = $(shell $(CC) -dumpmachine 2>/dev/null)
GCC_VERSION = $(shell $(CC) -dumpfullversion 2>/dev/null)
PLUGIN_DIR = $(abspath $(shell $(CC) -print-file-name=plugin))
PLUGIN_HEADERS = $(PLUGIN_DIR)/include

ifeq ($(filter $(shell uname -m)-%linux-gnu $(shell uname -m)-%-linux,$(GCC_TARGET)),)
HOST_CC ?= gcc
HOST_CXX ?= g++
else
# A toolchain with a C library of its own, such as conda's, is pointed at the system's, where
# libiberty and elfutils are.
ifneq ($(filter-out /,$(shell $(CC) -print-sysroot 2>/dev/null)),)
MULTIARCH := $(shell uname -m)-linux-gnu
SYSTEM_ROOT = --sysroot=/ -idirafter /usr/include/$(MULTIARCH) -B/usr/lib/$(MULTIARCH) \
	-Wl,-rpath-link,/usr/lib/$(MULTIARCH)
endif
HOST_CC ?= $(strip $(CC) $(SYSTEM_ROOT))
HOST_CXX ?= $(strip $(CXX) $(SYSTEM_ROOT))
endif

NEEDS = CC='$(CC)' HOST_CC='$(HOST_CC)' HOST_CXX='$(HOST_CXX)' packaging/needs

# Names the compiler that $(BUILD) is for. Every object depends on it, so that another compiler,
# or an upgrade of this one, rebuilds them all.
TOOLCHAIN = $(GCC_TARGET) $(GCC_VERSION) racetype-$(VERSION) $(SANITIZE)
ifneq ($(strip $(TOOLCHAIN)),$(file <$(BUILD)/toolchain))
.PHONY: $(BUILD)/toolchain
endif
$(BUILD)/toolchain: | $(filter deps,$(MAKECMDGOALS))
	@$(NEEDS) verify build
	@mkdir -p $(@D)
	@echo $(TOOLCHAIN) >$@

# Installs what the other goals on the command line need, and no more.
deps:
	@$(NEEDS) install build $(if $(filter check%,$(MAKECMDGOALS)),check) \
		$(filter lint kernel bench deb,$(MAKECMDGOALS))

.PHONY: deps
