import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { plural } from "../../ui/words";
import { BlockSize } from "./BlockSize";
import { Meter, NameLink } from "./links";
import { Some } from "./Messages";
import type { Log } from "./rows";

const SPILLS = "It spills already, so fewer registers would make it slower.";

/** The kernels that leave warp slots empty, emptiest first. */
export function KernelLimits({ log }: { log: Log }): JSX.Element {
  const limited = useMemo(
    () =>
      Array.from(log.fits, ([row, fit]) => ({ row, fit }))
        .filter(({ fit }) => fit.occupancy < 1)
        .sort((a, b) => a.fit.occupancy - b.fit.occupancy || a.row.line - b.row.line),
    [log.fits],
  );
  const [full, unknown] = [log.fits.size - limited.length, log.summary.kernels - log.fits.size];
  return (
    <section class="log-card log-limits" aria-labelledby="log-limits">
      <header>
        <h2 id="log-limits">What limits each kernel</h2>
        <BlockSize />
      </header>
      <Some items={limited} first={7}>
        {(shown) => (
          <ul>
            {shown.map(({ row, fit }, i) => (
              <li key={i}>
                <Meter fit={fit} />
                <NameLink row={row} />
                <span class="tag" title={fit.limit}>
                  {log.summary.archs.length > 1 && `${row.arch} · `}
                  {fit.limit}
                </span>
                <small>
                  {fit.next?.advice ?? (fit.needs.spills ? SPILLS : "Fewer registers or less shared memory would not help.")}
                </small>
              </li>
            ))}
          </ul>
        )}
      </Some>
      {limited.length === 0 && full > 0 && <p class="empty">Nothing does: occupancy is full.</p>}
      <footer>
        {full > 0 && limited.length > 0 && `Occupancy is full for ${plural(full, "more kernel")}. `}
        {unknown > 0 && `The log lacks the registers or a known architecture for ${plural(unknown, "kernel")}. `}A log gives
        neither block size nor dynamic shared memory.
      </footer>
    </section>
  );
}
