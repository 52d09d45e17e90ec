// Shows what the view asks for, again whenever it or the page's width changes.

const picture = new Picture(), activitySection = new ActivitySection();
/** @type {Table<number>} */ const validationTable = new Table("validation", 25);
/** @type {Table<number>} */ const edgeTable = new Table("edges", 20);
/** @type {Table<Hub>} */ const hubTable = new Table("hubs", 10);
/** @type {Table<Regulon>} */ const regulonTable = new Table("regulons", 10);
/** @type {Table<number>} */ const peerTable = new Table("peer-table", 12);
/** @type {Network | undefined} */ let lastShown;
/** @type {{subject: string, count: number, hubs: Hub[], regulons: Regulon[]} | undefined} */ let overview;

function shownNetwork() {
    const index = Number(view.get("result") ?? NaN);
    return networkAt(report.results[index] ? index : ranking[0]);
}

/** What follows the threshold and the filters, but not the search.
 *  @param {Network} net */
function showOverview(net) {
    const subject = JSON.stringify(
        [net.index, [...view.choices].filter(([key]) => /^(least\.|only\.|top$)/.test(key))]);
    if (subject !== overview?.subject) {
        const {edges} = chooseEdges(net, undefined);
        overview = {subject, count: edges.length, hubs: hubsOf(net, edges),
                    regulons: isComparison(net) ? [] : regulonsOf(net, edges)};
    }
    const {count, hubs, regulons} = overview;
    byId("hub-heading").textContent = isComparison(net) ? "Most rewired genes" : "Hub genes";
    byId("regulon-part").hidden = !regulons.length;
    byId("overview").textContent = `Among ${plural(count, "edge")}, whatever the search.`;
    hubTable.show(hubColumns(net), hubs);
    regulonTable.show(regulonColumns(net), regulons);
    showPeers(net, peerTable, count);
}

/** @param {Network} net */
function showNetwork(net) {
    const found = findGenes(net, view.get("genes") ?? ""), choice = chooseEdges(net, found?.genes);
    fillControls(net, choice.least);
    byId("not-found").textContent = found ? searchInWords(net, found) : "";
    byId("status").textContent =
        choiceInWords(net, choice, found, picture.show(net, choice.edges, found?.genes));
    edgeTable.show([...edgeColumns(net), ...peerScoreColumns(net)], choice.edges);
    showOverview(net);
}

function showView() {
    activitySection.show();
    if (!report.results.length) return;
    const net = shownNetwork();
    if (net !== lastShown) {
        fillField(field("result"), String(net.index));
        byId("doubt").hidden = !doubtsOn(net.result).length;
        showRun(net.result);
        makeControls(net);
    }
    lastShown = net;
    validationTable.show(validationColumns(), report.validation.length ? ranking : []);
    showNetwork(net);
}

function listen() {
    view.onChange = showView;
    byId("result").addEventListener("change", () => view.choose({result: field("result").value}));
    byId("peers").addEventListener("change", () => view.choose({peers: field("peers").checked ? "1" : "0"}));
    listenToControls(shownNetwork);
    byId("save-picture").addEventListener("click", () => picture.save(`${shownNetwork().result.label}_network.svg`));
    byId("save-edges").addEventListener("click", () => saveEdges(shownNetwork(), edgeTable.rows));
    byId("save-regulons").addEventListener("click", () => saveRegulons(shownNetwork(), regulonTable.rows));
    let width = document.body.clientWidth;
    addEventListener("resize", () => {
        if (width !== document.body.clientWidth) showView();
        width = document.body.clientWidth;
    });
}

byId("subtitle").textContent = `${plural(report.results.length + report.activities.length, "result")}` +
    `${report.truth ? `, judged against ${report.truth}` : ""}. Written by grapnel ${report.version}.`;
showWarnings();
byId("validation-section").hidden = !report.validation.length;
fillFigures("curves", report.curves, ["pr", "roc"]);
fillList("validation-notes", report.notes);
byId("result").append(...ranking.map((index) => new Option(
    report.results[index].label + (isBest(index) ? " (best)" : ""), String(index))));
byId("networks").hidden = !report.results.length;
byId("chooser").hidden = report.results.length < 2;
showView();
listen();
