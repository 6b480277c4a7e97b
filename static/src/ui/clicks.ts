/** A button that turns into Stop must let the second half of a double click pass. */
export function isSecondClick({ detail }: MouseEvent): boolean {
  return detail > 1;
}
