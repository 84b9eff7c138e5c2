import { html, marker, percent, rectangle } from "./draw.js";
import { Globe } from "./globe.js";

const MOST_SHOWN = 120;
const WEBCAM_PAUSE_MS = 60;

const $ = (id) => document.getElementById(id);
const globe = new Globe($("globe"));
const video = html("video", { muted: true, playsInline: true });

let objects = new Map();
/** The picture on show: its file, and its bitmap if the browser can decode it. */
let current = null;
let predictions = [];
let chosen = 0;
let box = null;
let background = null;
let stream = null;
/** Counts requests, so that a slow answer cannot replace a newer one. */
let latest = 0;

function tell(message) {
  $("message").textContent = message;
  $("message").hidden = !message;
}

async function call(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The server does not answer.");
  });
  $("login").hidden = response.status !== 401;
  if (response.status === 401) throw new Error(token ? "That is not this server's token." : "");
  const content = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  if (!response.ok) throw new Error(content.detail);
  return content;
}

async function loadObjects() {
  const list = await call("objects");
  objects = new Map(list.map((object) => [object.name, object]));
  const portrait = ({ name, picture }) =>
    html("figure", { title: name }, html("img", { src: picture, alt: "" }), html("figcaption", {}, name));
  $("objects").replaceChildren(...list.slice(0, MOST_SHOWN).map(portrait));
  $("total").textContent = list.length > MOST_SHOWN ? `the first ${MOST_SHOWN} of ${list.length}` : list.length;
  $("catalogue").hidden = false;
  tell("");
}

async function ask(file) {
  const request = ++latest;
  const body = new FormData();
  body.set("image", file);
  body.set("all", $("all").checked && !box);
  body.set("closed_set", $("closed").checked);
  if (box) body.set("box", box.join(","));
  if (background) body.set("background", background);
  const [answer, decoded] = await Promise.allSettled([
    call("predict", { method: "POST", body }),
    createImageBitmap(file),
  ]);
  if (request !== latest) return decoded.value?.close();
  current?.bitmap?.close();
  current = { file, bitmap: decoded.value };
  predictions = answer.value ?? [];
  tell(answer.reason?.message ?? "");
  showPicture();
  showAnswers();
}

function showPicture() {
  const { bitmap } = current;
  $("frame").hidden = !bitmap;
  $("prompt").hidden = Boolean(bitmap);
  if (!bitmap) {
    $("hint").textContent = predictions.length ? "This browser cannot show that picture." : "";
    return;
  }
  $("hint").textContent = box ? "Click the picture to drop the box." : "In clutter, drag a box round the object.";
  $("frame").style.setProperty("--aspect", bitmap.width / bitmap.height);
  const shrink = Math.min(1, 1600 / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.ceil(side * shrink));
  Object.assign($("picture"), { width, height }).getContext("2d").drawImage(bitmap, 0, 0, width, height);
  showOverlay();
}

const zoom = () => $("frame").clientWidth / current.bitmap.width;

function showOverlay() {
  if (!current?.bitmap) return;
  const markers = predictions.filter((prediction) => prediction.box).map((prediction) => marker(prediction, zoom()));
  $("overlay").replaceChildren(...markers, ...(box ? [rectangle(box, zoom(), { class: "drawn" })] : []));
}

function showAnswers() {
  if (chosen >= predictions.length) chosen = 0;
  $("answers").replaceChildren(...predictions.map(answerCard));
  globe.show(predictions[chosen], objects.get(predictions[chosen]?.object)?.viewpoints ?? []);
}

function answerCard(prediction, index) {
  const card = $("answer").content.firstElementChild.cloneNode(true);
  const part = (selector) => card.querySelector(selector);
  const { object, nearest, confidence } = prediction;
  card.ariaPressed = index === chosen;
  card.classList.toggle("unknown", object === null);
  part(".name").textContent = object ?? (nearest === null ? "Nothing found" : "Unknown object");
  part(".confidence").textContent = object === null ? "" : `${percent(confidence)} sure`;
  part(".meter span").style.width = percent(confidence);
  if (objects.has(object)) part("img").src = objects.get(object).picture;
  else part("img").remove();
  for (const name of ["azimuth", "elevation", "roll", "radius"].filter((name) => prediction[name] !== null)) {
    const angle = `${Math.round(prediction[name] * 10) / 10}°`;
    part(".angles").append(html("span", {}, html("b", {}, name === "radius" ? `±${angle}` : angle), name));
  }
  part(".detail").textContent = detail(prediction);
  const choose = () => {
    chosen = index;
    showAnswers();
  };
  // Under a webcam the card is replaced between a press and its release, and so never gets a click.
  card.addEventListener("pointerdown", choose);
  card.addEventListener("click", choose);
  return card;
}

