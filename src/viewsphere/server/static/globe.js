// The viewing sphere, with the object at its centre and viewpoints on its surface. Dragging turns it.

import { percent, svg } from "./draw.js";

const RADIUS = 138;
const radians = (degrees) => (degrees * Math.PI) / 180;
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const clamp = (value, limit) => Math.max(-limit, Math.min(limit, value));
const turn = Array.from({ length: 73 }, (_, step) => step * 5);

function direction(azimuth, elevation) {
  const [around, up] = [radians(azimuth), radians(elevation)];
  return [Math.cos(up) * Math.cos(around), Math.cos(up) * Math.sin(around), Math.sin(up)];
}

/** Right, down and outwards, for someone who looks at the centre from a viewpoint. */
function basis({ azimuth, elevation }) {
  return [direction(azimuth + 90, 0), direction(azimuth, elevation - 90), direction(azimuth, elevation)];
}

/** The directions that lie `angle` degrees from a viewpoint. */
function circleAround(viewpoint, angle) {
  const [right, down, out] = basis(viewpoint);
  return turn.map((around) => {
    const local = direction(around, 90 - angle);
    return [0, 1, 2].map((axis) => dot(local, [right[axis], down[axis], out[axis]]));
  });
}

export class Globe {
  #element;
  #eye = { azimuth: 30, elevation: 20 };
  #training = [];
  #answer = null;

  constructor(element) {
    this.#element = element;
    element.addEventListener("pointerdown", (event) => element.setPointerCapture(event.pointerId));
    element.addEventListener("pointermove", (event) => {
      if (!element.hasPointerCapture(event.pointerId)) return;
      this.#eye.azimuth -= event.movementX / 2;
      this.#eye.elevation = clamp(this.#eye.elevation + event.movementY / 2, 89);
      this.#draw();
    });
    this.#draw();
  }

  /** Show a prediction, if there is one, among the [azimuth, elevation] of its object's training views. */
  show(prediction, training) {
    const answer = prediction?.azimuth == null ? null : prediction;
    // The sphere turns only when the answer would be out of sight, so that it holds still under a webcam.
    if (answer && dot(basis(answer)[2], basis(this.#eye)[2]) < 0.45) {
      this.#eye = { azimuth: answer.azimuth - 35, elevation: answer.elevation < -10 ? -25 : 25 };
    }
    this.#answer = answer;
    this.#training = training;
    this.#draw();
  }

  #draw() {
    const eye = basis(this.#eye);
    const project = (vector) => eye.map((axis) => RADIUS * dot(axis, vector));
    this.#element.replaceChildren(
      svg("circle", { class: "ball", r: RADIUS }),
      ...grid(project),
      ...this.#training.map((angles) => spot(project(direction(...angles)), "trained", 2)),
      ...[0, 1, 2].map((axis) => arrow(project([0, 1, 2].map((other) => (other === axis ? 0.4 : 0))), axis)),
      ...(this.#answer ? viewpoints(this.#answer, project) : []),
    );
  }
}

function spot([cx, cy, depth], kind, r, ...children) {
  return svg("circle", { class: depth < 0 ? `${kind} far` : kind, cx, cy, r }, ...children);
}

function arrow([x, y], axis) {
  return svg(
    "g",
    { class: `axis${axis}` },
    svg("line", { class: "axis", x2: x, y2: y }),
    svg("text", { class: "letter", x: 1.2 * x, y: 1.2 * y }, "XYZ"[axis]),
  );
}

/** Parallels and meridians, each split into its near and its far part. */
function grid(project) {
  const parallels = [-60, -30, 0, 30, 60].map((level) => [{ azimuth: 0, elevation: 90 }, 90 - level, level === 0]);
  const meridians = [0, 45, 90, 135].map((azimuth) => [{ azimuth, elevation: 0 }, 90, false]);
  return [...parallels, ...meridians].flatMap(([pole, angle, isEquator]) => {
    const points = circleAround(pole, angle).map(project);
    const parts = { near: "", far: "" };
    points.slice(1).forEach(([x, y, depth], index) => {
      parts[depth < 0 ? "far" : "near"] += `M${points[index][0]} ${points[index][1]}L${x} ${y}`;
    });
    return Object.entries(parts).map(([side, d]) => svg("path", { class: `grid ${side} ${isEquator ? "equator" : ""}`, d }));
  });
}

function viewpoints(answer, project) {
  const place = (pose) => project(direction(pose.azimuth, pose.elevation));
  const [x2, y2] = place(answer);
  // A cap wider than a hemisphere has no outline that encloses it: the whole ball is tinted instead.
  const reach = answer.radius > 90 ? turn.map((around) => direction(around, 0).map((value) => RADIUS * value)) : null;
  const outline = reach ?? circleAround(answer, answer.radius ?? 0).map(project);
  return [
    svg("line", { class: "sight", x2, y2 }),
    svg("polygon", { class: "reach", points: outline.map(([x, y]) => `${x},${y}`).join(" ") }),
    ...(answer.alternatives ?? []).map((pose) =>
      spot(place(pose), "alternative", 3.5 + 5 * Math.sqrt(pose.probability), svg("title", {}, percent(pose.probability))),
    ),
    spot(place(answer), "answer", 7),
  ];
}
