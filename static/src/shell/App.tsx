import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { Explorer } from "./Explorer";
import { Header } from "./Header";
import { notice } from "./notices";
import { pages } from "./registry";
import { embedded, pageId } from "./route";
import { Guarded, Slot } from "./Slot";
import { openings } from "./summary";

const NOTICE_MS = 12_000;

function NoticeBar(): JSX.Element {
  const shown = notice.value;
  const close = (): void => {
    notice.value = undefined;
  };
  useEffect(() => {
    const timer = shown && (!shown.action || shown.ofStep) ? setTimeout(close, NOTICE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div role="status">
      {shown && (
        <div class="notice">
          <span>{shown.text}</span>
          {shown.action && (
            <button
              type="button"
              onClick={() => {
                close();
                shown.action?.run();
              }}
            >
              {shown.action.label}
            </button>
          )}
          <button type="button" class="quiet" aria-label="Dismiss" onClick={close}>
            ×
          </button>
        </div>
      )}
    </div>
  );
}

export function App(): JSX.Element {
  const page = pages.find(({ id }) => id === pageId.value);
  return (
    <div class={embedded ? "app embedded" : "app"} data-openings={openings.value}>
      <Header exploring={!page} />
      <main>
        <Slot name="banner" />
        <Explorer hidden={Boolean(page)} />
        {page && (
          <div class="page" key={page.id}>
            <Guarded>
              <page.View />
            </Guarded>
          </div>
        )}
        <NoticeBar />
      </main>
    </div>
  );
}
