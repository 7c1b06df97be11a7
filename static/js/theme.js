// The theme follows the system until the reader chooses one.

const THEMES = ["system", "light", "dark"];

/** @param {string | null} theme */
function applyTheme(theme) {
  root.dataset.theme = THEMES.find((known) => known === theme) ?? "system";
  document.getElementById("theme")?.replaceChildren(`Theme: ${root.dataset.theme}`);
  dispatchEvent(new Event("themechange"));
}

function startThemeSwitch() {
  applyTheme(saved.get("theme"));
  // A page that returns from the back cache has missed any change.
  addEventListener("pageshow", (event) => event.persisted && applyTheme(saved.get("theme")));
  byId("theme").addEventListener("click", () => {
    const next = THEMES[(THEMES.indexOf(root.dataset.theme ?? "") + 1) % THEMES.length];
    saved.set("theme", next);
    applyTheme(next);
  });
}
