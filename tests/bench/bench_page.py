"""Times each action on a report in Chromium, from the event until the page has been painted,
and counts the CPU time of the page's thread, which other load sways less.
usage, from tests/: python3 -m bench.bench_page [PAGE.html]     (default: as full a page as can be)"""
import os
import statistics
import sys
import tempfile

import numpy as np

from support.browser import Browser
from support.networks import write_result
from support.program import grapnel

TARGET_MS = 200
TIMED = """const done = arguments[arguments.length - 1], start = performance.now();
const find = (selector, text) => [...document.querySelectorAll(selector)].find((n) => !text || n.textContent === text);
const enter = (id, value) => Object.assign(find(id), {value}).dispatchEvent(new Event("input"));
const paste = (id, text, clipboardData = new DataTransfer()) => {
    clipboardData.setData("text/plain", text);
    find(id).select();
    find(id).dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
};
ACTION;
requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));"""
ACTIONS = {
    "no threshold": "enter('#threshold', '')",
    "next page": "find('#edges + .pager button', 'Next').click()",
    "sort by name": "find('#edges th button', 'Partner').click()",
    "search that matches every gene": "enter('#search', 'ens')",
    "sort those by name": "find('#edges th button', 'Gene').click()",
    "sort those by a number": "find('#edges th:last-child button').click()",
    "save those": "find('#save-edges').click()",
    "paste 5,000 names": "paste('#search', report.names.slice(0, 5000).join('\\n'))",
    "click a gene": "find('#hubs td button').click()",
    "clear the search": "enter('#search', '')",
    "keep the best 300": "enter('#top', '300')",
    "zoom": "find('#zoom-in').click()",
    "slide": "enter('#slider', '0.5')",
    "save the picture": "find('#save-picture').click()",
}


def fullest_page(genes=10000):
    rng = np.random.default_rng(1)
    scores = rng.random((genes, genes), np.float32) ** 8 * rng.random((genes, 1), np.float32)
    write_result("net.h5", scores, [f"ENSG{i:011}" for i in range(genes)], True, command="infer",
                 q_value=1 - scores, support=scores)
    grapnel("report", "net.h5", "-o", "report.html")
    return "report.html"


def cpu_ms(browser):
    metrics = browser.send("Performance.getMetrics", {})["metrics"]
    return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def main():
    given = [os.path.abspath(path) for path in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        page, browser = given[0] if given else fullest_page(), Browser()
        times = {name: [] for name in ACTIONS}
        try:
            for _ in range(3):
                browser.driver.get("about:blank")
                browser.open(page)
                browser.send("Performance.disable", {})
                browser.send("Performance.enable", {"timeDomain": "threadTicks"})
                for name, action in ACTIONS.items():
                    before = cpu_ms(browser)
                    taken = browser.driver.execute_async_script(TIMED.replace("ACTION", action))
                    times[name].append((taken, cpu_ms(browser) - before))
                    browser.driver.execute_async_script("setTimeout(arguments[0], 400)")
            print(f"{os.path.getsize(page) / 1e6:.1f} MB, {browser.run('return networkAt(0).count'):,} edges")
        finally:
            browser.driver.quit()
    for name, taken in times.items():
        wall, cpu = map(statistics.median, zip(*taken))
        print(f"{name:32}{wall:6.0f} ms{cpu:6.0f} ms of CPU{'  over the target' * (wall > TARGET_MS)}")


if __name__ == "__main__":
    main()
