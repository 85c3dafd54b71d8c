// What is on screen is all in the address, as in #/front?module=home, so it can be shared.

/**
 * What a page is drawn from.
 * @typedef {{overview: Overview, module: ModuleStatus, params: URLSearchParams}} View
 */

export function currentAddress() {
  const [, page = "front", query] = /^#\/(\w+)(?:\?(.*))?/.exec(location.hash) ?? [];
  return { page, params: new URLSearchParams(query) };
}

/**
 * The address of another page, for the same module unless `params` names one.
 * @param {string} page
 * @param {Record<string, string>} params
 */
export function addressOf(page, params = {}) {
  const module = currentAddress().params.get("module") ?? "";
  const query = new URLSearchParams(Object.entries({ module, ...params }).filter(([, v]) => v));
  return `#/${page}?${query}`.replace(/\?$/, "");
}

/** @param {Record<string, string>} changes An empty value removes its parameter. */
export function changeView(changes) {
  const { page, params } = currentAddress();
  location.hash = addressOf(page, { ...Object.fromEntries(params), ...changes });
}

/** Has the page drawn again now. */
export const redraw = () => window.dispatchEvent(new Event("redraw"));
