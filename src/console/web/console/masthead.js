// The bar at the top of every page.

import { byId, h } from "./dom.js";
import { askName, knownName } from "./editor.js";
import { PAGES } from "./pages.js";
import { addressOf, redraw } from "./view.js";

let paused = false;

export const isPaused = () => paused;

function togglePause() {
  paused = !paused;
  redraw();
}

/** @param {{name: string}} current */
export const masthead = (current) => [
  h("button.skip", { onclick: () => byId("page").focus() }, "Skip to the page"),
  h("span.brand", {}, "lede"),
  h(
    "nav",
    { "aria-label": "Pages" },
    PAGES.map(({ name, title }) =>
      h("a", { href: addressOf(name), "aria-current": name === current.name && "page" }, title),
    ),
  ),
  h(
    "button.live",
    { onclick: togglePause, "data-paused": paused, title: paused ? "Resume" : "Pause updates" },
    paused ? "Paused" : "Live",
  ),
  h(
    "button.editor",
    { onclick: () => askName().then(redraw), title: "The name on your changes" },
    knownName() || "Your name",
  ),
];
