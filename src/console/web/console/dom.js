// Builds elements, and brings a page up to date without disturbing its user. Text stays text:
// nothing here or elsewhere parses markup.

/** @typedef {Node | string | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */

const SVG_TAGS = new Set(["svg", "rect", "line", "circle", "polyline"]);

/** @type {WeakMap<Node, Record<string, unknown>>} */
const properties = new WeakMap();

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (!child) return [];
  return [typeof child === "string" ? new Text(child) : child];
}

/**
 * Makes an element: `h("a.quiet", {href}, "text")`. Functions and objects become its properties,
 * and the rest its attributes. A `data-key` tells it from its siblings across calls to `patch`.
 * @param {string} selector
 * @param {Record<string, unknown>} attributes
 * @param {Children} children
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const namespace = SVG_TAGS.has(tag) ? "2000/svg" : "1999/xhtml";
  const element = /** @type {HTMLElement} */ (
    document.createElementNS(`http://www.w3.org/${namespace}`, tag)
  );
  if (classes.length) element.classList.add(...classes);
  /** @type {Record<string, unknown>} */
  const own = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value instanceof Object) own[name] = value;
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  properties.set(element, own);
  element.append(...nodesOf(children));
  Object.assign(element, own);
  return element;
}

/**
 * Gives `parent` these children. Elements that are already there are kept, and with them the
 * focus, the selection and whatever is being typed.
 * @param {Element} parent
 * @param {Children} children
 */
export function patch(parent, ...children) {
  const focused = document.activeElement;
  merge(parent, nodesOf(children));
  // Moving an element takes its focus away.
  if (focused instanceof HTMLElement && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
}

/** @param {Node} node */
const identityOf = (node) =>
  node instanceof Element
    ? node.nodeName + (node.getAttribute("data-key") ?? node.getAttribute("class"))
    : node.nodeName;

/**
 * @param {Element} parent
 * @param {Node[]} wanted
 */
function merge(parent, wanted) {
  const spare = [...parent.childNodes];
  const nodes = wanted.map((fresh) => {
    const at = spare.findIndex((old) => identityOf(old) === identityOf(fresh));
    return at < 0 ? fresh : update(spare.splice(at, 1)[0], fresh);
  });
  for (const node of spare) node.remove();
  nodes.forEach((node, at) => {
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  });
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function update(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const name of fresh.getAttributeNames()) {
    const value = fresh.getAttribute(name) ?? "";
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  // A custom element looks after its own children.
  if (!old.localName.includes("-")) merge(old, [...fresh.childNodes]);
  return Object.assign(old, properties.get(fresh));
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
