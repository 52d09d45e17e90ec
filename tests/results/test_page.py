"""Uses the report in Chromium with real keys and clicks, and opens it in Firefox."""
import csv
import itertools
import json
import re
import shutil
import subprocess
import xml.etree.ElementTree as xml
from pathlib import Path

import h5py
import numpy as np
import pytest

from support.networks import (AWKWARD, chain_records, gene_names, plain_pairs, random_scores, strings,
                              write_result, write_rows)
from support.program import grapnel

pytest.importorskip("selenium")
from selenium.webdriver import ActionChains, Keys
from support.browser import Browser

SVG = "{http://www.w3.org/2000/svg}"
ENSEMBL = [f"ENSG{141500 + i:011}.{i % 9 + 1}" for i in range(60)]


@pytest.fixture(scope="module")
def chromium():
    if not shutil.which("chromedriver"):
        pytest.skip("ChromeDriver is not installed")
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium):
    yield chromium
    assert chromium.faults() == []


def report(*inputs):
    grapnel("report", *inputs, "-o", "report.html")
    return "report.html"


def pairs(page):
    return [{row["Gene"], row["Partner"]} for row in page.rows("edges")]


def ranked_pairs(scores, names):
    return [{names[i], names[j]} for i, j in sorted(np.argwhere(np.triu(scores)), key=lambda at: -scores[tuple(at)])]


def two_results():
    """An undirected result that is the better, behind a posterior that did not converge."""
    rng = np.random.default_rng(4)
    scores, posterior = random_scores(rng, len(AWKWARD)), random_scores(rng, len(AWKWARD), False) / 2
    write_result("<b>clr.h5", scores, AWKWARD, signs=np.sign(scores - 0.5), q_value=(1 - scores) / 8,
                 support=scores / 2, warnings=strings("<img src=x onerror=alert(2)> is constant"))
    write_result("posterior.h5", posterior, AWKWARD, True, **chain_records(rng, converged=0))
    write_rows("truth.tsv", ranked_pairs(scores, AWKWARD)[:5])
    return scores, posterior, ["posterior.h5", "<b>clr.h5", "--truth", "truth.tsv", "--undirected"]


def test_warnings_and_the_best_method_come_first(page):
    *_, inputs = two_results()
    page.open(report(*inputs))
    assert set(re.findall(r"https?://[\w./]+", Path("report.html").read_text())) == {"http://www.w3.org/2000/svg"}
    first, second = page.texts("#warnings li")
    assert page.texts("h2")[0] == "Warnings" and first.startswith("posterior: the sampler did not converge")
    assert second == "<b>clr: <img src=x onerror=alert(2)> is constant"
    worse, better = json.loads(grapnel("validate", *inputs, "--json").stdout)["networks"]
    assert [(row["Network"], row["AUPR"]) for row in page.rows("validation")] == [
        ("<b>clr best", f"{better['aupr']:.3f}"), ("posterior", f"{worse['aupr']:.3f}")]
    assert page.texts("#summary")[0].startswith("<b>clr.h5") and not page.texts("#doubt, #diagnostics li")
    page.click("#validation button", "posterior")
    assert page.texts("#doubt") == ["not converged"] and page.texts("#diagnostics li")[0].startswith("Not yet")
    assert "2% to 40%" in page.texts("#diagnostics")[0]


def test_table_picture_and_hubs_agree_on_each_pair(page):
    scores, names = random_scores(np.random.default_rng(5), 6, False), gene_names(6)
    page.open(report(write_result("net.h5", scores, directed=True, command="infer")))
    for least in 0, 0.7:
        page.paste("#threshold", least)
        wanted = sorted((edge for edge in plain_pairs(scores, names) if edge[2] >= least), key=lambda edge: -edge[2])
        links = [f"{source} {'→' if arrow else '–'} {target}" for source, target, _, arrow in wanted]
        assert [f"{row['Gene']} {row['Link']} {row['Partner']}" for row in page.rows("edges")] == links
        assert [text.split(":")[0] for text in page.each("#view .edge title", "node.textContent")] == links[::-1]
        assert 0 < len(page.boxes("#view polygon")) == sum(edge[3] for edge in wanted) < len(wanted)
        ends = [gene for edge in wanted for gene in edge[:2]]
        assert {row["Gene"]: int(row["Partners"]) for row in page.rows("hubs")} == {gene: ends.count(gene) for gene in ends}
        regulons = {source: [edge[1] for edge in wanted if edge[3] and edge[0] == source] for source, *_, arrow in wanted if arrow}
        assert {row["Regulator"]: row["Best targets"].split(", ") for row in page.rows("regulons")} == regulons
    lines = page.save("net_regulons.gmt", "#save-regulons").read_text().splitlines()
    assert {line.split("\t")[0]: line.split("\t")[2:] for line in lines} == regulons


