// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the page's scripts share. They are joined into one module, in the order of the Makefile.
// A record's text enters the document only as a text node or as the value of an attribute.
/* exported make, pageData, rounded */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function make(tag, attributes = {}, ...children) {
	const element = document.createElement(tag);

	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	element.append(...children);
	return element;
}

/**
 * What html_data() has written, or null.
 * @param {string} id
 * @returns {unknown}
 */
function pageData(id) {
	const element = document.getElementById(id);

	return element && JSON.parse(element.textContent || 'null');
}

/**
 * Three significant digits.
 * @param {number} value
 */
function rounded(value) {
	return value >= 999.5 ? String(Number(value.toPrecision(3))) :
		value ? value.toPrecision(3) : '0';
}
