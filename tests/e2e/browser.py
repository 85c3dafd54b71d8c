"""Headless Chromium, for pages on loopback."""

import json
import os
import shutil
from collections.abc import Callable
from typing import Any, TypeVar

from harness import wait_for
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service

DESKTOP = (1360, 900)
PHONE = (375, 740)
FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)

T = TypeVar("T")


def _program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise FileNotFoundError(f"{name} is not on the PATH")
    return path


class Browser:
    """Elements are named by CSS selectors."""

    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = _program("chromium")
        # Chromium will not start as root with its sandbox on.
        for flag in FLAGS + (("--no-sandbox",) if os.geteuid() == 0 else ()):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver: Any = webdriver.Chrome(
            service=Service(_program("chromedriver")), options=options
        )
        self.resize(DESKTOP)

    def resize(self, size: tuple[int, int]) -> None:
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def run(self, script: str, *arguments: Any) -> Any:
        return self.driver.execute_script(script, *arguments)

    def until(self, probe: Callable[[], T | None]) -> T:
        def steady_probe() -> T | None:
            try:
                return probe()
            except StaleElementReferenceException:
                return None

        try:
            return wait_for(steady_probe)
        except TimeoutError as error:
            raise TimeoutError(f"{error}; the page says:\n{self.texts('body')[0]}") from None

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)"
        return list(self.run(script, selector))

    def find(self, selector: str, text: str = "") -> Any:
        """Waits for an element that holds `text`."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .find((element) => element.textContent.includes(arguments[1]))"""
        return self.until(lambda: self.run(script, selector, text))

    def press(self, *keys: str) -> None:
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def complaints(self) -> list[str]:
        """Errors and warnings since the last call, breaches of the security policy among them."""
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["level"] in ("SEVERE", "WARNING")]

    def requests(self) -> list[dict[str, Any]]:
        """Those that pages have made since the last call, each with its `url` and `postData`."""
        log = self.driver.get_log("performance")
        events = [json.loads(entry["message"])["message"] for entry in log]
        sent = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
        return [params["request"] for params in sent if params["documentURL"].startswith("http")]
