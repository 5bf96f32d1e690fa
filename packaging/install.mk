# Installation and packages. docs/installing.md describes them.
prefix = /usr/local
PREFIX ?= $(prefix)
HEADERS = $(wildcard annotations.h locks/*.h)

# GCC finds -fplugin=racetype in its own plugin directory. A link is put there when that is the
# installer's business: in a system-wide installation, or when the directory is under PREFIX.
PLUGIN_LINK_DIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=))$(filter $(PREFIX:/=)/%,$(PLUGIN_DIR)),$(PLUGIN_DIR))

INSTALLATION = BUILD='$(BUILD)' VERSION='$(VERSION)' HEADERS='$(HEADERS)' \
	GCC='$(GCC_TARGET)/$(GCC_VERSION)' packaging/install

# The plugin puts the directory `include` beside it on GCC's search path.
all: $(addprefix $(BUILD)/include/racetype/,$(notdir $(HEADERS)))
vpath %.h locks
$(BUILD)/include/racetype/%.h: %.h
	@mkdir -p $(@D)
	@cp $< $@

install: all
	@$(INSTALLATION) install '$(DESTDIR)' '$(PREFIX)' '$(PLUGIN_LINK_DIR)'

uninstall:
	@$(INSTALLATION) uninstall '$(DESTDIR)' '$(PREFIX)'

dist:
	@mkdir -p $(BUILD)
	git ls-files -z >$(BUILD)/dist-files
	tar --create --null --files-from=$(BUILD)/dist-files --transform='s,^,racetype-$(VERSION)/,S' \
		--owner=0 --group=0 --numeric-owner --mode=go=rX --mtime=@$$(git log -1 --format=%ct) \
		--gzip --file=$(BUILD)/racetype-$(VERSION).tar.gz

deb: all | $(filter deps,$(MAKECMDGOALS))
	@$(NEEDS) verify deb
	rm -rf $(BUILD)/deb
	@$(INSTALLATION) install $(BUILD)/deb /usr '$(PLUGIN_DIR)' >/dev/null
	packaging/deb $(BUILD)/deb $(VERSION) '$(CC)' $(BUILD)

.PHONY: install uninstall dist deb
