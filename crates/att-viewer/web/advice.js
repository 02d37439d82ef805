// The panel of advice, with the rest of the summary below it.

/** @import { Cursor } from "att/cursor" */
/** @import { Page } from "att/state" */
/** @import { Advice, DispatchPage } from "att/types" */
import { byId, link, make, withCode } from "att/dom";
import { addressOf, counted, fileName, keyOf, percent } from "att/format";
import { rateElements, summaryElements } from "att/summary";

const SHOWN_PLACES = 3;

/**
 * Shows what an item without instructions is about: a wave's life, or the whole dispatch.
 * @param {Page} page
 * @param {Advice} item
 */
function showWhole(page, item) {
  const begin = page.engine?.begin ?? 0;
  const lifetime = item.rule === "short_waves" ? Math.round(item.evidence.lifetime_cycles) : 0;
  page.go({ key: "", cursor: null, at: null, view: lifetime ? [begin, begin + 2 * lifetime] : null });
}

/**
 * @param {Cursor} cursor
 * @param {DispatchPage} dispatch
 * @param {Advice} item
 */
function itemElement(cursor, dispatch, item) {
  const { advice, code_object: ownObject } = dispatch.summary;
  const [first] = item.locations;
  const heading = link(
    () => (first ? cursor.showMoment(keyOf(first)) : showWhole(cursor.page, item)),
    make("span", "title", ...withCode(item.title)),
    make("span", "bound", `up to ${percent(item.gain_bound_share)}`),
  );
  heading.title = `The rule ${item.rule}, and the most of the kernel's time that its remedy can save`;
  const places = item.locations.map((at) => {
    const frame = at.source.find((one) => one.line > 0);
    const line = frame ? ` (${fileName(frame.file)}:${frame.line})` : "";
    const text = `${addressOf(keyOf(at), ownObject)} ${at.instruction?.split(" ")[0] ?? ""}${line}`;
    const place = link(() => cursor.showMoment(keyOf(at)), text);
    place.classList.add("place");
    return place;
  });
  const rest = places.splice(SHOWN_PLACES);
  const more = make("details", "", make("summary", "", counted(rest.length, "more place")), ...rest);
  const titles = item.overlaps.map((rule) => `“${advice.find((one) => one.rule === rule)?.title ?? rule}”`);
  const shared = titles.length
    ? ` It shares cycles with ${new Intl.ListFormat("en-GB").format(titles)}.`
    : "";
  const remedy = make("details", "", make("summary", "", "What to change"), ...withCode(item.remedy));
  remedy.open = item === advice[0];
  const message = make("p", "message", ...withCode(item.message + shared));
  return make("div", "item", heading, message, make("div", "", ...places), rest.length ? more : "", remedy);
}

/**
 * What has to be known before any advice is believed.
 * @param {Page} page
 */
function banners({ capture, dispatch }) {
  const sample = dispatch?.summary.poor_sample;
  const isFlawed = capture?.messages.some(({ level }) => level !== "note");
  const texts = [
    capture?.provisional,
    dispatch?.absence && `There is no advice for this dispatch: ${dispatch.absence}`,
    sample && `${sample.message} Capture it again: ${sample.remedy}.`,
    isFlawed && "The capture has flaws. They are listed at the end of this panel.",
  ];
  return texts.flatMap((text) => (text ? [make("p", "banner", ...withCode(text))] : []));
}

/** @param {Cursor} cursor */
function draw(cursor) {
  const { page } = cursor;
  const { capture, dispatch } = page;
  const panel = byId("advice", HTMLElement);
  if (!capture || !dispatch) {
    const lack = `This file has no room for this dispatch. \`att view\` has all, and \`att report --dispatch ${page.entry?.name}\` writes a file for it.`;
    return panel.replaceChildren(make("p", "note", ...withCode(page.isLoading ? "Measuring…" : lack)));
  }
  const { advice, outlook } = dispatch.summary;
  panel.replaceChildren(
    ...banners(page),
    ...rateElements(dispatch),
    ...advice.map((item) => itemElement(cursor, dispatch, item)),
    dispatch.absence ? "" : make("p", "", ...withCode(outlook.message)),
    ...summaryElements(cursor, capture, dispatch),
  );
}

/** @param {Cursor} cursor */
export function showAdvice(cursor) {
  cursor.page.watch([], () => draw(cursor));
}
