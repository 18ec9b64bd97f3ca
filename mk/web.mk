# The dashboard has no build step. These targets maintain the files that are committed for it.

LIT_MODULES := lit-html directive directive-helpers directives/keyed directives/live directives/repeat

.PHONY: vendor screenshot

# Copies the versions that package-lock.json pins, unmodified. Each .d.ts points tsc at the package's own types.
vendor:
	rm -rf web/vendor
	for module in $(LIT_MODULES); do \
		install -Dm644 node_modules/lit-html/$$module.js web/vendor/lit-html/$$module.js || exit; \
		echo "export * from 'lit-html/$$module.js';" | sed 's|/lit-html.js||' >web/vendor/lit-html/$$module.d.ts; \
	done
	install -Dm644 -t web/vendor/lit-html node_modules/lit-html/LICENSE
	install -Dm644 -t web/vendor/chart.js $(addprefix node_modules/chart.js/,dist/chart.umd.min.js LICENSE.md)
	install -Dm644 -t web/vendor/chartjs-plugin-zoom \
		$(addprefix node_modules/chartjs-plugin-zoom/,dist/chartjs-plugin-zoom.min.js LICENSE.md)
	install -Dm644 -t web/vendor/js-yaml node_modules/js-yaml/LICENSE
	install -Dm644 node_modules/js-yaml/dist/js-yaml.mjs web/vendor/js-yaml/js-yaml.js
	echo 'export function load(text: string): unknown;' >web/vendor/js-yaml/js-yaml.d.ts
	install -Dm644 -t web/vendor/inter \
		$(addprefix node_modules/@fontsource-variable/inter/,files/inter-latin-wght-normal.woff2 LICENSE)

screenshot: all target-Shop
	node tests/browser/screenshot.mjs
