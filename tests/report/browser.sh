# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Chromium, driven through WebDriver, whose clicks and keys are real input events.

# WebDriver's codes for keys, as they stand in JSON.
# shellcheck disable=SC2034 # for the cases
TAB='\uE004' ENTER='\uE007' SHIFT='\uE008' CONTROL='\uE009' PAGE_DOWN='\uE00F' END='\uE010' \
	HOME_KEY='\uE011' LEFT='\uE012' UP='\uE013' RIGHT='\uE014' DOWN='\uE015' RELEASE='\uE000'

# webdriver METHOD PATH [JSON]: leaves the answer's value in REPLY, as JSON.
webdriver() {
	REPLY=$(curl --silent --show-error --fail-with-body --noproxy '*' --max-time 120 \
		-X "$1" "$BROWSER$2" ${3:+--data-binary "$3"} 2>&1) || fail "$2 ${3-}: ${REPLY:0:400}"
	REPLY=${REPLY#'{"value":'}
	REPLY=${REPLY%'}'}
}

# Makes REPLY a JSON string of $1, which has no control characters but newlines and tabs.
json_string() {
	REPLY=${1//\\/\\\\}
	REPLY=${REPLY//[$'\n\t']/ }
	REPLY=\"${REPLY//\"/\\\"}\"
}

browser_start() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --disable-dev-shm-usage
		--no-proxy-server '--host-resolver-rules=MAP * ~NOTFOUND'
		'--window-size=1400,1100' "--user-data-dir=$WORK/profile")

	((EUID)) || flags+=(--no-sandbox)
	chromedriver --port=0 >"$WORK/driver.log" 2>&1 </dev/null &
	DRIVER=$!
	trap 'browser_stop; rm -rf "$WORK"' EXIT
	within 60 grep -qs 'started successfully' "$WORK/driver.log"
	BROWSER=http://127.0.0.1:$(grep -oP 'successfully on port \K\d+' "$WORK/driver.log")/session
	webdriver POST '' "$(printf '%s\n' "${flags[@]}" |
		jq -Rn --arg binary "$(command -v chromium)" '{capabilities: {alwaysMatch: {
			"goog:chromeOptions": {binary: $binary, args: [inputs]},
			"goog:loggingPrefs": {browser: "ALL"}}}}')"
	BROWSER+=/$(jq -r .sessionId <<<"$REPLY")
}

browser_stop() {
	(webdriver DELETE '') >/dev/null
	kill "$DRIVER"
	wait "$DRIVER"
}

# browse FILE
browse() {
	json_string "file://$(realpath "$1")"
	webdriver POST /url "{\"url\":$REPLY}"
}

# devtools METHOD PARAMETERS
devtools() {
	webdriver POST /goog/cdp/execute "{\"cmd\":\"$1\",\"params\":$2}"
}

# evaluate EXPRESSION: in it, one(SELECTOR) is an element, and all(SELECTOR) an array of them.
evaluate() {
	json_string "const one = s => document.querySelector(s),
		all = s => [...document.querySelectorAll(s)],
		frame = () => new Promise(requestAnimationFrame); return $1"
	webdriver POST /execute/sync "{\"script\":$REPLY,\"args\":[]}"
}

# gives EXPRESSION JSON
gives() {
	evaluate "$1"
	[[ $REPLY == "$2" ]] || fail "$1 gives $REPLY, not $2"
}

# Leaves the path of the first element that fits the selector $1 in REPLY.
locate() {
	json_string "$1"
	webdriver POST /element "{\"using\":\"css selector\",\"value\":$REPLY}"
	REPLY=${REPLY%\"*}
	REPLY=/element/${REPLY##*\"}
}

# reads SELECTOR PATTERN: what people see of that element, with runs of blanks as one.
reads() {
	local text

	json_string "$1"
	# The rows of a list are laid out only when they come into view.
	evaluate "(async e => { e.scrollIntoView({ block: 'nearest' }); await frame(); await frame();
		return e.checkVisibility() ? e.innerText.replace(/\\s+/g, ' ').trim() : '' })(one($REPLY))"
	text=${REPLY:1:-1}
	text=${text//\\u003C/<}
	# shellcheck disable=SC2053 # it is a pattern
	[[ $text == $2 ]] || fail "$1 reads '${text:0:2000}', not '$2'"
}

# click SELECTOR
click() {
	locate "$1"
	webdriver POST "$REPLY/click" '{}'
}

# click_at X Y: in the window.
click_at() {
	webdriver POST /actions '{"actions":[{"type":"pointer","id":"mouse","actions":[
		{"type":"pointerMove","duration":0,"x":'"$1"',"y":'"$2"'},
		{"type":"pointerDown","button":0},{"type":"pointerUp","button":0}]}]}'
}

# press KEY...: wherever the focus is. Shift and Control stay down for the keys after them.
press() {
	local key actions='' held=''

	for key; do
		actions+=",{\"type\":\"keyDown\",\"value\":\"$key\"}"
		if [[ $key == "$SHIFT" || $key == "$CONTROL" ]]; then
			held+=",{\"type\":\"keyUp\",\"value\":\"$key\"}"
		else
			actions+=",{\"type\":\"keyUp\",\"value\":\"$key\"}"
		fi
	done
	webdriver POST /actions \
		"{\"actions\":[{\"type\":\"key\",\"id\":\"keys\",\"actions\":[${actions#,}$held]}]}"
}

# enter SELECTOR KEYS: types over what the field holds.
enter() {
	locate "$1"
	webdriver POST "$REPLY/value" "{\"text\":\"${CONTROL}a$RELEASE$2\"}"
}

# Leaves what the console has got since the last call in REPLY.
console_log() {
	webdriver POST /se/log '{"type":"browser"}'
}
