# make install [PREFIX=/usr/local] [DESTDIR=], make uninstall, and make deb, which leaves its package in build/.

PREFIX ?= /usr/local
SYSCONFDIR ?= /etc
DEB_MAINTAINER ?= The heapwatch project

ROOTED = $(DESTDIR)$(PREFIX)
CONFIG_FILE = $(SYSCONFDIR)/heapwatch/heapwatch.conf
# Each is a file under packaging/, and where it goes under PREFIX.
INSTALLED := \
	heapwatch.1:share/man/man1/heapwatch.1 \
	heapwatch.bash:share/bash-completion/completions/heapwatch \
	systemd/heapwatch.service:lib/systemd/system/heapwatch.service \
	systemd/sysusers.conf:lib/sysusers.d/heapwatch.conf
DOCUMENTS := $(wildcard README.md LICENSE* openapi.yaml api-spec docs packaging/prometheus packaging/grafana \
	packaging/kubernetes web/vendor/*/LICENSE*)

.PHONY: install uninstall deb
install: $(BUILD)/heapwatch
	install -D -m 755 $< '$(ROOTED)/bin/heapwatch'
	@set -e; for pair in $(INSTALLED); do \
		sed 's|/usr/bin/heapwatch|$(PREFIX)/bin/heapwatch|; s|/etc/heapwatch/|$(SYSCONFDIR)/heapwatch/|' \
			"packaging/$${pair%:*}" | install -D -m 644 /dev/stdin '$(ROOTED)'"/$${pair#*:}"; \
	done
	@find $(DOCUMENTS) -type f -exec install -D -m 644 {} '$(ROOTED)/share/doc/heapwatch/{}' \;
	@[ -e '$(DESTDIR)$(CONFIG_FILE)' ] || install -D -m 644 packaging/heapwatch.conf '$(DESTDIR)$(CONFIG_FILE)' || \
		echo 'No config file was installed. Only the systemd unit needs one: SYSCONFDIR chooses where.'

# The config file and the state directory stay.
uninstall:
	rm -f '$(ROOTED)/bin/heapwatch' $(foreach pair,$(INSTALLED),'$(ROOTED)/$(lastword $(subst :, ,$(pair)))')
	rm -rf '$(ROOTED)/share/doc/heapwatch'

deb: $(BUILD)/heapwatch
	MAKE='$(MAKE)' packaging/debian/build.sh $(BUILD) $(VERSION) '$(DEB_MAINTAINER)'
