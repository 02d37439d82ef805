// What the pointer does in the timeline.

/** @import { Cursor } from "att/cursor" */
/** @import { LaneStack } from "att/stack" */
/** @import { Timeline } from "att/timeline" */
import { describePoint } from "att/describe";
import { hideTooltip, showTooltip } from "att/tooltip";

/** The pointer has to move so far before a click becomes a drag. */
const DRAG_PIXELS = 4;

/** So much of the wheel zooms by a factor of two. */
const WHEEL_PIXELS_PER_DOUBLING = 200;

export class Pointer {
  /**
   * @param {Timeline} timeline
   * @param {Cursor} cursor
   */
  constructor(timeline, cursor) {
    this.timeline = timeline;
    this.cursor = cursor;
    /** @type {?{x: number, y: number, view: [number, number], measures: boolean, hasMoved: boolean}} */
    this.drag = null;
    /** Where on the screen it is, while it is over the lanes. @type {?number} */
    this.x = null;
    this.listen(timeline.axis, null);
    for (const stack of [timeline.pinned, timeline.others]) this.listen(stack.canvas, stack);
    timeline.page.watch(["view"], hideTooltip);
  }

  /** The time that it points at. */
  get time() {
    return this.x === null ? null : this.timeline.timeAt(this.x);
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {?LaneStack} stack The axis has none.
   */
  listen(canvas, stack) {
    const { timeline } = this;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      const measures = event.shiftKey || !stack;
      this.drag = { x: event.clientX, y: event.clientY, view: timeline.view, measures, hasMoved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      this.x = event.clientX;
      if (this.drag) return this.moveDrag(event, stack);
      const lane = stack?.laneAt(event);
      const { scene, page } = timeline;
      showTooltip(
        event,
        lane && scene ? describePoint(page, scene, lane, timeline.timeAt(event.clientX)) : [],
      );
    });
    canvas.addEventListener("pointerleave", () => {
      this.x = null;
      hideTooltip();
    });
    canvas.addEventListener("pointercancel", () => this.endDrag());
    canvas.addEventListener("pointerup", (event) => {
      const isClick = this.drag?.hasMoved === false;
      const range = timeline.dragged;
      const lane = stack?.laneAt(event);
      this.endDrag();
      if (range) timeline.page.go({ range });
      else if (isClick && lane) this.cursor.click(lane, timeline.timeAt(event.clientX));
    });
    canvas.addEventListener("dblclick", (event) => {
      if (stack?.laneAt(event)?.kind === "slot") this.cursor.chooseWave();
    });
    canvas.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
  }

  endDrag() {
    this.drag = null;
    this.timeline.dragged = null;
  }

  /**
   * @param {PointerEvent} event
   * @param {?LaneStack} stack
   */
  moveDrag(event, stack) {
    const { drag, timeline } = this;
    if (!drag) return;
    drag.hasMoved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) >= DRAG_PIXELS;
    if (!drag.hasMoved) return;
    hideTooltip();
    if (drag.measures) {
      const [from, to] = [drag.x, event.clientX]
        .map((x) => timeline.timeAt(x))
        .sort((one, other) => one - other);
      timeline.dragged = [from, Math.max(to, from + 1)];
      return timeline.draw();
    }
    const [from, to] = drag.view;
    timeline.show(from - ((event.clientX - drag.x) / timeline.axis.clientWidth) * (to - from), to - from);
    if (stack) stack.element.scrollTop -= event.movementY;
  }

  /**
   * The wheel by itself scrolls, as everywhere else.
   * @param {WheelEvent} event
   */
  turnWheel(event) {
    const { timeline } = this;
    const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || event.metaKey)
      timeline.zoom(2 ** (event.deltaY / WHEEL_PIXELS_PER_DOUBLING), timeline.timeAt(event.clientX));
    else if (isSideways) timeline.pan((event.deltaX || event.deltaY) / timeline.axis.clientWidth);
    else return;
    event.preventDefault();
  }
}
