// How the results compare with the true network.

/** @param {number} index @param {string} key */
const measureOf = (index, key) => Number(report.validation[index][key] ?? NaN);

/** The results, by falling AUPR if they were judged. */
const ranking = report.validation.length
    ? sortedBy([...report.results.keys()], (index) => measureOf(index, "aupr"), true)
    : [...report.results.keys()];

/** @param {number} index */
const isBest = (index) =>
    report.validation.length > 1 && measureOf(index, "aupr") === measureOf(ranking[0], "aupr");

/** @param {number} index */
function resultButton(index) {
    const name = button(report.results[index].label, () => {
        view.choose({result: String(index)});
        byId("network-section").scrollIntoView();
    });
    return isBest(index) ? element("span", name, " ", element("mark", "best")) : name;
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