def test_a_posterior_shows_probabilities_and_their_errors(page):
    probability, error = np.array([[0, 0.48, 0.9], [0.47, 0, 0.3], [0, 0, 0]]), np.zeros((3, 3))
    source, target = probability.nonzero()
    error[source, target] = 0.002, 0.001, 0.04, 0.001
    edges = dict(source=source, target=target, probability=probability[source, target],
                 mc_error=error[source, target], rhat=np.ones(4), ess=np.full(4, 900))
    page.open(report(write_result("net.h5", probability, directed=True, mc_error=error,
                                  **{f"edges/{name}": values for name, values in edges.items()})))
    assert page.rows("edges") == [dict(zip(
        ["Rank", "Gene", "Link", "Partner", "Probability", "Forward", "Reverse", "Error", "Settled"], row.split()))
        for row in ["1 G1 – G2 0.95 0.48 0.47 ±0.04 no", "2 G1 → G3 0.9 0.9 0 ±0.001 yes"]]
    assert "may not have converged" in page.texts("#warnings li")[0]
    for keys, value in (Keys.UP, "0.55"), (Keys.UP * 12, "1"), (Keys.DOWN * 2, "0.9"):
        page.find("#threshold").send_keys(keys)
        assert page.value("#threshold") == value
    assert len(pairs(page)) == 2
    page.click("[name='only.settled'] option", "yes")
    assert pairs(page) == [{"G1", "G3"}]


def test_a_healthy_run_gets_no_advice(page):
    grapnel("simulate", "--genes", 6, "--samples", 50, "-o", ".")
    grapnel("sample", "expression.tsv", "--threads", 1, "-o", "posterior.h5")
    page.open(report("posterior.h5"))
    said = page.texts("#diagnostics")[0]
    assert said.startswith("Yes") and "orders" in said and "try" not in said and not page.texts("#warnings li")
    assert {row["Settled"] for row in page.rows("edges")} == {"yes"}


def test_filters_sorting_and_pages(page):
    scores, _, inputs = two_results()
    ranked = ranked_pairs(scores, AWKWARD)
    page.open(report(*inputs))
    for row in page.rows("edges")[:8]:
        page.paste("#threshold", row["Score"])
        assert pairs(page) == ranked[:int(row["Rank"])]
    page.paste("#threshold", "")
    page.click("#edges + .pager button", "Next")
    assert pairs(page) == ranked[20:40]
    page.paste("#top", 7)
    assert pairs(page) == ranked[:7] and len(page.boxes("#view .edge")) == 7
    for order in ranked[:7], ranked[6::-1]:
        page.click("#edges th button", "Score")
        assert pairs(page) == order
    page.click("#reset")
    page.paste("[name='only.q_value']", page.rows("edges")[4]["q-value"])
    assert pairs(page) == ranked[:5]
    page.paste("[name='only.support']", page.rows("edges")[2]["Support"])
    assert pairs(page) == ranked[:3]
    page.find("#slider").send_keys(Keys.HOME)
    assert pairs(page) == ranked[:1]


