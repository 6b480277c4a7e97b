const LONGEST_FRAME_MS = 200;

/** Resolves once the next frame is on screen. A hidden tab has no frames. */
export function painted(): Promise<void> {
  return new Promise((resolve) => {
    requestAnimationFrame(() => requestAnimationFrame(() => resolve()));
    setTimeout(resolve, document.hidden ? 0 : LONGEST_FRAME_MS);
  });
}