function detail({ object, nearest, confidence, alternatives }) {
  if (object === null) return nearest === null ? "" : `The nearest is ${nearest}, at ${percent(confidence)}.`;
  const describe = (pose) => `${Math.round(pose.azimuth)}° / ${Math.round(pose.elevation)}° (${percent(pose.probability)})`;
  return alternatives?.length ? `Or from ${alternatives.map(describe).join(", ")}` : "";
}

function askAgain() {
  if (current && !stream) ask(current.file);
}

function open(file) {
  if (!file) return;
  stopWebcam();
  box = null;
  ask(file);
}

function snapshot() {
  const canvas = html("canvas", { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d").drawImage(video, 0, 0);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92));
}

async function startWebcam() {
  if (!navigator.mediaDevices) throw new Error("browsers offer it only on localhost or over HTTPS");
  const mine = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
  stopWebcam();
  stream = video.srcObject = mine;
  mine.getVideoTracks()[0].addEventListener("ended", stopWebcam);
  await video.play();
  box = null;
  $("webcam").textContent = "Stop the webcam";
  $("background").hidden = false;
  // One frame at a time, so that a slow server lowers the rate and builds no queue.
  while (stream === mine) {
    const frame = await snapshot();
    if (frame && stream === mine) await ask(frame);
    await new Promise((resolve) => setTimeout(() => requestAnimationFrame(resolve), WEBCAM_PAUSE_MS));
  }
}

function stopWebcam() {
  stream?.getTracks().forEach((track) => track.stop());
  stream = null;
  setBackground(null);
  $("webcam").textContent = "Use the webcam";
  $("background").hidden = true;
}

function setBackground(picture) {
  background = picture;
  $("background").textContent = `${picture ? "Forget" : "Remember"} the empty scene`;
}

/** Let the user drag a box over the picture. A click alone takes it away. */
function dragBox(start) {
  if (start.pointerType === "touch" || start.button !== 0) return;
  const frame = $("frame");
  const { left, top, width, height } = frame.getBoundingClientRect();
  const within = (value, limit) => Math.round(Math.max(0, Math.min(limit, value)) / zoom());
  const place = (event) => [within(event.clientX - left, width), within(event.clientY - top, height)];
  const [x0, y0] = place(start);
  box = null;
  frame.setPointerCapture(start.pointerId);
  frame.onpointermove = (event) => {
    const [x, y] = place(event);
    const size = [Math.abs(x - x0), Math.abs(y - y0)];
    box = Math.min(...size) > 4 ? [Math.min(x, x0), Math.min(y, y0), ...size] : null;
    showOverlay();
  };
  frame.onlostpointercapture = () => {
    frame.onpointermove = null;
    askAgain();
  };
}

$("choose").addEventListener("click", () => $("file").click());
$("file").addEventListener("change", ({ target }) => {
  open(target.files[0]);
  // Otherwise choosing the same file again would be no change.
  target.value = "";
});
$("webcam").addEventListener("click", () =>
  stream ? stopWebcam() : startWebcam().catch((error) => tell(`The webcam cannot be used: ${error.message}`)),
);
$("background").addEventListener("click", async () => setBackground(background ? null : await snapshot()));
$("all").addEventListener("change", askAgain);
$("closed").addEventListener("change", askAgain);
$("frame").addEventListener("pointerdown", dragBox);
new ResizeObserver(showOverlay).observe($("frame"));
$("login").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", $("token").value.trim());
  loadObjects().then(askAgain, (error) => tell(error.message));
});
document.addEventListener("paste", (event) => open(event.clipboardData.files[0]));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") open(event.dataTransfer.files[0]);
  });
}

loadObjects().catch((error) => tell(error.message));
