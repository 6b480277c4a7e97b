// Writes what ptxas -v prints.

export function frame(name, stack = 0, stores = 0, loads = 0) {
  return `ptxas info    : Function properties for ${name}\n    ${stack} bytes stack frame, ${stores} bytes spill stores, ${loads} bytes spill loads\n`;
}

export function kernel(name, registers, { arch = "sm_80", spills = 0, more = "" } = {}) {
  const usage = `ptxas info    : Used ${registers} registers, 360 bytes cmem[0]${more}\n`;
  return `ptxas info    : Compiling entry function '${name}' for '${arch}'\n${frame(name, spills, spills, spills)}${usage}`;
}

/** A build of some kernels, each with three device functions. */
export function largeLog(rows) {
  const scattered = (i, range) => (i * 7919) % range;
  return Array.from({ length: rows }, (_, i) => {
    const name = `_ZN6solver14stencil_${String(scattered(i, 999_983)).padStart(6, "0")}IfLi128EEEvPT_i`;
    return i % 4 ? frame(name, scattered(i, 4096), scattered(i, 1021), scattered(i, 2039)) : kernel(name, 16 + scattered(i, 199));
  }).join("");
}
