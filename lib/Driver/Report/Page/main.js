// The tabs. The address's fragment names one, and each is built when it is first shown.

const tabs = Object.entries({
  Summary: summaryView,
  Graph: graphView,
  Transposes: transposesView,
  Convolutions: convolutionsView,
  Memory: memoryView,
  Kernels: kernelsView,
  ...(profile ? { Profile: profileView } : {}),
}).map(([title, build]) => {
  const id = title.toLowerCase();
  return { id, build, link: html("a", { href: `#${id}` }, title), section: html("section", { id, hidden: "" }) };
});

function showTab() {
  const shown = tabs.find((tab) => `#${tab.id}` === location.hash) ?? tabs[0];
  for (const tab of tabs) {
    tab.section.hidden = tab !== shown;
    if (tab === shown) tab.link.setAttribute("aria-current", "page");
    else tab.link.removeAttribute("aria-current");
  }
  if (!shown.section.hasChildNodes()) fill(shown.section, {}, [shown.build()]);
}

document.title = `${details.model} · Ingot report`;
document.getElementById("model").textContent = details.model;
document.getElementById("target").textContent = `${report.target} · ${report.precision}`;
fill(document.getElementById("tabs"), {}, tabs.map((tab) => tab.link));
fill(document.getElementById("views"), {}, tabs.map((tab) => tab.section));
startInspector(document.getElementById("inspector"));
addEventListener("hashchange", showTab);
addEventListener("keydown", (event) => event.key === "Escape" && selection.set(null));
showTab();
