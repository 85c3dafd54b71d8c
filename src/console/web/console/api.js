// Calls to lede's HTTP API.

const PATIENCE_MS = 20_000;

/** The daemon did not answer, as opposed to refusing. */
export class Unreachable extends Error {}

/**
 * @template {keyof Replies} Method
 * @param {Method} method
 * @param {object} request
 * @returns {Promise<Replies[Method]>}
 */
export async function call(method, request = {}) {
  let reply;
  try {
    const response = await fetch(`../v1/${method}`, {
      method: "POST",
      body: JSON.stringify(request),
      signal: AbortSignal.timeout(PATIENCE_MS),
      // Events are also sent as a page closes.
      keepalive: method === "feedback",
    });
    reply = await response.json();
  } catch {
    throw new Unreachable("lede is not answering.");
  }
  if (reply.error) throw new Error(reply.error.message);
  return reply;
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
