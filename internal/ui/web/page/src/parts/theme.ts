import { createContext } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

export const DarkContext = createContext(false);

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** Follows the system's theme until toggled. */
export function useTheme(): [dark: boolean, toggle: () => void] {
  const [dark, setDark] = useState(systemIsDark.matches);
  useLayoutEffect(() => {
    systemIsDark.onchange = (event) => setDark(event.matches);
    document.documentElement.style.colorScheme = dark ? "dark" : "light";
  }, [dark]);
  return [dark, () => setDark(!dark)];
}
