# Builds the plugin and the command into $(BUILD).
BUILD ?= build
ifeq ($(origin CC),default)
CC = gcc
endif
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
VERSION := $(file <VERSION)
WARNINGS = -Wall -Wextra -Werror
COMMON = -Iinclude -D_GNU_SOURCE -DRACETYPE_VERSION=\"$(VERSION)\" -fPIC -fvisibility=hidden -MMD -MP $(WARNINGS)
PLUGIN_HEADERS = $(shell $(CC) -print-file-name=plugin)/include

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(wildcard $(1))))
CORE = $(call objects,base/*.c ir/*.c plugin/*.c program/*.c)
ADAPTER = $(call objects,plugin/gcc/*.cc)
TOOL = $(call objects,tool/*.c)

all: $(BUILD)/racetype.so $(BUILD)/racetype

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) -std=c11 $(COMMON) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/obj/%.o: %.cc
	@mkdir -p $(@D)
	$(CXX) $(COMMON) -fno-exceptions -fno-rtti -isystem $(PLUGIN_HEADERS) $(CPPFLAGS) $(CXXFLAGS) -c $< -o $@

$(BUILD)/core.a: $(CORE)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/racetype.so: $(ADAPTER) $(BUILD)/core.a
	$(CC) -shared $(LDFLAGS) -Wl,--exclude-libs,ALL $^ -l:libiberty.a -l:libsupc++.a -o $@

$(BUILD)/racetype: $(TOOL) $(BUILD)/core.a
	$(CC) $(LDFLAGS) $^ -l:libiberty.a -ldw -lelf -ljansson -o $@

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
.PHONY: all
