import { pack } from "../../ui/pack";

export interface Link {
  address: string;
  holdsSource: boolean;
}

/** Web servers commonly refuse an address past 8 KB. */
const LONGEST = 8000;

async function address(source: string): Promise<string> {
  const compilers = [{ id: "nvcc128u1", options: "-ptx -arch=sm_80 -lineinfo", filters: { directives: false, demangle: false } }];
  const state = { sessions: [{ id: 1, language: "cuda", source, compilers }] };
  return `https://godbolt.org/clientstate/${await pack(JSON.stringify(state))}`;
}

export async function compilerExplorerLink(source: string): Promise<Link> {
  const whole = await address(source);
  return whole.length <= LONGEST ? { address: whole, holdsSource: true } : { address: await address(""), holdsSource: false };
}
