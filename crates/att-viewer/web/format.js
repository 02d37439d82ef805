// Numbers and places in words, as `att` prints them.

/** @import { Location } from "att/types" */

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const DECIMAL = new Intl.NumberFormat("en-US", { minimumFractionDigits: 1, maximumFractionDigits: 1 });

/**
 * Always with one decimal, so that the digits of a column line up.
 * @param {number} number
 */
export function decimal(number) {
  return DECIMAL.format(number);
}

/** @param {number} number */
export function grouped(number) {
  return GROUPED.format(number);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  const ending = noun.endsWith("ch") ? "es" : "s";
  return `${grouped(count)} ${noun}${count === 1 ? "" : ending}`;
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
 * A background that fills `share` of a cell from the right, and in a paler colour up to `withInlined`.
 * @param {number} share
 * @param {number} [withInlined]
 */
export function heatBar(share, withInlined = share) {
  const [own, all] = [share, withInlined].map((part) => `${100 * Math.min(1, part)}%`);
  return `linear-gradient(to left, var(--heat) ${own}, var(--inlined-heat) ${own} ${all}, transparent ${all})`;
}
