"""Uses a report in Chromium as a reader would, with no network."""
import os
import shutil
import time
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in ["--headless", "--disable-gpu", "--disable-quic", "--disable-background-networking",
                     "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND",
                     "--disable-dev-shm-usage", *["--no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.run, self.send = self.driver.execute_script, self.driver.execute_cdp_cmd

    def open(self, path, width=1200):
        self.send("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": os.getcwd()})
        self.resize(width)
        self.driver.get(Path(path).resolve().as_uri())

    def resize(self, width, height=900):
        self.send("Emulation.setDeviceMetricsOverride",
                  {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.next_frame()

    def next_frame(self):
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def faults(self):
        """Errors, refused requests and the like since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def find(self, selector, text=None):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".find((node) => arguments[1] === null || node.textContent === arguments[1])",
                        selector, text)

    def each(self, selector, expression):
        return self.run(f"return [...document.querySelectorAll(arguments[0])].map((node) => {expression})", selector)

    def texts(self, selector):
        """Of the elements that can be seen."""
        return [text for text in self.each(selector, "node.getClientRects().length ? node.textContent : null")
                if text is not None]

    def boxes(self, selector):
        return self.each(selector, "node.getBoundingClientRect().toJSON()")

    def rows(self, table):
        headings = self.texts(f"#{table} th")
        return [dict(zip(headings, cells))
                for cells in self.each(f"#{table} tbody tr", "[...node.cells].map((cell) => cell.textContent)")]

    def value(self, selector):
        return self.each(selector, "node.value")[0]

    def click(self, selector, text=None):
        self.find(selector, text).click()

    def paste(self, selector, text):
        """In place of what the field holds."""
        self.run("arguments[0].focus(); arguments[0].select()", field := self.find(selector))
        if text == "":
            field.send_keys(Keys.DELETE)
        else:
            self.send("Input.insertText", {"text": str(text)})

    def save(self, name, selector, text=None):
        """Clicks, and waits for the file."""
        Path(name).unlink(missing_ok=True)
        self.click(selector, text)
        deadline = time.monotonic() + 30
        while not (Path(name).exists() and Path(name).stat().st_size):
            assert time.monotonic() < deadline, f"{name} was not saved: {os.listdir()}"
            time.sleep(0.02)
        return Path(name)
