#!/usr/bin/env bash
# Lints, type-checks and checks the layout of the JavaScript and CSS.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=tests/browser
PATH=$PWD/$tools/node_modules/.bin:$PATH
scripts=(static/js/*.js "$tools"/*.js benches/*.mjs)
eslint --max-warnings 0 --config $tools/eslint.config.js "${scripts[@]}"
tsc --project $tools
stylelint --config $tools/stylelint.json static/css/*.css
prettier --print-width 120 "${1:---check}" "${scripts[@]}" static/css/*.css
