import type { Mbarrier } from "go/tensorview";
import type { JSX } from "preact";

function Rows({ barrier: { name, phase, expected, pending, bytes, use } }: { barrier: Mbarrier }): JSX.Element {
  return (
    <tbody class={use && "tensor-used"}>
      <tr>
        <th scope="row">
          <code>{name}</code>
        </th>
        <td>
          {phase} <span class="muted">{phase % 2 ? "odd" : "even"}</span>
        </td>
        <td>
          <progress max={Math.max(expected, 1)} value={expected - pending} aria-label="Arrived" /> {pending} of {expected}
        </td>
        <td class="number">{bytes < 0 ? `${-bytes} early` : bytes}</td>
      </tr>
      {use && (
        <tr>
          <td colSpan={4}>This instruction {use}.</td>
        </tr>
      )}
    </tbody>
  );
}

export function Mbarriers({ list }: { list: Mbarrier[] }): JSX.Element {
  return (
    <details open={list.some(({ use }) => use)} class="tensor-barriers">
      <summary>The block's mbarriers</summary>
      <table class="data" aria-label="mbarriers">
        <thead>
          <tr>
            <th scope="col">At</th>
            <th scope="col">Phase</th>
            <th scope="col">Pending arrivals</th>
            <th scope="col" class="number">
              Pending bytes
            </th>
          </tr>
        </thead>
        {list.map((barrier) => (
          <Rows key={barrier.name} barrier={barrier} />
        ))}
      </table>
    </details>
  );
}
