// A table that sorts by the heading last clicked, and shows one page of rows at a time.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {(row: Row) => string | number} key to sort by; NaN comes last
 * @property {(row: Row) => string | Node} show
 * @property {string} [kind] "number", which sorts from the largest, "name" or "list"
 * @property {string} [hint]
 */

/** @template Row */
class Table {
    /** @param {string} id @param {number} pageRows */
    constructor(id, pageRows) {
        this.id = id;
        this.pageRows = pageRows;
        /** @type {Column<Row>[]} */ this.columns = [];
        /** @type {Row[]} */ this.given = [];
        /** @type {Row[]} */ this.rows = [];
        this.page = 0;
        this.head = element("tr");
        this.body = element("tbody");
        this.place = element("span");
        this.earlier = button("Previous", () => this.turnTo(this.page - 1));
        this.later = button("Next", () => this.turnTo(this.page + 1));
        this.pager = element("p", this.earlier, this.later, this.place);
        this.pager.className = "pager";
        byId(id).append(element("thead", this.head), this.body);
        byId(id).after(this.pager);
    }

    /** @param {Column<Row>[]} columns @param {Row[]} rows */
    show(columns, rows) {
        const order = view.get(`sort.${this.id}`) ?? "", falling = order[0] === "-";
        const by = columns.find((column) => column.heading === order.slice(1));
        this.columns = columns;
        this.given = rows;
        this.rows = by ? sortedBy(rows, by.key, falling) : rows;
        this.keepingFocus(this.head, columns.map((column) => {
            const cell = this.cell("th", column, button(column.heading, () => this.sortBy(column)));
            if (column === by) cell.setAttribute("aria-sort", falling ? "descending" : "ascending");
            cell.title = column.hint ?? "";
            return cell;
        }));
        this.showPage(Number(view.get(`page.${this.id}`)));
    }

    /** @param {Column<Row>} column */
    sortBy({heading, kind}) {
        const [first, second] = kind === "number" ? "-+" : "+-";
        const way = view.get(`sort.${this.id}`) === first + heading ? second : first;
        view.note({[`sort.${this.id}`]: way + heading, [`page.${this.id}`]: null});
        this.show(this.columns, this.given);
    }

    /** @param {number} page */
    turnTo(page) {
        this.showPage(page);
        view.note({[`page.${this.id}`]: this.page ? String(this.page) : null});
    }

    /** @param {number} wanted */
    showPage(wanted) {
        const last = Math.max(0, Math.ceil(this.rows.length / this.pageRows) - 1);
        this.page = Math.max(0, Math.min(last, Math.floor(wanted) || 0));
        const first = this.page * this.pageRows, rows = this.rows.slice(first, first + this.pageRows);
        this.keepingFocus(this.body, rows.map((row) =>
            element("tr", ...this.columns.map((column) => this.cell("td", column, column.show(row))))));
        this.pager.hidden = last === 0;
        this.place.textContent =
            `${counted(first + 1)} to ${counted(first + rows.length)} of ${counted(this.rows.length)}`;
        // A button that was really disabled would lose the focus.
        this.earlier.setAttribute("aria-disabled", String(this.page === 0));
        this.later.setAttribute("aria-disabled", String(this.page === last));
        this.fit();
    }

    /** Columns that do not fit are set closer, and failing that, a row becomes a few labelled lines. */
    fit() {
        const table = byId(this.id);
        for (table.className of ["", "tight", "stacked"])
            if (table.offsetWidth <= (table.parentElement?.clientWidth ?? 0)) return;
    }

    /** @param {string} tag @param {Column<Row>} column @param {string | Node} content */
    cell(tag, column, content) {
        const cell = element(tag, content);
        cell.className = column.kind ?? "";
        cell.dataset.heading = column.heading;
        return cell;
    }

    /** Replaces the children, and hands the focus to the new button that says the same.
     *  @param {HTMLElement} part @param {HTMLElement[]} children */
    keepingFocus(part, children) {
        const focused = part.contains(document.activeElement) && document.activeElement;
        part.replaceChildren(...children);
        if (!focused) return;
        const buttons = [...part.querySelectorAll("button")];
        const heir = buttons.find((one) => one.textContent === focused.textContent) ?? buttons[0];
        (heir ?? byId("search")).focus({preventScroll: true});
    }
}

/** Rows that tie keep their order.
 *  @template Row @param {Row[]} rows @param {(row: Row) => string | number} keyOf
 *  @param {boolean} falling */
function sortedBy(rows, keyOf, falling) {
    /** @type {Map<string | number, Row[]>} */
    const tied = new Map();
    for (const row of rows) {
        const key = keyOf(row);
        if (!tied.get(key)?.push(row)) tied.set(key, [row]);
    }
    const keys = [...tied.keys()].filter((key) => !Number.isNaN(key));
    const order = typeof keys[0] === "string" ? keys.sort()
                                              : Float64Array.from(/** @type {number[]} */ (keys)).sort();
    /** @type {Row[]} */
    const sorted = [];
    for (const key of [...(falling ? order.reverse() : order), NaN])
        for (const row of tied.get(key) ?? []) sorted.push(row);
    return sorted;
}

/** @template Row @param {string} heading @param {(row: Row) => number} key
 *  @param {(value: number) => string} format @returns {Column<Row>} */
function numberColumn(heading, key, format = rounded) {
    return {heading, key, kind: "number", show: (row) => (Number.isNaN(key(row)) ? "" : format(key(row)))};
}

/** @param {number} gene */
const geneButton = (gene) => button(report.names[gene], () => searchFor(gene));

/** @template Row @param {string} heading @param {(row: Row) => number} geneOf
 *  @returns {Column<Row>} */
function geneColumn(heading, geneOf) {
    return {heading, kind: "name", key: (row) => sortingNameOf(geneOf(row)),
            show: (row) => geneButton(geneOf(row))};
}
