// Files that the reader takes away.

/** @param {string} name @param {string} type @param {string[]} parts */
function saveFile(name, type, parts) {
    const link = document.createElement("a");
    link.download = name.replace(/[^\p{L}\p{N}._-]+/gu, "_");
    link.href = URL.createObjectURL(new Blob(parts, {type: `${type};charset=utf-8`}));
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

/** As in grapnel's own tables: quoted where needed, and never a formula to a spreadsheet.
 *  @param {string} name */
function asField(name) {
    const guarded = /^'*([=@]|[+-][-+.\d]*[^-+.\d])/.test(name) ? `'${name}` : name;
    return /^#|["\t\r\n]/.test(name) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

/** The digits that give back the same float.
 *  @param {number} value */
function asNumber(value) {
    if (Number.isNaN(value)) return "NA";
    const first = 6 - Math.floor(Math.log10(Math.abs(value)));
    // Up to 1e22 a power of ten is exact, and this is several times quicker than toPrecision.
    for (let places = first; places >= 0 && places <= 22; places++) {
        const near = Math.round(value * POWERS_OF_TEN[places]) / POWERS_OF_TEN[places];
        if (Math.fround(near) === value) return String(near);
    }
    return value ? rounded(value, 9) : "0";
}
const POWERS_OF_TEN = Array.from({length: 23}, (_, power) => Number(`1e${power}`));

/** Makes the lines a batch at a time, so that the page still answers.
 *  @template Row @param {string} name @param {string[]} headings @param {Row[]} rows
 *  @param {(row: Row) => string} lineOf */
async function saveTable(name, headings, rows, lineOf) {
    const BATCH = 20000, parts = headings.length ? [headings.map(asField).join("\t") + "\n"] : [];
    for (let first = 0; first < rows.length; first += BATCH) {
        if (first) await new Promise((resume) => setTimeout(resume));
        parts.push(rows.slice(first, first + BATCH).map(lineOf).join("\n") + "\n");
    }
    saveFile(name, "text/tab-separated-values", parts);
}

/** @param {string} name @param {Element} svg */
function saveFigure(name, svg) {
    const notInXml = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
    saveFile(name, "image/svg+xml",
             [new XMLSerializer().serializeToString(svg).replace(notInXml, "\ufffd")]);
}

/** Shows figures that grapnel drew, never so small that their text cannot be read.
 *  @param {string} id @param {string[]} figures SVG @param {string[]} names */
function fillFigures(id, figures, names) {
    byId(id).replaceChildren(...figures.map((text, i) => {
        const svg = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
        const plain = /** @type {Element} */ (svg.cloneNode(true));
        svg.style.minWidth = `${1.15 * parseFloat(svg.getAttribute("width") ?? "")}px`;
        const frame = element("div", svg);
        frame.className = "scrolls";
        return element("figure", frame, button("Save as SVG", () => saveFigure(`${names[i]}.svg`, plain)));
    }));
}
