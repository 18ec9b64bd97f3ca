# The dashboard has no build step. These targets maintain the files that are committed for it.

LIT_MODULES := lit-html directive directive-helpers directives/keyed directives/live directives/repeat

.PHONY: vendor screenshot

# Copies the versions that package-lock.json pins, unmodified. Each .d.ts points tsc at the package's own types.
vendor:
	npm ci --ignore-scripts
	$(MAKE) vendor-copy

.PHONY: vendor-copy
vendor-copy: MODULES ?= node_modules
vendor-copy:
	rm -rf web/vendor
	for module in $(LIT_MODULES); do \
		install -Dm644 $(MODULES)/lit-html/$$module.js web/vendor/lit-html/$$module.js || exit; \
		echo "export * from 'lit-html/$$module.js';" | sed 's|/lit-html.js||' >web/vendor/lit-html/$$module.d.ts; \
	done
	install -Dm644 -t web/vendor/lit-html $(MODULES)/lit-html/LICENSE
	install -Dm644 -t web/vendor/chart.js $(addprefix $(MODULES)/chart.js/,dist/chart.umd.min.js LICENSE.md)
	install -Dm644 -t web/vendor/chartjs-plugin-zoom \
		$(addprefix $(MODULES)/chartjs-plugin-zoom/,dist/chartjs-plugin-zoom.min.js LICENSE.md)
	install -Dm644 -t web/vendor/inter \
		$(addprefix $(MODULES)/@fontsource-variable/inter/,files/inter-latin-wght-normal.woff2 LICENSE)
