// A table that sorts by any column with a `key`.

/**
 * A column is {title, key, cell, number}; `cell` defaults to the key.
 * `itemOf` gives what a click on a row selects. `table.filter(test)` hides the other rows.
 */
function table(columns, records, itemOf) {
  const rows = records.map((record) => {
    const item = itemOf?.(record);
    const choose = item ? {
      tabindex: 0,
      onclick: () => selection.set(item),
      onkeydown: (event) => event.key === "Enter" && event.target.matches("tr") && selection.set(item),
    } : {};
    const cells = columns.map(({ key, cell = key, number }) => html("td", { class: number ? "number" : null }, cell(record)));
    return { record, item, element: html("tr", choose, cells) };
  });
  const body = html("tbody", {}, rows.map((row) => row.element));

  function sortBy({ key, number }, header) {
    const current = header.getAttribute("aria-sort");
    const descending = current ? current === "ascending" : Boolean(number);
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const compare = number ? (a, b) => (a ?? -1) - (b ?? -1) : new Intl.Collator("en", { numeric: true }).compare;
    const sorted = [...rows].sort((a, b) => (descending ? -1 : 1) * compare(key(a.record), key(b.record)));
    fill(body, {}, sorted.map((row) => row.element));
  }

  const headers = columns.map((column, index) =>
    html("th", { class: column.number ? "number" : null },
      column.key ? html("button", { onclick: () => sortBy(column, headers[index]) }, column.title) : column.title));
  if (itemOf)
    selection.follow((item) => rows.forEach((row) => row.element.classList.toggle("selected", Boolean(item) && row.item === item)));
  return Object.assign(html("table", {}, html("thead", {}, html("tr", {}, headers)), body), {
    filter: (test) => rows.forEach((row) => { row.element.hidden = !test(row.record); }),
  });
}

/** A numeric column whose values may be absent. */
const numberColumn = (title, key, format = String) =>
  ({ title, key, number: true, cell: (record) => (key(record) == null ? "–" : format(key(record))) });