def test_searching(page):
    names = AWKWARD + ENSEMBL[:1] + gene_names(387)
    scores = random_scores(np.random.default_rng(8), 400, zeros=0)
    scores[-2], scores[:, -2], scores[-1], scores[:, -1] = scores[-2] / 100, scores[:, -2] / 100, 0, 0
    page.open(report(write_result("net.h5", scores, names)))
    found = lambda: set(page.each("#view .found title", "node.textContent"))
    overview = page.value("#threshold")
    page.paste("#search", "G1")
    assert page.value("#threshold") == overview and pairs(page)
    page.paste("#search", "g386")
    assert pairs(page) == [{"G386", names[other]} for other in np.argsort(-scores[-2])[:10]]
    assert not page.texts("#not-found")
    page.paste("#search", 'a,b\r\n"G1"\nG387\nTP53\nG\na b\nENSG00000141500\n')
    assert page.texts("#not-found") == ["Not found in this result: TP53, G. In the result, but with no edge: G387."]
    assert found() == {"a,b", "G1", "a b", ENSEMBL[0]}
    page.paste("#search", "G2 G3, ALERT(")
    assert found() == {"G2", "G3", AWKWARD[0]} and page.texts("#not-found") == ["Found only as part of a name: ALERT(."]
    page.send("Browser.grantPermissions", {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]})
    page.run("return navigator.clipboard.writeText(arguments[0])", "\r\n".join(gene_names(300) + ["G", "a b"]))
    page.find("#search").send_keys(Keys.CONTROL, "a", "v")
    assert page.texts("#not-found") == ["Not found in this result: G."] and "301 matching" in page.texts("#status")[0]
    page.paste("#search", "nothing")
    assert pairs(page) == [] and not page.texts("#picture")


def test_the_view_survives(page):
    page.open(report(*two_results()[2]))
    look = lambda: (page.value("#result"), page.value("#search"), page.value("#threshold"), page.rows("edges"),
                    page.each("#view", "node.getAttribute('viewBox')"))
    start = look()
    page.find("#search").send_keys("a,b")
    searched = look()
    page.paste("#threshold", 0.3)
    page.click("#edges th button", "Partner")
    chosen = look()
    page.click("#result option", "posterior")
    assert page.value("#search") == "a,b" and page.value("#threshold") == "0.5"
    page.click("#result option", "<b>clr (best)")
    assert look() == chosen
    page.click("#zoom-in")
    zoomed = look()
    page.driver.refresh()
    assert look() == zoomed != chosen
    for steps, earlier in (2, chosen), (1, searched), (1, start):
        for _ in range(steps):
            page.driver.back()
        assert look() == earlier


def test_zoom_pan_and_the_keyboard(page):
    page.open(report(*two_results()[2]))
    page.run("document.querySelector('#picture').scrollIntoView()")
    before = page.boxes("#view rect")[0]
    page.click("#zoom-in")
    zoomed = page.boxes("#view rect")[0]
    assert zoomed["width"] == pytest.approx(1.5 * before["width"], rel=0.02)
    ActionChains(page.driver, 0).drag_and_drop_by_offset(page.find("#view"), 60, -20).perform()
    moved = page.boxes("#view rect")[0]
    assert (moved["x"] - zoomed["x"], moved["y"] - zoomed["y"]) == pytest.approx((60, -20), abs=1)
    assert page.value("#search") == ""
    page.click("#zoom-reset")
    assert page.boxes("#view rect")[0] == before
    page.click("#view text", "it's")
    assert page.value("#search") == "it's"

    page.resize(1200, 400)
    for table in "edges", "hubs":
        gene = page.rows(table)[-1]["Gene"]
        page.find(f"#{table} tbody tr:last-child button").send_keys(Keys.ENTER)
        assert page.value("#search") == page.driver.switch_to.active_element.text == gene
        for _ in range(12):
            assert page.boxes("#chooser")[0]["bottom"] <= page.boxes(":focus")[0]["top"] < 400
            page.driver.switch_to.active_element.send_keys(Keys.SHIFT, Keys.TAB)
            if not page.boxes("table :focus"):
                break


