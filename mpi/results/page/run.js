// What was read and run, and whether it can be trusted.

/** @param {(key: string) => number} value NaN for what was not recorded */
function precisionInWords(value) {
    const lines = [];
    if (value("max_error") >= 0)
        lines.push(`The least certain edge probability has a sampling error of about ` +
                   `±${value("max_error").toPrecision(2)}.`);
    if (value("settled_share") < 1)
        lines.push(`${percent(value("settled_share"))} of the edges have settled; read the rest ` +
                   `as a rough ranking.`);
    if (value("max_rhat") > 0)
        lines.push((value("max_rhat") <= 1.1 ? "The chains agree with each other"
                                             : "The chains differ on at least one edge") +
                   ` (largest R-hat ${value("max_rhat").toFixed(2)}; 1 is perfect agreement).`);
    if (value("min_ess") > 0)
        lines.push(`The slowest edge was in effect drawn ${counted(Math.round(value("min_ess")))} ` +
                   `times independently.`);
    if (value("share_at_max_parents") > 0.05)
        lines.push(`Genes held as many regulators as allowed ` +
                   `${percent(value("share_at_max_parents"))} of the time, so a higher ` +
                   `--max-parents may show more edges.`);
    return lines;
}

/** A ladder that the run chose itself, and that starts 1, 1, holds orders above its first rung.
 *  @param {Result} result */
function ladderInWords({diagnostics: found = {}, record}) {
    const rates = (found.swap_rate ?? []).map(Number);
    if (record?.temperatures === "auto" && found.temperature?.[1] === 1)
        return [`Chains over orders of the genes offered whole new networks, which can free a trapped ` +
                `chain; ${percent(rates[0])} were taken.`];
    if (!rates.length) return [];
    const lowest = Math.min(...rates), highest = Math.max(...rates);
    const range = percent(lowest) + (highest > lowest ? ` to ${percent(highest)}` : "");
    const trips = (found.round_trips ?? []).map(Number).reduce((sum, count) => sum + count, 0);
    return [`Chains at neighbouring temperatures swapped in ${range} of their tries, and made ` +
            `${plural(trips, "round trip")} between coldest and hottest. ` +
            (lowest < 0.05 || trips === 0
                 ? "That is too few for hot chains to free a trapped one: try closer temperatures."
                 : "So hot chains could free a trapped one.")];
}

/** @param {Result} result */
function diagnosticsInWords(result) {
    const found = result.diagnostics ?? {};
    if (result.record?.sampler === "exact")
        return ["Yes. These probabilities were summed exactly, so they have no sampling error."];
    if (result.converged === undefined) return [];
    /** @param {string} key */
    const value = (key) => found[key]?.[0] ?? NaN;
    const verdict = result.converged
        ? "Yes, as far as its own checks can tell: the run converged."
        : "Not yet: the run stopped before it could show that it had converged. Run it for " +
          "longer before relying on the probabilities.";
    const length = `${plural(result.chains ?? 1, "chain")} ran for ` +
                   `${plural(value("iterations"), "iteration")}, after a burn-in of ` +
                   `${counted(value("burn_in"))} that is not counted.`;
    return found.iterations ? [verdict, length, ...precisionInWords(value), ...ladderInWords(result)]
                            : [verdict];
}

/** @param {Result} result */
function showRecord(result) {
    const record = result.record ?? {};
    const settings = ["method", "estimator", "sampler", "score"].filter((key) => key in record)
        .map((key) => ` --${key} ${record[key]}`).join("");
    const seconds = Object.keys(record).filter((key) => key.startsWith("seconds_"))
        .reduce((sum, key) => sum + Number(record[key]), 0);
    byId("summary").textContent =
        `${result.path ?? result.label}: ${result.directed ? "a directed" : "an undirected"} ` +
        `${result.form} on ${plural(result.genes, "gene")}` +
        (record.command ? `, made by grapnel ${record.command}${settings} in ` +
                          `${Number(seconds.toPrecision(2))} s.` : ".");
    fillList("notes", result.notes);
    byId("record-details").hidden = !Object.keys(record).length;
    byId("record").replaceChildren(...Object.entries(record).flatMap(([key, value]) => [
        element("dt", key),
        element("dd", key.startsWith("seconds_") ? rounded(Number(value)) : String(value))]));
}

/** @param {Result} result */
function showRun(result) {
    showRecord(result);
    const diagnostics = diagnosticsInWords(result);
    byId("sampler-section").hidden = !diagnostics.length;
    fillList("diagnostics", diagnostics);
    fillFigures("trace", result.trace ? [result.trace] : [], [`${result.label}_trace`]);
}

/** An edge list keeps no verdict of the sampler's, but it shows its errors.
 *  @param {Result} result */
function doubtsOn(result) {
    if (result.converged === false)
        return ["the sampler did not converge, so its probabilities may be wrong. Run it for longer."];
    if (result.converged || !result.columns.mc_error) return [];
    const worst = unpackFloats(result.columns.mc_error).reduce((a, b) => (b > a ? b : a), 0);
    return worst > 0.01 ? [`the sampler may not have converged: probabilities have errors of up to ` +
                           `±${rounded(worst, 2)}.`] : [];
}

/** Doubts on a whole result come first. A warning that many results share is shown once. */
function showWarnings() {
    /** @type {Map<string, string[]>} */
    const sharers = new Map();
    const told = [...report.results.map((result) => ({label: result.label, warnings: doubtsOn(result)})),
                  ...report.results, ...report.activities];
    for (const {label, warnings} of told)
        for (const line of warnings) if (!sharers.get(line)?.push(label)) sharers.set(line, [label]);
    const lines = [...sharers].map(([line, labels]) => `${listed(labels, 3)}: ${line}`);
    lines.push(...new Set(report.warnings));
    fillList("warnings", lines);
    byId("warnings-section").hidden = !lines.length;
}
