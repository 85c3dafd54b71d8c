// Draws the page that the address names, and keeps it fresh while it is in sight.

import { call, messageOf, Unreachable } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { clock } from "./format.js";
import { isPaused, masthead } from "./masthead.js";
import { PAGES } from "./pages.js";
import { currentAddress } from "./view.js";

const main = byId("page");
let timer = 0;
let latestTurn = 0;
let shown = { page: "", hash: "", time: 0 };

async function draw() {
  clearTimeout(timer);
  const turn = ++latestTurn;
  const { page: name, params } = currentAddress();
  const page = PAGES.find((page) => page.name === name) ?? PAGES[0];
  document.title = `${page.title} · lede`;
  patch(byId("masthead"), masthead(page));
  try {
    const overview = await call("list_modules");
    const { modules } = overview;
    const module = modules.find(({ name }) => name === params.get("module")) ?? modules[0];
    const content = await page.render({ overview, module, params });
    if (turn !== latestTurn) return;
    patch(main, h("div", { "data-key": page.name }, content));
    // Controls follow the address when it changes, as it does with the Back button.
    if (shown.hash !== location.hash) main.querySelectorAll("form").forEach((form) => form.reset());
    shown = { page: page.name, hash: location.hash, time: Date.now() };
    patch(byId("trouble"));
  } catch (error) {
    if (turn !== latestTurn) return;
    if (shown.page !== page.name) {
      patch(main);
      shown.page = "";
    }
    const staleness = shown.page && ` What you see is from ${clock(shown.time)}.`;
    const retry = error instanceof Unreachable && !isPaused() && " Trying again…";
    patch(byId("trouble"), messageOf(error), staleness, retry);
  }
  timer = setTimeout(poll, 1000 * page.seconds);
}

function poll() {
  if (!document.hidden && !isPaused()) void draw();
}

window.addEventListener("hashchange", draw);
window.addEventListener("redraw", draw);
document.addEventListener("visibilitychange", poll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
void draw();
