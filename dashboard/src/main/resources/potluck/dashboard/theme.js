// Light or dark, alike in all tabs. It is no module, so that it runs before the page is first drawn.
(() => {
  const KEY = "potluck-theme";
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  // A browser may forbid storage. The choice then lasts as long as this page.
  let unstored = null;

  function chosen() {
    try {
      return unstored ?? localStorage.getItem(KEY);
    } catch {
      return null;
    }
  }

  const apply = () => document.documentElement.classList.toggle("dark", chosen() ? chosen() === "dark" : systemIsDark.matches);

  function choose(theme) {
    try {
      localStorage.setItem(KEY, theme);
    } catch {
      unstored = theme;
    }
    apply();
  }

  // Left in the address, it would undo a later choice at Back or a reload.
  const address = new URL(location);
  if (["light", "dark"].includes(address.searchParams.get("theme"))) {
    choose(address.searchParams.get("theme"));
    address.searchParams.delete("theme");
    if (!unstored) history.replaceState(null, "", address);
  }
  apply();
  systemIsDark.addEventListener("change", apply);
  addEventListener("storage", apply);
  addEventListener("pageshow", apply);
  addEventListener("click", ({ target }) => target.id === "theme" && choose(document.documentElement.classList.contains("dark") ? "light" : "dark"));
})();
