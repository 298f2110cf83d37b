# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The scripts of the report's page. Their settings lie beside them.

WEB=tools/krping/page/web

# A Node.js that is not Debian's does not look for Debian's modules.
lint_eslint() {
	NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --max-warnings 0 --format unix "$WEB"
}

lint_tsc() {
	tsc --project "$WEB" --pretty false
}
