// Numbers, times and names as an editor reads them.

/** @param {number | string} value */
export const whole = (value) => Math.round(Number(value)).toLocaleString("en");

/** @param {number} value */
export const figure = (value) =>
  Math.abs(value) >= 100
    ? whole(value)
    : value.toLocaleString("en", { maximumSignificantDigits: 3 });

/** @param {number} share */
export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;

/**
 * @param {number} value
 * @param {(size: number) => string} format
 */
export const signed = (value, format) => (value < 0 ? "−" : "+") + format(Math.abs(value));

/**
 * @param {number} count
 * @param {string} one
 */
export const counted = (count, one, many = `${one}s`) =>
  `${whole(count)} ${Math.round(count) === 1 ? one : many}`;

/** @param {string | number} time */
export const clock = (time) => new Date(time).toLocaleTimeString([], { timeStyle: "short" });

/** @param {string | number} time */
export const moment = (time) =>
  new Date(time).toLocaleString([], {
    day: "numeric",
    month: "short",
    hour: "numeric",
    minute: "2-digit",
  });

/** @param {number} seconds */
export function span(seconds) {
  if (seconds < 3570) return counted(seconds / 60, "minute");
  return seconds <= 172_800 ? counted(seconds / 3600, "hour") : counted(seconds / 86_400, "day");
}

/** "return_visits" as "Return visits". */
export const words = (/** @type {string} */ name) =>
  name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/**
 * Reads "device=phone, region=north".
 * @param {string} text
 * @returns {Record<string, string>}
 */
export function parseAttributes(text) {
  const pairs = text.split(",").filter((pair) => pair.trim());
  return Object.fromEntries(
    pairs.map((pair) => {
      const parts = /^\s*([^=]*[^=\s])\s*=\s*(.*\S)\s*$/.exec(pair);
      if (!parts) throw new Error(`Write “${pair.trim()}” as name=value, such as device=phone.`);
      return parts.slice(1);
    }),
  );
}

/** @param {Record<string, string>} attributes */
export const formatAttributes = (attributes) =>
  Object.entries(attributes)
    .map((pair) => pair.join("="))
    .join(", ");
