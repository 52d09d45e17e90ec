// How the results compare with the true network.

/** @param {number} index @param {string} key */
const measureOf = (index, key) => Number(report.validation[index][key] ?? NaN);

/** The results, by falling AUPR if they were judged. */
const ranking = report.validation.length
    ? sortedBy([...report.results.keys()], (index) => measureOf(index, "aupr"), true)
    : [...report.results.keys()];

/** Directed and undirected figures are not on one scale, so each kind has a best of its own. */
const bestMarks = new Map([...new Set(report.validation.map(({mode}) => mode))].flatMap((mode, _, modes) => {
    const rivals = ranking.filter((index) => report.validation[index].mode === mode);
    return rivals.filter((index) => ranking.length > 1 && measureOf(index, "aupr") === measureOf(rivals[0], "aupr"))
        .map((index) => /** @type {[number, string]} */ ([index, modes.length > 1 ? `best ${mode}` : "best"]));
}));

/** @param {number} index */
function resultButton(index) {
    const name = button(report.results[index].label, () => {
        view.choose({result: String(index)});
        byId("network-section").scrollIntoView();
    });
    const mark = bestMarks.get(index);
    return mark ? element("span", name, " ", element("mark", mark)) : name;
}

/** @returns {Column<number>[]} */
function validationColumns() {
    /** @param {string} heading @param {string} key @param {(value: number) => string} format
     *  @returns {Column<number>} */
    const measure = (heading, key, format = (value) => value.toFixed(value < 0.01 ? 5 : 3)) =>
        numberColumn(heading, (index) => measureOf(index, key), format);
    /** @param {number} index */
    const mode = (index) => String(report.validation[index].mode);
    return [
        {heading: "Network", kind: "name", key: (index) => sortingName(report.results[index].label),
         show: resultButton},
        {heading: "Compared", key: mode, show: mode},
        measure("AUPR", "aupr"), measure("Baseline", "baseline"), measure("AUROC", "auroc"),
        measure("Early precision", "early_precision"), measure(`Best F${report.beta}`, "best_f"),
        measure("At score", "best_threshold", rounded), measure("True edges", "true_edges", counted),
        measure("Pairs", "pairs", counted)];
}
