"use strict";

// A row of the readout holds a code for each pixel of the maps, in base64: data-width bytes, the
// lowest first. 0 is no value, and 1 is data-least, in units of the last decimal.
const readout = document.getElementById("readout");
const rows = Number(readout.dataset.rows);
const columns = Number(readout.dataset.columns);
const maps = [...document.querySelectorAll(".map")];
const fields = [...readout.rows].map((row) => ({
  row,
  bytes: atob(row.dataset.codes),
  width: Number(row.dataset.width),
  least: Number(row.dataset.least),
  decimals: Number(row.dataset.decimals),
  names: [...row.querySelectorAll("li")].map((item) => item.textContent),
}));

function textAt({ row, bytes, width, least, decimals, names }, pixel) {
  let code = 0;
  for (let i = width - 1; i >= 0; i--) code = 256 * code + bytes.charCodeAt(pixel * width + i);
  if (code === 0) return null;
  const value = (least + code - 1) / 10 ** decimals;
  return names[value] ?? value.toFixed(decimals) + row.dataset.unit;
}

function markerOf(map) {
  return map.parentNode.querySelector(".marker");
}

function hideReadout() {
  readout.hidden = true;
  for (const map of maps) markerOf(map).setAttribute("visibility", "hidden");
}

function showReadout(event) {
  const box = event.target.getBoundingClientRect();
  const cell = (share, count) => Math.min(Math.max(Math.floor(share * count), 0), count - 1);
  const row = cell((event.clientY - box.top) / box.height, rows);
  const column = cell((event.clientX - box.left) / box.width, columns);
  for (const field of fields) {
    const text = textAt(field, row * columns + column);
    field.row.hidden = text === null;
    field.row.querySelector("output").textContent = text;
  }
  for (const map of maps) {
    const marker = markerOf(map);
    const { x, width, height } = map.getBBox();
    marker.setAttribute("cx", x + ((column + 0.5) / columns) * width);
    marker.setAttribute("cy", ((row + 0.5) / rows) * height);
    marker.setAttribute("visibility", "visible");
  }
  readout.hidden = false;
  const gap = 18;
  const { offsetWidth: width, offsetHeight: height } = readout;
  const fitsRight = event.clientX + gap + width < document.documentElement.clientWidth;
  readout.style.left = `${Math.max(0, event.clientX + (fitsRight ? gap : -gap - width))}px`;
  readout.style.top = `${Math.max(0, Math.min(event.clientY + gap, innerHeight - height - 4))}px`;
}

function saveFigure(figure) {
  const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  link.download = `${figure.id}.svg`;
  link.click();
}

for (const map of maps) {
  const figure = map.closest("figure");
  map.addEventListener("pointermove", showReadout);
  map.addEventListener("pointerleave", hideReadout);
  map.addEventListener("click", () => {
    figure.classList.toggle("enlarged");
    figure.scrollIntoView({ block: "nearest" });
  });
}

for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector("button").addEventListener("click", () => saveFigure(figure));
}

document.getElementById("show-boundaries").addEventListener("change", (event) => {
  for (const lines of document.querySelectorAll(".boundaries")) {
    lines.setAttribute("display", event.target.checked ? "inline" : "none");
  }
});

addEventListener("beforeprint", () => {
  for (const section of document.querySelectorAll("details")) section.open = true;
});
