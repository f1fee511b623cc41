import { createContext } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

export const DarkContext = createContext(false);

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

const STORED_THEME = "hotlens-theme";

/** A browser can forbid storage, and then the choice lasts only until a reload. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** Follows the system's theme until toggled. Toggling back follows it again. */
export function useTheme(): [dark: boolean, toggle: () => void] {
  const [dark, setDark] = useState(() => {
    const stored = withStorage((storage) => storage.getItem(STORED_THEME));
    return stored ? stored === "dark" : systemIsDark.matches;
  });
  function choose(wanted: boolean) {
    withStorage((storage) => storage.removeItem(STORED_THEME));
    if (wanted !== systemIsDark.matches) withStorage((storage) => storage.setItem(STORED_THEME, wanted ? "dark" : "light"));
    setDark(wanted);
  }
  useLayoutEffect(() => {
    systemIsDark.onchange = (event) => choose(event.matches);
    document.documentElement.style.colorScheme = dark ? "dark" : "light";
  }, [dark]);
  return [dark, () => choose(!dark)];
}
