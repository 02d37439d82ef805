// Colouring instructions and source text.

import { make } from "att/dom";

/** Each group is named for the class that it gets. */
const ASSEMBLY =
  /(?<mnemonic>^\S+|(?<=:: )\S+)|(?<register>\b(?:[vsa]|ttmp)(?:\d+(?:\.[lh])?\b|\[\d+:\d+\])|\b(?:vcc|exec)(?:_lo|_hi)?\b|\b(?:m0|scc|null)\b)|(?<number>-?\b(?:0x[\da-f]+|\d+(?:\.\d+)?)\b)/g;

/** What C++ and Python have in common is enough to find one's way. */
const SOURCE =
  /(?<comment>\/\/.*|#\s.*)|(?<keyword>\b(?:for|while|if|elif|else|return|def|break|continue)\b)|(?<number>\b\d[\w.]*)/g;

/**
 * @param {string} text
 * @param {RegExp} pattern
 */
function coloured(text, pattern) {
  /** @type {(Node | string)[]} */
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    const kind = Object.entries(match.groups ?? {}).find(([, part]) => part !== undefined)?.[0];
    parts.push(text.slice(end, match.index), make("span", kind ?? "", match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}

/** @param {string} text */
export function colouredInstruction(text) {
  return coloured(text, ASSEMBLY);
}

/** @param {string} text */
export function colouredSource(text) {
  return coloured(text, SOURCE);
}
