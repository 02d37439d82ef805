// The data of `att view`, from the server that the page came from.

/** @import { Backend, Subject } from "att/backend" */
/** @import { ServerStatus } from "att/types" */
/** @typedef {Record<string, string | number | boolean | null>} Arguments */

const FIRST_POLL_MS = 20;
const POLL_MS = 150;

/**
 * @param {string} question
 * @param {Arguments} given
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

/**
 * @param {string} question
 * @param {Subject} subject
 * @param {Arguments} given
 */
function askAbout(question, { dispatch, engine }, given) {
  const { position } = dispatch.summary;
  return ask(question, { dispatch: dispatch.id, trace: engine.trace, position, ...given });
}

/** @type {Backend["read"]} */
async function read(take, progress) {
  let hasCapture = false;
  for (let delay = FIRST_POLL_MS; ; delay = Math.min(2 * delay, POLL_MS)) {
    /** @type {ServerStatus} */
    const status = await ask("status");
    if (status.error) throw new Error(status.error);
    if (status.is_ready) return take(await ask("capture"));
    if (status.has_capture && !hasCapture) await take(await ask("capture"));
    hasCapture = status.has_capture;
    progress(status.progress);
    await new Promise((resume) => setTimeout(resume, delay));
  }
}

/** @returns {Backend} */
export function served() {
  return {
    read,
    dispatch: (id) => ask("dispatch", { dispatch: id }),
    picture: (subject, [from, to], columns) => askAbout("timeline", subject, { from, to, columns }),
    totals: (subject, [from, to], wave) => askAbout("totals", subject, { from, to, wave }),
    find: (subject, search) => askAbout("find", subject, search),
    iterations: (subject, loop, wave, [from, to]) =>
      askAbout("iterations", subject, { loop_index: loop, wave, from, to }),
    source: ({ id, listing }, file) => ask("source", { dispatch: id, file: listing.files[file] }),
  };
}
