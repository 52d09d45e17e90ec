// Results of `activity`: the regulators that mark each group of samples.

/** A row is one regulator in one group. */
const markersOf = remembered((/** @type {Activity} */ activity) => {
    const effect = unpackFloats(activity.effect), q = new Float64Array(unpack(activity.q_value).buffer);
    const regulator = unpackGenes(activity.regulator, effect.length);
    const group = unpackGenes(activity.group, effect.length);
    return {regulator, group, effect, q, rows: sortedBy([...effect.keys()], (row) => effect[row], true)};
});

const geneByName = remembered(() => new Map(report.names.map((name, gene) => [name, gene])));
const shownActivity = () => report.activities[Number(view.get("activity"))] ?? report.activities[0];

/** A regulator that a network on the page has leads to its edges.
 *  @param {string} name */
function regulatorCell(name) {
    const gene = geneByName(null).get(name);
    if (gene === undefined) return name;
    return button(name, () => {
        view.choose({genes: name});
        byId("search").focus({preventScroll: true});
        byId("network-section").scrollIntoView();
    });
}

/** @param {Activity} activity @returns {Column<number>[]} */
function markerColumns(activity) {
    const {regulator, group, effect, q} = markersOf(activity);
    const regulatorKeys = activity.regulators.map(sortingName), groupKeys = activity.groups.map(sortingName);
    return [
        {heading: "Regulator", kind: "name", key: (row) => regulatorKeys[regulator[row]],
         show: (row) => regulatorCell(activity.regulators[regulator[row]])},
        {heading: "Group", kind: "list", key: (row) => groupKeys[group[row]],
         show: (row) => activity.groups[group[row]]},
        {...numberColumn("Effect", (row) => effect[row]), hint: "Mean activity in the group, less that in the rest"},
        numberColumn("q-value", (row) => q[row]),
    ];
}

/** @param {Activity} activity */
function introduceActivity(activity) {
    const {statistic, by} = activity.record ?? {};
    byId("activity-summary").textContent =
        `${activity.path ?? activity.label}: ${plural(activity.regulators.length, "regulator")} in ` +
        `${plural(activity.groups.length, "group")}${by ? ` of ${by}` : ""}` +
        `${statistic ? `, by ${statistic}` : ""}.` +
        (activity.cut ? " This page holds only the largest effects." : "");
    fillList("activity-notes", activity.notes ?? []);
    fillFigures("heat-map", activity.figure ? [activity.figure] : [], [`${activity.label}_activity`]);
    byId("group").replaceChildren(new Option("all", ""),
                                  ...sortedBy([...activity.groups.keys()], (i) => sortingName(activity.groups[i]), false)
                                      .map((i) => new Option(activity.groups[i], String(i))));
}

class ActivitySection {
    constructor() {
        /** @type {Table<number>} */ this.table = new Table("markers", 20);
        /** @type {Activity | undefined} */ this.lastShown = undefined;
        this.subject = "";
        byId("activity-section").hidden = !report.activities.length;
        byId("activity-chooser").hidden = report.activities.length < 2;
        byId("activity").append(...report.activities.map(({label}, i) => new Option(label, String(i))));
        byId("activity").addEventListener("change", () => view.choose({activity: field("activity").value, group: null}));
        byId("group").addEventListener("change", () => view.choose({group: field("group").value || null}));
        byId("regulator").addEventListener(
            "input", () => view.choose({regulator: field("regulator").value || null}, "regulator"));
        byId("save-markers").addEventListener("click", () => this.save());
    }

    show() {
        const activity = shownActivity();
        const [group, part] = [view.get("group") ?? "", view.get("regulator") ?? ""];
        const subject = JSON.stringify([report.activities.indexOf(activity), group, part,
                                        view.get("sort.markers"), view.get("page.markers")]);
        if (!activity || subject === this.subject) return this.table.fit();
        if (activity !== this.lastShown) introduceActivity(activity);
        [this.lastShown, this.subject] = [activity, subject];
        fillField(field("activity"), String(report.activities.indexOf(activity)));
        fillField(field("group"), group);
        fillField(field("regulator"), part);
        const markers = markersOf(activity), terms = part.toLowerCase().split(/[,;\s]+/).filter(Boolean);
        const isWanted = activity.regulators.map(
            (name) => !terms.length || terms.some((term) => name.toLowerCase().includes(term)));
        this.table.show(markerColumns(activity), markers.rows.filter(
            (row) => isWanted[markers.regulator[row]] && (!group || markers.group[row] === Number(group))));
    }

    save() {
        const activity = shownActivity(), {regulator, group, effect, q} = markersOf(activity);
        saveTable(`${activity.label}_markers.tsv`, ["regulator", "group", "effect", "q_value"], this.table.rows,
                  (row) => [asField(activity.regulators[regulator[row]]), asField(activity.groups[group[row]]),
                            asNumber(effect[row]), Number.isNaN(q[row]) ? "NA" : q[row]].join("\t"));
    }
}
