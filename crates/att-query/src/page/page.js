
// The summary, and the choice of dispatch and engine.

const report = JSON.parse(part("data").textContent);
const timeline = new Timeline(part("timeline"), part("probe"));

/** @param {string} tag @param {string} colour @returns {HTMLElement} */
function swatch(tag, colour) {
  const made = element(tag, "");
  made.style.background = `var(--${colour})`;
  return made;
}

/** @param {HTMLSelectElement} select @param {string[]} names @param {(index: number) => void} choose */
function offer(select, names, choose) {
  select.replaceChildren(...names.map(name => element("option", "", name)));
  select.hidden = names.length < 2;
  select.onchange = () => choose(select.selectedIndex);
  choose(0);
}

/** @param {[string, string, number][]} classes */
function showTime(classes) {
  const present = classes.filter(([, , share]) => share > 0);
  part("time").replaceChildren(...present.map(([name, label, share]) => {
    const slice = Object.assign(swatch("span", name), { title: label });
    slice.style.flex = `${share} 1 0`;
    return slice;
  }));
  part("time-legend").replaceChildren(...present.map(([name, label, share]) =>
    element("span", "", swatch("i", name), `${label} ${(100 * share).toFixed(1)}%`)));
}

/** @param {object} dispatch */
function show(dispatch) {
  document.title = dispatch.title;
  part("title").textContent = report.dispatches.length > 1 ? "" : dispatch.title;
  part("notes").textContent = [report.note, ...dispatch.notes].filter(Boolean).join(" ");
  part("facts").replaceChildren(...dispatch.facts.flatMap(([label, fact]) => [element("dt", "", label), element("dd", "", fact)]));
  showTime(dispatch.time);
  const listing = new Listing(dispatch);
  const goTo = address => () => {
    listing.select(address);
    part("listing").scrollIntoView({ block: "center" });
  };
  part("findings").replaceChildren(...dispatch.findings.map(({ headline, evidence, address }) => element("li", "",
    address ? link(headline, goTo(address)) : element("span", "", headline), ...evidence.map(line => element("p", "muted", line)))));
  offer(part("engine"), dispatch.engines.map(({ name }) => name), index => timeline.show(dispatch.engines[index], dispatch.occupancy));
}

part("state-legend").append(...STATES.map(([colour, label]) => element("span", "", swatch("i", colour), label)));
part("zoom-in").onclick = () => timeline.zoom(0.5);
part("zoom-out").onclick = () => timeline.zoom(2);
part("zoom-all").onclick = () => timeline.zoom(Infinity);
offer(part("dispatch"), report.dispatches.map(({ title }) => title), index => show(report.dispatches[index]));
