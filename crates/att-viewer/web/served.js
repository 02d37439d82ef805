// The data of `att view`, from the server that the page came from.

/** @import { Backend } from "att/backend" */
/** @import { CapturePage } from "att/types" */

const POLL_MS = 300;

/**
 * @param {string} question
 * @param {Record<string, string | number | boolean | null>} given
 */
async function ask(question, given = {}) {
  const known = Object.entries(given).filter(([, value]) => value !== null);
  const query = new URLSearchParams(known.map(([name, value]) => [name, String(value)]));
  const response = await fetch(`${question}?${query}`).catch(() => {
    throw new Error("`att view` no longer answers. Start it again, and open the address that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @returns {Backend} */
export function served() {
  /** @type {?CapturePage} */
  let capture = null;
  return {
    async capture(meanwhile) {
      for (let delay = 20; ; delay = Math.min(2 * delay, POLL_MS)) {
        const status = await ask("status");
        if (status.error) throw new Error(status.error);
        if (status.is_ready) break;
        meanwhile(status.progress, status.first_trace);
        await new Promise((resume) => setTimeout(resume, delay));
      }
      return (capture = await ask("capture"));
    },
    picture: ({ trace }, view, columns) =>
      ask("timeline", { trace, from: view && view[0], to: view && view[1], columns }),
    totals: ({ trace }, [from, to], wave, position) => ask("totals", { trace, from, to, wave, position }),
    find: ({ trace }, search, position) => ask("find", { trace, position, ...search }),
    source: (dispatch, file) =>
      ask("source", { dispatch, file: capture?.dispatches[dispatch].listing.files[file] ?? "" }),
  };
}
