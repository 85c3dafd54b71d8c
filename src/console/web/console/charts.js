// Chart.js as an element that `patch` can keep up to date.

import { h } from "./dom.js";

/** @typedef {{type: string, data: object, options: object}} ChartConfig */

/** @param {string} name One of the colours in base.css. */
export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

class ChartElement extends HTMLElement {
  /** @type {Chart | undefined} */
  #chart;
  /** @type {ChartConfig | undefined} */
  #config;

  /** @param {ChartConfig} config */
  set config(config) {
    this.#config = config;
    Object.assign(Chart.defaults, { color: colour("muted"), borderColor: colour("line") });
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    if (!this.#chart) return;
    this.#chart.data = config.data;
    this.#chart.options = config.options;
    this.#chart.update();
  }

  connectedCallback() {
    const canvas = document.createElement("canvas");
    this.replaceChildren(canvas);
    this.#chart = this.#config && new Chart(canvas, this.#config);
  }

  disconnectedCallback() {
    this.#chart?.destroy();
    this.#chart = undefined;
  }
}
customElements.define("lede-chart", ChartElement);

/**
 * @param {string} description For those who cannot see it.
 * @param {ChartConfig} config
 */
export function chart(description, config) {
  const options = { animation: false, maintainAspectRatio: false, ...config.options };
  return h("lede-chart", {
    role: "img",
    "aria-label": description,
    config: { ...config, options },
  });
}

export const LEGEND = { position: "bottom", labels: { boxWidth: 10, boxHeight: 10 } };
