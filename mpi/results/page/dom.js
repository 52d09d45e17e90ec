// Makes elements and words. Users' text enters the page only as text nodes.
// The page's scripts are joined in the order of ../module.cmake, and share one scope.
"use strict";

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (byId(id));
/** @param {number} value */
const counted = (value) => value.toLocaleString("en");
/** @param {number} value @param {number} digits */
const rounded = (value, digits = 4) => String(Number(value.toPrecision(digits)));
/** @param {number} share */
const percent = (share) => `${Number((100 * share).toFixed(1))}%`;
/** @param {number} count @param {string} noun */
const plural = (count, noun) => `${counted(count)} ${noun}${count === 1 ? "" : "s"}`;
/** @param {string[]} items @param {number} most */
const listed = (items, most) => items.slice(0, most).join(", ") +
    (items.length > most ? ` and ${counted(items.length - most)} more` : "");

/** @param {string} tag @param {...(string | Node)} children */
function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
}

/** @param {string} tag @param {Record<string, string | number>} attributes
 *  @param {...(string | Node)} children */
function shape(tag, attributes, ...children) {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
    made.append(...children);
    return made;
}

/** @param {string} text @param {() => void} action */
function button(text, action) {
    const made = document.createElement("button");
    made.append(text);
    made.addEventListener("click", action);
    return made;
}

/** @param {string} id @param {string[]} lines */
function fillList(id, lines) {
    byId(id).replaceChildren(...lines.map((line) => element("li", line)));
}

/** Leaves a field alone if it already says so, so that typing is not disturbed.
 *  @param {HTMLInputElement | HTMLSelectElement} input @param {string} value */
function fillField(input, value) {
    if (input.value !== value) input.value = value;
}

/** Sorts as a reader expects: G2 before G10.
 *  @param {string} name */
function sortingName(name) {
    return name.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(12, "0"));
}
