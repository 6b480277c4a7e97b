import type { JSX } from "preact";
import { FileButton } from "../ui/FileButton";
import { assetUrl } from "./engine";
import { takeFiles } from "./intake";
import { pages } from "./registry";
import { pageId } from "./route";
import { Slot } from "./Slot";
import { SymbolPicker } from "./SymbolPicker";
import { dark, toggleTheme } from "./theme";

export function Header({ exploring }: { exploring: boolean }): JSX.Element {
  const links = [{ id: "", title: "Explorer" }, ...pages.filter(({ title }) => title)];
  return (
    <header class="header">
      <h1>
        <img src={assetUrl("icon.svg").href} alt="" width="22" height="22" />
        <span>Warpglass</span>
      </h1>
      <nav aria-label="Pages">
        {links.map(({ id, title }) => (
          <a key={id} href={`#${id}`} aria-current={id === (exploring ? "" : pageId.value) ? "page" : undefined}>
            {title}
          </a>
        ))}
      </nav>
      <div class="header-picker">{exploring && <SymbolPicker />}</div>
      <div class="header-actions">
        <FileButton class="quiet" multiple onFiles={takeFiles}>
          Open…
        </FileButton>
        <Slot name="header" />
        <button
          type="button"
          class="quiet"
          aria-label={dark.value ? "Use the light theme" : "Use the dark theme"}
          onClick={toggleTheme}
        >
          ◐
        </button>
      </div>
    </header>
  );
}
