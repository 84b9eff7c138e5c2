// Making elements, and drawing answers over the picture. Text only ever goes in as text nodes.

const SVG = "http://www.w3.org/2000/svg";

export function html(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Rounded down, so that a doubt never reads as 100% and an unknown never as 50%. */
export const percent = (share) => `${Math.floor(share * 100 + 1e-9)}%`;

export function rectangle(box, zoom, attributes = {}) {
  const [x, y, width, height] = box.map((value) => value * zoom);
  return svg("rect", { x, y, width, height, rx: 5, ...attributes });
}

/** A prediction's box, name and axes, at `zoom` screen pixels to one of the picture's. */
export function marker(prediction, zoom) {
  const [x, y, width, height] = prediction.box.map((value) => value * zoom);
  const name = prediction.object === null ? "unknown" : `${prediction.object} ${percent(prediction.confidence)}`;
  const rotation = prediction.object_to_camera?.rotation;
  return svg(
    "g",
    { class: prediction.object === null ? "unknown" : "known" },
    rectangle(prediction.box, zoom),
    ...(rotation ? axes(rotation, x + width / 2, y + height / 2, 0.2 * (width + height)) : []),
    svg("text", { class: "name", filter: "url(#tag)", x: x + 4, y: y > 26 ? y - 13 : y + 16 }, name),
  );
}

/** The rotation's columns are the object's axes as the camera sees them. The farthest is drawn first. */
function axes([across, down, away], x1, y1, length) {
  return [0, 1, 2]
    .sort((a, b) => away[b] - away[a])
    .map((axis) => {
      const line = { x1, y1, x2: x1 + length * across[axis], y2: y1 + length * down[axis] };
      const past = 13 / (Math.hypot(across[axis], down[axis]) || 1);
      return svg(
        "g",
        { class: `axis${axis}` },
        svg("line", { ...line, class: "outline" }),
        svg("line", line),
        svg("text", { x: line.x2 + past * across[axis], y: line.y2 + past * down[axis] }, "XYZ"[axis]),
      );
    });
}
