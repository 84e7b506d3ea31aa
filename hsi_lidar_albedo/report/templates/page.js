"use strict";
// Values under the pointer, and the wipe. parts.html writes the elements that this reads.

const readout = document.getElementById("readout");
const decodedPlanes = new Map();

function planeBytes(plane) {
  if (!decodedPlanes.has(plane)) {
    const bytes = Uint8Array.from(atob(plane.textContent), (letter) => letter.charCodeAt(0));
    decodedPlanes.set(plane, new DataView(bytes.buffer));
  }
  return decodedPlanes.get(plane);
}

function halfFloat(bits) {
  const sign = bits & 0x8000 ? -1 : 1, exponent = (bits >> 10) & 31, fraction = (bits & 1023) / 1024;
  if (exponent === 31) return NaN;
  return sign * (exponent ? 2 ** (exponent - 15) * (1 + fraction) : 2 ** -14 * fraction);
}

function describe(plane, pixel) {
  const bytes = planeBytes(plane), { label, names } = plane.dataset;
  if (names) return `${label}: ${JSON.parse(names)[bytes.getUint8(pixel)]}`;
  const channels = Number(plane.dataset.channels);
  const values = Array.from({ length: channels }, (_, channel) =>
    halfFloat(bytes.getUint16(2 * (pixel * channels + channel), true)));
  const digits = channels === 1 ? 2 : 3;
  return `${label}: ${values.some(Number.isNaN) ? "none" : values.map((v) => v.toFixed(digits)).join(" ")}`;
}

function showValues(event) {
  const picture = event.target.closest("[data-probe]");
  readout.hidden = !picture;
  if (!picture) return;
  const planes = picture.dataset.probe.split(" ").map((id) => document.getElementById(id));
  const [rows, columns, step] = planes[0].dataset.grid.split(" ").map(Number);
  const box = picture.getBoundingClientRect();
  const cell = (fraction, count) => Math.min(count - 1, Math.max(0, Math.floor(fraction * count)));
  const column = cell((event.clientX - box.left) / box.width, columns);
  const row = cell((event.clientY - box.top) / box.height, rows);
  const lines = planes.map((plane) => describe(plane, row * columns + column));
  readout.textContent = [`x ${column * step}, y ${row * step}`, ...lines].join("\n");
  readout.style.left = `${Math.min(event.clientX + 16, innerWidth - readout.offsetWidth - 20)}px`;
  readout.style.top = `${Math.min(event.clientY + 16, innerHeight - readout.offsetHeight)}px`;
}

document.addEventListener("pointermove", showValues);
document.addEventListener("input", ({ target }) =>
  target.previousElementSibling.style.setProperty("--split", `${target.value}%`));
