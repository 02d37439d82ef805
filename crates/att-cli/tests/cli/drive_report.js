// Uses the report as a person would. Anything but "driven" on the console fails the test.

/** @param {string} text Something that the listing has to show. */
function drive(text) {
  const all = selector => [...document.querySelectorAll(selector)], [canvas] = all("canvas");
  const pixels = () => canvas.toDataURL(), marked = box => all(`#${box} .marked`).length;
  console.assert(all("#listing")[0].textContent.includes(text) && all("img").length === 0, "text stays text");

  const whole = pixels(), { left, top } = canvas.getBoundingClientRect(), at = { clientX: left + 300, clientY: top + 30 };
  canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: -600, ...at }));
  const zoomed = pixels();
  canvas.dispatchEvent(new PointerEvent("pointermove", { buttons: 1, movementX: -80, ...at }));
  console.assert(new Set([whole, zoomed, pixels()]).size === 3, "zooming and panning redraw");
  canvas.dispatchEvent(new PointerEvent("pointermove", { ...at, clientY: canvas.getBoundingClientRect().top + 30 }));
  console.assert(/wave \d+ of/.test(all("#probe")[0].textContent), "the pointer names a wave");
  all("#zoom-all")[0].click();
  console.assert(pixels() === whole, "All goes back");

  all("#loops .link")[0].click();
  console.assert(marked("listing") > 10, "a loop marks its body");
  all("#findings .link")[0].click();
  console.assert(marked("listing") === 1, "a finding marks its instruction");
  for (const line of all("#source .link")) {
    line.click();
    console.assert(marked("source") === 1 && marked("listing") > 0, "a source line marks its instructions");
  }
  console.log("driven");
}
