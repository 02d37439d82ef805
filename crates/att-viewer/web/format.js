// Numbers and places in words, as `att` prints them.

/** @import { Location } from "att/types" */

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });

/** @param {number} number */
export function grouped(number) {
  return GROUPED.format(number);
}

/** @param {number} share */
export function percent(share) {
  return `${(100 * share).toFixed(1)}%`;
}

/** @param {Location} at */
export function keyOf(at) {
  return `${at.code_object}:${at.address.toString(16)}`;
}

/**
 * The address in a key, after its code object's id if that is not `own`.
 * @param {string} key
 * @param {number | undefined} own
 */
export function addressOf(key, own) {
  return key.startsWith(`${own}:`) ? key.slice(key.indexOf(":") + 1) : key;
}

/** @param {string} path */
export function fileName(path) {
  return path.split(/[/\\]/).pop() ?? path;
}

/**
 * A background that fills `share` of a cell from the right.
 * @param {number} share
 */
export function heatBar(share) {
  const edge = `${100 * Math.min(1, share)}%`;
  return `linear-gradient(to left, var(--heat) ${edge}, transparent ${edge})`;
}