def test_saving(page):
    scores, _, inputs = two_results()
    page.open(report(*inputs))
    page.paste("#top", 30)
    saved = page.save("_b_clr_edges.tsv", "#save-edges")
    header, *rows = csv.reader(saved.open(newline=""), delimiter="\t")
    assert header == ["source", "target", "score", "directed", "sign", "q_value", "support"]
    assert "'=1+1" in saved.read_text() and not any(name[0] == "=" for row in rows for name in row)
    for source in saved, "<b>clr.h5":
        grapnel("export", source, "--top", 30, "--format", "beeline", "-o", f"{Path(source).suffix[1:]}.out")
    assert Path("tsv.out").read_text() == Path("h5.out").read_text() and len(rows) == 30

    texts = lambda path: {text.text for text in xml.parse(path).iter(SVG + "text")}
    assert texts(page.save("_b_clr_network.svg", "#save-picture")) > set(AWKWARD)
    assert "Precision" in texts(page.save("pr.svg", "#curves button"))


def test_networks_by_group(page):
    rng, names = np.random.default_rng(10), gene_names(9)
    groups = {"B <cells>": (random_scores(rng, 9), names), "T": (random_scores(rng, 8), names[:0:-1])}
    for i, (level, (scores, genes)) in enumerate(groups.items()):
        with h5py.File(write_result(f"net{i}.h5", scores, genes), "a") as result:
            result.attrs.update(by="type", level=level, n_samples=40 + i)
    page.open(report("net0.h5", "net1.h5"))
    page.paste("#top", 12)
    (own, _), (other, genes) = groups.values()
    for row in page.rows("edges"):
        if "G1" in (row["Gene"], row["Partner"]):
            assert row["In T"] == "no gene"
        else:
            assert float(row["In T"].replace("no edge", "0")) == pytest.approx(
                other[genes.index(row["Gene"]), genes.index(row["Partner"])], rel=1e-3)
    shared = sum(pair in ranked_pairs(other, genes)[:12] for pair in ranked_pairs(own, names)[:12])
    assert [(row["type"], row["Samples"], row["Shared"]) for row in page.rows("peer-table")] == [
        ("B <cells>", "40", "12"), ("T", "41", str(shared))]
    page.click("#peer-table button", "T")
    assert "In B <cells>" in page.rows("edges")[0]


def test_activity_by_group(page):
    grapnel("simulate", "--genes", 80, "--samples", 60, "--batches", 3, "-o", ".")
    for output in "activity.h5", "markers.tsv":
        grapnel("activity", "expression.tsv", "--network", "truth.tsv", "--metadata", "samples.tsv", "--by", "batch",
                "-o", output)
    read = lambda path: [(row["regulator"], row["group"], float(row["effect"]), float(row["q_value"]))
                         for row in csv.DictReader(open(path), delimiter="\t")]
    markers = sorted(read("markers.tsv"), key=lambda row: -row[2])
    regulator, group, *_ = markers[0]
    for inputs in ["markers.tsv"], ["truth.tsv", "activity.h5"]:
        page.open(report(*inputs))
        assert regulator in page.texts("#heat-map text") and bool(page.texts("#edges")) == (len(inputs) == 2)
        assert [(row["Regulator"], row["Group"]) for row in page.rows("markers")] == [row[:2] for row in markers[:20]]
    page.click("#group option", group)
    assert read(page.save("activity_markers.tsv", "#save-markers")) == [
        pytest.approx(row, rel=1e-6, abs=0) for row in markers if row[1] == group]
    page.click("#markers button", regulator)
    assert pairs(page) and all(regulator in pair for pair in pairs(page))


