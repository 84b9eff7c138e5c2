const table = document.querySelector("#objects");
const rows = [...table.tBodies[0].rows];
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

function sortBy(header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const value = (row) => row.cells[header.cellIndex].dataset.value;
  const compare = header.cellIndex === 0 ? byName : (a, b) => a - b;
  // Cells without a figure go last in either direction.
  rows.sort((a, b) => !value(a) - !value(b) || sign * compare(value(a), value(b)) || 0);
  table.tBodies[0].append(...rows);
}

for (const header of table.tHead.rows[0].cells) header.addEventListener("click", () => sortBy(header));

document.querySelector("#filter")?.addEventListener("input", ({ target }) => {
  const wanted = target.value.toLowerCase();
  for (const row of rows) row.hidden = !row.cells[0].dataset.value.toLowerCase().includes(wanted);
});

const chooser = document.querySelector("#chooser");

function showGlobe(index) {
  chooser.value = index;
  document.querySelectorAll("#sphere .globe").forEach((globe, at) => (globe.hidden = at !== Number(index)));
}

chooser?.addEventListener("change", () => showGlobe(chooser.value));
for (const link of table.querySelectorAll("a")) link.addEventListener("click", () => showGlobe(link.dataset.globe));