@pytest.mark.parametrize("by, output", [("condition", "changed.h5"), ("batch", "changed.tsv")])
def test_a_comparison(page, by, output):
    grapnel("simulate", "--genes", 30, "--samples", 240, "--conditions", 2, "--batches", 3, "-o", ".")
    for path in {output, "changed.tsv"}:
        grapnel("compare", "expression.tsv", "--metadata", "samples.tsv", "--by", by, "--rewired", "rewired.tsv", "-o", path)
    edges, rewired = (list(csv.DictReader(open(path), delimiter="\t")) for path in ("changed.tsv", "rewired.tsv"))
    significant = [edge for edge in edges if float(edge["q_value"]) <= 0.05]
    page.open(report(output))
    assert pairs(page) == [{edge["source"], edge["target"]} for edge in significant[:20]]
    assert [row["Gene"] for row in page.rows("hubs")] == [row["regulator"] for row in rewired[:10]]
    assert bool(significant) == (by == "condition")
    if significant:
        first = sum(abs(float(edge["strength_control"])) > abs(float(edge["strength_treated"])) for edge in significant)
        assert f"{first} stronger in control" in page.texts("#status")[0] and len(page.boxes("#view .edge path")) == first
    page.paste("[name='only.q_value']", "")
    for row, edge in zip(page.rows("edges"), edges[:20], strict=True):
        assert row["In"] == edge.get("group", "control")
        assert float(row[f"r in {row['In']}"]) == pytest.approx(float(edge[f"strength_{row['In']}"]), rel=1e-3)


def test_known_and_new_edges(page):
    write_rows("net.tsv", [("source", "target", "score", "directed", "known", "effect"),
                           "AB9112", "BC8103", "CB1110", "CD7104", "DC6110"])
    page.open(report("net.tsv"))
    assert [(row["Known"], row["Effect"]) for row in page.rows("edges")] == [("yes", "2"), ("no", "3"), ("yes", "4")]
    assert len(page.boxes("#view .edge path")) == 2 and "2 known, 1 new" in page.texts("#status")[0]
    page.click("[name='only.known'] option", "no")
    assert pairs(page) == [{"B", "C"}]


def test_narrow_windows(page):
    rng = np.random.default_rng(9)
    scores = random_scores(rng, 60, False)
    page.open(report(write_result("net.h5", scores, ENSEMBL, True, np.ones((60, 60)), mc_error=scores / 99,
                                  **chain_records(rng))))
    drawn = []
    for width in 1200, 800, 400:
        page.resize(width)
        labels, frame = page.boxes("#view text"), page.boxes("#view")[0]
        drawn.append(len(labels))
        assert set(page.texts("#view text")) <= set(ENSEMBL)
        assert all(box["height"] >= 9 for box in labels + page.boxes("#trace text") if box["width"] > box["height"])
        assert all(frame["left"] <= box["left"] and box["right"] <= frame["right"] for box in labels)
        assert all(box["right"] <= width for box in page.boxes("td, th, input, textarea"))
        assert not any(page.each("td, td button", "node.scrollWidth > node.clientWidth"))
        for a, b in itertools.combinations(labels, 2):
            assert a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]
    assert drawn[0] > drawn[1] > drawn[2] > 5
    page.resize(1)


@pytest.mark.skipif(not shutil.which("firefox-esr"), reason="Firefox is not installed")
def test_firefox_opens_the_page():
    scores, _, inputs = two_results()
    probe = """<script>
        for (const [id, value] of [["search", "a,b"], ["threshold", "0"]])
            Object.assign(document.getElementById(id), {value}).dispatchEvent(new Event("input"));
        dump(`seen ${JSON.stringify([document.querySelectorAll("#view .edge").length,
                                     document.querySelectorAll("#edges tbody tr").length,
                                     document.querySelectorAll("#curves svg").length])}\\n`);
        </script></body>"""
    Path("probed.html").write_text(Path(report(*inputs)).read_text().replace("</body>", probe))
    Path("profile").mkdir()
    Path("profile/user.js").write_text("".join(f'user_pref("{name}", {value});\n' for name, value in [
        ("browser.dom.window.dump.enabled", "true"), ("network.dns.disabled", "true"), ("network.proxy.type", 0),
        ("network.captive-portal-service.enabled", "false"), ("network.connectivity-service.enabled", "false")]))
    done = subprocess.run(["firefox-esr", "--headless", "--no-remote", "--profile", "profile", "--screenshot",
                           Path("page.png").resolve(), Path("probed.html").resolve().as_uri()],
                          capture_output=True, text=True, timeout=120, check=True)
    partners = (scores[AWKWARD.index("a,b")] > 0).sum()
    assert json.loads(re.search("^seen (.*)", done.stdout, re.M)[1]) == [partners, partners, 2]
